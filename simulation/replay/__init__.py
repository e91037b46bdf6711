"""Replays a log through a review queue, and through simpler orders of review."""
