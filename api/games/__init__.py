"""Human play: /v1/games and its page."""
