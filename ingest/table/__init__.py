"""The table of events that every reader returns, and what its values mean."""
