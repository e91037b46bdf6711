"""The options of each call. They drive HTTP, the command line and openapi.yaml alike."""
