"""A note's summary: its own sentences, or a model's, checked against it."""
