"""Finding tokens in a vocabulary."""

from functools import lru_cache

from toksmith._core import Tokenizer
from toksmith.web._drawing import token_bytes


def search(tok: Tokenizer, query: str) -> list[int]:
    """The token with this id, then those that hold this text in any case, the shortest first.

    With no query it is every token, the longest words first: they tell of the training text.
    """
    texts = _texts(tok)
    if not query:
        return sorted(texts, key=lambda token_id: texts[token_id].strip().isalpha())[::-1]
    wanted = query.casefold()
    ids = [token_id for token_id, text in texts.items() if wanted in text]
    named = int(query) if query.strip().isdecimal() else tok.token_to_id(query)
    return [named, *(i for i in ids if i != named)] if named is not None and named in texts else ids


@lru_cache(maxsize=16)
def _texts(tok: Tokenizer) -> dict[int, str]:
    """In the order of their lengths."""
    texts = {
        token_id: (data.decode(errors="ignore") if data else tok.id_to_token(token_id)).casefold()
        for token_id, data in enumerate(token_bytes(tok))
        if data is not None
    }
    return dict(sorted(texts.items(), key=lambda item: len(item[1])))
