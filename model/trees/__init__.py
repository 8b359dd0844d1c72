"""LightGBM's trees: parsed, compiled to bitmasks, and scored."""
