"""Standing policies over HTTP and the command line."""
