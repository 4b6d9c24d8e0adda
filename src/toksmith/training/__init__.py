"""Learning a vocabulary. The public names are in `toksmith` itself."""
