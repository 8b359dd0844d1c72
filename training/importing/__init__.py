"""Importing a LightGBM model that a user already has."""
