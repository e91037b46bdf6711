"""Machine adversaries: their classifiers, the runs that they play, and the statistics of those runs."""
