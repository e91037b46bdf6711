"""Bounds on a game's inputs that callers check too. Light to import."""

MAX_FEATURE_COST = 1e6
