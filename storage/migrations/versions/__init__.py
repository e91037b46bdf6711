"""The revisions of the tables, each named by its number."""
