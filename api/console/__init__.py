"""The web console. Its page calls only the public API."""
