"""What every package shares: errors, progress, array types and settings."""
