"""scikit-learn pipelines, from skops files."""
