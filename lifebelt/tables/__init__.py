"""Reads, scores and writes tables, whether files or DataFrames. Internal."""
