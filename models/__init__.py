"""From files to scores: tables of events, features, classifiers and their store."""
