"""Translating an XGBoost model into LightGBM's text, which needs no XGBoost."""
