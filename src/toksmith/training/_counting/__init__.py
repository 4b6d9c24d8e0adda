"""Counting the words of a corpus, which is all that an algorithm learns from."""
