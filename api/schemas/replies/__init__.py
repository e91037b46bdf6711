"""The shape of each reply, and example requests, for the OpenAPI document."""
