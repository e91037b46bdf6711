"""The web pages: the console, the API page and human play."""
