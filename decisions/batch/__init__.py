"""A decision on one batch, by solving its game."""
