"""From what a user sends to the floats that the trees read."""
