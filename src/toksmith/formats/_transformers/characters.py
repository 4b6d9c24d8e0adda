"""Vocabularies of single characters or bytes: ESM's, wav2vec2's, ByT5's and CANINE's."""

import sys
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence

from msgspec.structs import replace

from toksmith import spec as steps
from toksmith._engine import pattern_for_any
from toksmith._support import MOST_UNLISTED_TOKENS, check_limit
from toksmith.formats._tokenizer_json.models import pieces_by_id
from toksmith.formats._tokenizer_json.node import ANY_LENGTH
from toksmith.formats._transformers.families import Family
from toksmith.formats._transformers.settings import Settings, Token
from toksmith.formats._transformers.size import check_size
from toksmith.formats._transformers.tokens import (
    NO_PIECE,
    Tokens,
    finished,
    named_roles,
    unknown_in,
)
from toksmith.spec import Pattern, Replace, Spec

_PYTHONS_WHITESPACE = steps.Split(Pattern(r"[\s\x1c-\x1f]+", "oniguruma"), "removed")
_END_OF_CASED = 0x20000


def make_byt5(settings: Settings, family: Family) -> Spec:
    """Make ByT5's tokenizer, which has three tokens, then the bytes, and then T5's sentinels."""
    named = named_roles(settings, family)
    roles = ("pad", "eos", "unk")
    first = [named.get(role) or Token(family.roles[role], special=True) for role in roles]
    model = steps.MergeBPE((*(token.content for token in first), *steps.ALPHABET), ())
    spec = Spec(splitters=(steps.ByteLevel(),), model=model, decoders=(steps.ByteLevel(),))
    count = check_limit(settings.get("extra_ids", int, 125), MOST_UNLISTED_TOKENS, "extra_ids")
    sentinels = [Token(f"<extra_id_{number}>", special=True) for number in range(count)]
    tokens = Tokens(spec)
    tokens.add_listed(settings.numbered_tokens())
    # The class makes a token swallow the spaces around it, unless the sidecars give its flags.
    for role, token in zip(roles, first, strict=True):
        has_flags = isinstance(settings.get(f"{role}_token", str | Token, ""), Token)
        tokens.add_missing([token if has_flags else replace(token, lstrip=True, rstrip=True)])
    tokens.add_missing([*named.values(), *(settings.other_special_tokens() or sentinels)])
    return finished(spec, tokens, settings, named, "A eos | B eos")


def make_canine(settings: Settings, family: Family) -> Spec:
    """Make CANINE's tokenizer, whose ids are code points.

    It has no unknown token, so U+FFFD stands for a character whose code is a special token's.
    """
    pieces = tuple(None if 0xD800 <= i < 0xE000 else chr(i) for i in range(sys.maxunicode + 1))
    model = steps.Characters(pieces, unknown=0xFFFD)
    spec = Spec(model=model, decoders=(steps.Fuse(),), config=steps.Config(max_length=2048))
    tokens, named = Tokens(spec), named_roles(settings, family)
    tokens.add_listed(settings.numbered_tokens())
    tokens.add_missing([*named.values(), *settings.other_special_tokens()])
    return finished(spec, tokens, settings, named, "cls A sep | B sep")


def read_esm(lines: Sequence[str], settings: Settings, family: Family) -> Spec:
    """Make ESM's tokenizer, which finds pieces anywhere. Any other run of characters is unknown."""
    vocab = {line.strip(): i for i, line in enumerate(lines)}
    model = steps.Characters(pieces_by_id(vocab), unknown_in(vocab, settings), fuse_unknown=True)
    spec = Spec(splitters=(_PYTHONS_WHITESPACE,), model=model)
    check_size(spec, settings)
    tokens, named = Tokens(spec), named_roles(settings, family)
    tokens.add_listed(settings.numbered_tokens())
    tokens.add_missing([*named.values(), *settings.other_special_tokens()])
    tokens.add_missing(Token(piece, normalized=False) for piece in vocab if len(piece) > 1)
    return finished(spec, tokens, settings, named, "cls A eos | B eos")


def read_ctc(data: bytes, settings: Settings, family: Family) -> Spec:
    """Make wav2vec2's tokenizer. Its decoder takes a model's frames, and so collapses repeats."""
    vocab = settings.vocabulary(data, settings.get("target_lang", str, ""))
    delimiter = settings.get("word_delimiter_token", str | Token, "|")
    delimiter = delimiter.content if isinstance(delimiter, Token) else delimiter
    has_case = settings.get("do_lower_case", bool, False)
    named = named_roles(settings, family)
    pad = named.get("pad") or Token("")
    spec = Spec(
        normalizers=(*(_upper_case(vocab) if has_case else ()), _replace(" ", delimiter)),
        model=steps.Characters(pieces_by_id(vocab), unknown_in(vocab, settings)),
        decoders=(
            steps.CTC(pad.content, delimiter, cleanup=False),
            _replace(delimiter, settings.get("replace_word_delimiter_char", str, " ")),
            *(_lower_case(vocab) if has_case else ()),
            steps.Fuse(),
            steps.StripPieces(" ", ANY_LENGTH, ANY_LENGTH),
        ),
    )
    # The sidecars call the delimiter special, but every space in a text must give it.
    listed = {i: t for i, t in settings.numbered_tokens().items() if t.content != delimiter}
    special = [t for t in [*named.values(), *settings.other_special_tokens()] if t]
    special = [token for token in special if token.content != delimiter]
    tokens = Tokens(spec)
    tokens.add_listed(listed)
    tokens.add_missing(special)
    flagged = {token.content for token in [*special, *listed.values()] if token.special}
    for piece in vocab:
        if len(piece) > 1:
            tokens.add(Token(piece, piece in flagged, normalized=False, lstrip=True, rstrip=True))
    return finished(spec, tokens, settings, named, "A | B")


def _upper_case(vocab: Mapping[str, int]) -> Iterator[Replace]:
    """Do what `str.upper` does, as far as it changes ids. No normalizer has that job."""

    def as_known(text: str) -> str:
        return "".join(letter if letter in vocab else NO_PIECE for letter in text)

    sources = defaultdict(list)
    for letter in map(chr, range(_END_OF_CASED)):
        if letter != (upper := letter.upper()) and as_known(upper) != as_known(letter):
            sources[as_known(upper)].append(letter)
    for upper, letters in sources.items():
        yield Replace(Pattern(pattern_for_any(letters), "oniguruma"), upper)


def _lower_case(vocab: Mapping[str, int]) -> Iterator[Replace]:
    letters = sorted(set("".join(vocab)))
    return (_replace(letter, letter.lower()) for letter in letters if letter != letter.lower())


def _replace(old: str, new: str) -> Replace:
    return Replace(Pattern(old, "literal"), new)
