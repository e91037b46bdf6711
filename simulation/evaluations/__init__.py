"""What a policy buys: beside the baselines, against other attackers, and over a range of budgets."""
