"""Learning a vocabulary. The public names are in `toksmith` itself."""

from toksmith.training._dropping import kept_ids

__all__ = ["kept_ids"]
