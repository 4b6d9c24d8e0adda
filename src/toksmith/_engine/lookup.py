"""The tables of the models that look pieces up in a trie."""

from toksmith._engine.image import Tables
from toksmith.errors import UnsupportedError
from toksmith.spec import Characters, LongestMatch, Unigram, WholeWords, WordPiece


def tables(model: Unigram | WordPiece | LongestMatch | WholeWords | Characters) -> Tables:
    raise UnsupportedError(f"{type(model).__name__} is not supported.")
