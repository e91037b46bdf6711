"""What callers ask for: a decision on a batch, or by a standing policy."""
