"""Reviews out: by the game, by rules and by audits."""
