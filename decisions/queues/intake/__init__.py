"""Events in: from a call's events to the open cases."""
