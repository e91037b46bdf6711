"""The game and its LP: arrays in, dataclasses out."""

MAX_FEATURE_COST = 1e6  # here, so that a schema can read it without loading NumPy
