"""JSON and NDJSON, also when damaged or inside a search reply."""
