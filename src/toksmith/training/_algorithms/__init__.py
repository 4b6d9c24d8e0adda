"""The algorithms that learn a vocabulary. Each is a function from a `Job` to a model."""
