"""Marian's and M2M100's folders: a SentencePiece model cuts a text, and vocab.json has the ids."""

import re
from collections.abc import Mapping

from msgspec.structs import replace

from toksmith import spec as steps
from toksmith.errors import FormatError
from toksmith.formats import _sentencepiece
from toksmith.formats._tokenizer_json.models import pieces_by_id
from toksmith.formats._transformers import languages
from toksmith.formats._transformers.families import Family
from toksmith.formats._transformers.settings import Settings, Token
from toksmith.formats._transformers.tokens import (
    NO_PIECE,
    Tokens,
    finished,
    named_roles,
    unknown_in,
)
from toksmith.formats._wrong_files import naming
from toksmith.spec import MARKER, Pattern, Replace, Spec

_M2M100_CODES = {"m2m100": languages.M2M100, "wmt21": languages.WMT21}

# A code that starts a text and is not in the vocabulary is unknown, with no space sign before it.
# It holds no whitespace, since otherwise no cut could be proved to lie outside one.
_HIDDEN = f"{NO_PIECE}\ufdd0{NO_PIECE}"  # noncharacters, in an order that no real text has
_HIDE_CODE = Replace(Pattern(r"\A>>\S*?<<", "oniguruma"), f"{_HIDDEN} ")
_UNPREFIX_CODE = Replace(Pattern(MARKER + _HIDDEN, "literal"), _HIDDEN)


def read(data: bytes, settings: Settings, family: Family) -> Spec:
    """Read a folder whose main file, `data`, is either of the two."""
    is_marian = family.pipeline == "marian"
    model_name = "source.spm" if is_marian else "sentencepiece.bpe.model"
    is_vocab = settings.main_name.endswith("vocab.json")
    if (other := model_name if is_vocab else "vocab.json") not in settings.files:
        raise FormatError(
            f"its class needs the {other} that goes with it. Put that beside it; for a hub id, "
            "`toksmith pull` does that."
        )
    vocab = settings.vocabulary(data if is_vocab else settings.files[other])
    with naming(model_name):
        file = _sentencepiece.read(settings.files[other] if is_vocab else data)
    if not isinstance(file.model, steps.Unigram | steps.ScoreBPE):
        raise FormatError(f"its {model_name} is no Unigram or BPE model. Get a new copy.")
    model = steps.Relabeled(pieces_by_id(vocab), file.model, unknown_in(vocab, settings))
    spec = replace(file, added_tokens=(), model=model, config=steps.Config())
    return _marian(spec, vocab, settings, family) if is_marian else _m2m100(spec, settings, family)


def _marian(spec: Spec, vocab: Mapping[str, int], settings: Settings, family: Family) -> Spec:
    tokens, named = Tokens(spec), named_roles(settings, family)
    tokens.add_listed(settings.numbered_tokens())
    tokens.add_missing([*named.values(), *settings.other_special_tokens()])
    # Users write these in the text, to choose the language that it is translated to.
    codes = filter(re.compile(">>.+<<").fullmatch, vocab)
    tokens.add_missing(Token(code, normalized=False) for code in codes)
    normalizers = (_HIDE_CODE, *spec.normalizers, _UNPREFIX_CODE)
    spec = replace(spec, normalizers=normalizers, config=steps.Config(max_length=512))
    return finished(spec, tokens, settings, named, "A | B | eos")


def _m2m100(spec: Spec, settings: Settings, family: Family) -> Spec:
    if (kind := settings.get("language_codes", str, "m2m100")) not in _M2M100_CODES:
        raise FormatError(f"its language_codes, {kind!r}, is not {' or '.join(_M2M100_CODES)}.")
    tokens, named = Tokens(spec), named_roles(settings, family)
    codes = [Token(f"__{code}__", special=True) for code in _M2M100_CODES[kind].split()]
    # The class numbers its languages itself, whatever the sidecars say.
    tokens.add_listed({}, codes)
    tokens.add_listed(settings.numbered_tokens())
    tokens.add_missing([*named.values(), *settings.other_special_tokens()])
    language = f"__{settings.get('src_lang', str, 'en')}__"
    return finished(spec, tokens, settings, named, "language A | B | eos", language)
