"""The evaluation and drift reports, built from the same parts as the model's card."""
