"""Runs the app under gunicorn, with its load limits, logs and metrics."""
