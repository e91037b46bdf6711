"""CSV, TSV, and the logs of Zeek and IIS."""
