"""Whether records have moved away from the training rows."""
