"""Importing a LightGBM or XGBoost model that a user already has."""
