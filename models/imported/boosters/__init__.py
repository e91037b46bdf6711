"""XGBoost and LightGBM models, read into arrays and scored without either library."""
