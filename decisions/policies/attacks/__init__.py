"""The best disguise of an event against a standing policy."""
