"""The targets. Each module here is imported, and its `@target` functions are found by name."""
