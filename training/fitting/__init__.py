"""Growing the trees, and choosing their parameters."""
