"""Training of the clothing network. Needs the `train` extra."""
