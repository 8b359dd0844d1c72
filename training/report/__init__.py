"""The model's card and the drift report, each one self-contained HTML page."""
