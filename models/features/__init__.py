"""From fields to features: their roles, ranks and tokens, and the distance between events."""
