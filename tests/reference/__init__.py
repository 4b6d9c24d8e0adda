"""The slowest, plainest form of each algorithm: what the fast ones must equal."""
