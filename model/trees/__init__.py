"""LightGBM's trees: parsed, handed to the compiled core, and scored."""
