"""One decision: read events, score them, solve the game, draw and render."""
