"""Write Hugging Face's tokenizer.json.

A Spec is first rewritten as one that has only tokenizers' steps, and that is written as it is.
"""

from collections.abc import Iterator

from msgspec import Struct, json
from msgspec.structs import replace

from toksmith._engine import matches_all, translate_pattern
from toksmith.errors import UnsupportedError
from toksmith.formats._report import Report, examples, placeholder
from toksmith.formats._tokenizer_json.writer import file, rewrite_model
from toksmith.spec import (
    MARKER,
    NFC,
    AddedToken,
    ByteFallback,
    ByteLevel,
    Decoder,
    Fuse,
    MergeBPE,
    Model,
    Normalizer,
    Pattern,
    Precompiled,
    Prepend,
    Replace,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Spec,
    Split,
    Splitter,
    StripPieces,
    Unigram,
    has_byte_fallback,
    unspell,
)


def write(spec: Spec, report: Report) -> bytes:
    settings = ("truncation", "padding", "dropout")
    if saved := [name for name in settings if getattr(spec.config, name)]:
        report.notes.append(
            f"The file keeps its source's {' and '.join(saved)}, which tokenizers applies to every "
            "text until told not to."
        )
    return json.encode(file.document(in_tokenizers_steps(spec, report)))


def in_tokenizers_steps(spec: Spec, report: Report) -> Spec:
    """Rewrite a Spec with only the steps and the models that tokenizers has."""
    model = spec.model
    spec = replace(
        spec,
        normalizers=tuple(new for old in spec.normalizers for new in _normalizers(old, report)),
        splitters=tuple(_splitter(old, report) for old in spec.splitters),
        decoders=tuple(new for old in spec.decoders for new in _decoders(old, model, report)),
    )
    return _place_added_tokens(rewrite_model.rewrite(spec, report), report)


class _Model(Struct):
    vocab: dict[str, int] | list[tuple[str, float]]


class _TokenizerJson(Struct):
    """Enough of a tokenizer.json to tell it from a model's settings, which may have a "vocab"."""

    model: _Model


def is_tokenizer(data: bytes) -> bool:
    try:
        json.decode(data, type=_TokenizerJson)
    except (ValueError, RecursionError):
        return False
    return True


def _normalizers(step: Normalizer, report: Report) -> Iterator[Normalizer]:
    if isinstance(step, SentencePieceNormalizer):
        yield from _sentencepiece_normalizers(step, report)
    elif isinstance(step, Replace):
        yield replace(step, pattern=_pattern(step.pattern, report))
    else:
        yield step


def _splitter(step: Splitter, report: Report) -> Splitter:
    if not isinstance(step, Split) or step.pattern.dialect != "tiktoken":
        return step
    pattern = _pattern(step.pattern, report)
    if step.behavior == "removed" and step.invert and matches_all(step.pattern):
        return Split(pattern)  # the usual form, which other readers of the format expect
    return replace(step, pattern=pattern)


def _decoders(step: Decoder, model: Model, report: Report) -> Iterator[Decoder]:
    if isinstance(step, SentencePieceDecoder):
        yield Replace(Pattern(MARKER, "literal"), " ")
        if has_byte_fallback(model):
            yield ByteFallback()
        yield Fuse()
        if step.add_dummy_prefix and step.whitespace_as_suffix:
            yield _replace(r" \z", "")  # Strip panics on an empty text if it has a `stop`
        elif step.add_dummy_prefix or step.remove_extra_whitespaces:
            yield StripPieces(" ", start=1)
        if step.denormalizer:
            report.losses.append("decoding leaves out SentencePiece's denormalizer")
    elif isinstance(step, Replace):
        yield replace(step, pattern=_pattern(step.pattern, report))
    else:
        yield step


def _pattern(pattern: Pattern, report: Report) -> Pattern:
    if pattern.dialect != "tiktoken":
        return pattern
    try:
        return translate_pattern(pattern, "oniguruma")
    except UnsupportedError:
        report.losses.append(f"Oniguruma may read {pattern.source!r} differently from tiktoken")
        return Pattern(pattern.source, "oniguruma")


def _sentencepiece_normalizers(
    step: SentencePieceNormalizer, report: Report
) -> Iterator[Normalizer]:
    if step.charsmap:
        report.losses.append(
            "tokenizers applies the charsmap by grapheme and not by longest match, so some letters "
            "with combining marks are normalized differently"
            + (f", and it doesn't spare {examples(step.kept)}" if step.kept else "")
        )
        yield Precompiled(step.charsmap)
    if step.remove_extra_whitespaces:
        if spaced := [piece for piece in step.kept if "  " in piece]:
            report.losses.append(f"runs of spaces are shortened even in {examples(spaced)}")
        yield _replace(r"\A +|(?<= ) +", "")

    space = MARKER if step.escape_whitespaces else " "
    if step.add_dummy_prefix and not step.whitespace_as_suffix:
        yield Prepend(space)
    if step.escape_whitespaces:
        yield Replace(Pattern(" ", "literal"), MARKER)
    # The look-behinds try a long run once, and not from each of its characters.
    if step.add_dummy_prefix and step.whitespace_as_suffix:
        trailing = rf"(?<=[^{space}]){space}*\z|\A{space}+\z"
        yield _replace(trailing if step.remove_extra_whitespaces else r"(?<=[\s\S])\z", space)
    elif step.remove_extra_whitespaces:
        yield _replace(rf"(?<!{space}){space}+\z", "")


def _replace(source: str, content: str) -> Replace:
    return Replace(Pattern(source, "oniguruma"), content)


def _place_added_tokens(spec: Spec, report: Report) -> Spec:
    """Put the added tokens in order of id, and among the pieces if counting gives other ids.

    tokenizers ignores the id that is written beside an added token. One that is a piece of the
    model has that piece's id, and the others count up from the number of pieces.
    """
    first_names = {token.id: token for token in reversed(spec.added_tokens)}
    if aliases := [token.text for token in spec.added_tokens if first_names[token.id] != token]:
        report.losses.append(f"an id has only one added token, so these go: {examples(aliases)}")
    spec = replace(spec, added_tokens=tuple(first_names[i] for i in sorted(first_names)))
    has_gaps = isinstance(spec.model, Unigram) and None in spec.model.pieces
    return _among_pieces(spec, report) if has_gaps or not _count_up(spec) else spec


def _count_up(spec: Spec) -> bool:
    """Tell whether tokenizers' own numbering gives each added token its id."""
    ids = {piece: i for i, piece in enumerate(spec.model.pieces) if piece is not None}
    next_id = len(spec.model.pieces if isinstance(spec.model, Unigram) else ids)
    for token in spec.added_tokens:
        if ids.get(token.text, next_id) != token.id:
            return False
        next_id += token.text not in ids
    return True


def _among_pieces(spec: Spec, report: Report) -> Spec:
    model = spec.model
    pieces = list(model.pieces)
    pieces += [None] * (max((token.id + 1 for token in spec.added_tokens), default=0) - len(pieces))
    ids = {piece: i for i, piece in enumerate(pieces)}
    kept: list[AddedToken] = []
    dropped, exposed = [], []
    for token in spec.added_tokens:
        if token.text not in ids and pieces[token.id] is None:
            pieces[token.id], ids[token.text] = token.text, token.id
            if _model_can_meet(token, spec):
                exposed.append(token.text)
        if ids.get(token.text) == token.id:
            kept.append(token)
        else:
            dropped.append(token.text)
    if dropped:
        report.losses.append(
            f"added tokens go if another piece has their text or their id: {examples(dropped)}"
        )
    if exposed:
        report.losses.append(
            "added tokens keep their ids only as pieces, which the model can match by itself: "
            + examples(exposed)
        )
    if isinstance(model, Unigram):
        model = _without_gaps(model, pieces)
    else:
        model = replace(model, pieces=tuple(pieces))
    return replace(spec, model=model, added_tokens=tuple(kept))


def _model_can_meet(token: AddedToken, spec: Spec) -> bool:
    """Tell whether the token's text can escape the search for it, and be taken for its piece."""
    gets_past = token.single_word or (not token.normalized and _can_be_written(token.text, spec))
    model = spec.model
    only_by_merges = isinstance(model, MergeBPE) and not model.whole_words and len(token.text) > 1
    is_bytes = isinstance(model, MergeBPE) and ByteLevel() in spec.splitters and token.text[1:]
    return gets_past and not only_by_merges and not (is_bytes and _spells_no_text(token.text))


def _can_be_written(text: str, spec: Spec) -> bool:
    """Tell whether the normalizers might make `text` of another. NFC writes little of ASCII."""
    if spec.normalizers == (NFC(),) and text.isascii():
        return not set(text).isdisjoint("K;`")
    return bool(spec.normalizers)


def _spells_no_text(piece: str) -> bool:
    """Tell whether no word can have this byte-level spelling."""
    data = unspell(piece)
    return data is None or data.decode(errors="replace").encode() != data


def _without_gaps(model: Unigram, pieces: list[str | None]) -> Unigram:
    """Fill a Unigram's gaps, as its ids are places in a list, with pieces that never win."""
    lowest = min([-1.0, *model.scores])
    old = {i: model.scores[i] for i, piece in enumerate(model.pieces) if piece is not None}
    filled = [placeholder(i) if piece is None else piece for i, piece in enumerate(pieces)]
    scores = (old.get(i, lowest * (len(piece) + 1)) for i, piece in enumerate(filled))
    return replace(model, pieces=tuple(filled), scores=tuple(scores))
