"""Exact, fast tokenizers for language models."""
