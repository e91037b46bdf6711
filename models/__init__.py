"""From events to scores: features, classifiers, training, imported models and their registry."""
