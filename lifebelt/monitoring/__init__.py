"""Watches a saved model: evaluation on labelled rows, and drift on any."""
