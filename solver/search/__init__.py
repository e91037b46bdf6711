"""The search for each attacker's cheapest disguises."""
