"""What a policy buys: comparisons with baselines, and games against learning adversaries."""
