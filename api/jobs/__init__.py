"""Long calls, run later by `spotcheck worker`."""
