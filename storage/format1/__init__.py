"""The upgrade from format 1, the data directory of folders and small files. Nothing else knows it."""
