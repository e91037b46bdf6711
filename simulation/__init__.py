"""Comparisons of a policy with baselines, and games against learning adversaries."""
