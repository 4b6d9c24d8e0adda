"""Seeing what a tokenizer, or some of its steps by themselves, make of a text."""

from functools import lru_cache
from itertools import groupby
from operator import itemgetter

from toksmith._core.tokenizer import Tokenizer
from toksmith.errors import ArgumentError
from toksmith.spec import BYTE_PIECES, Characters, Normalizer, Spec, Splitter, unknown_id


def words_after(
    text: str, normalizers: tuple[Normalizer, ...] = (), splitters: tuple[Splitter, ...] = ()
) -> list[str]:
    """Return the words that a model would get after these steps."""
    tokens = _with_bytes_for_ids(normalizers, splitters).tokenize(text)
    pairs = zip(tokens.word_ids, tokens.ids, strict=True)
    return [bytes(map(itemgetter(1), word)).decode() for _, word in groupby(pairs, itemgetter(0))]


def model_alone(spec: Spec) -> Tokenizer:
    """Make a tokenizer that takes a text as one word, spelled as the pieces are.

    Special tokens stay out of the text's reach.
    """
    unknown = unknown_id(spec.model)
    guarded = tuple(token for token in spec.added_tokens if token.special or token.id == unknown)
    return Tokenizer(Spec(added_tokens=guarded, model=spec.model))


def try_encode(tok: Tokenizer, text: str) -> list[int] | None:
    """Encode a text, or return None if it is refused, as by a model with no unknown token."""
    try:
        return tok.encode(text, add_special=False)
    except ArgumentError:
        return None


@lru_cache(32)
def _with_bytes_for_ids(
    normalizers: tuple[Normalizer, ...], splitters: tuple[Splitter, ...]
) -> Tokenizer:
    model = Characters((*BYTE_PIECES, "<unk>"), unknown=256, byte_fallback=True)
    return Tokenizer(Spec(normalizers=normalizers, splitters=splitters, model=model))
