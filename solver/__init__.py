"""The game and its LP: arrays in, dataclasses out."""
