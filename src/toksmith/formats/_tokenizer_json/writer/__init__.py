"""Write Hugging Face's tokenizer.json.

A Spec is first rewritten as one that has only tokenizers' steps, and that is written as it is.
"""

from collections.abc import Iterator

from msgspec import Struct, json
from msgspec.structs import replace

from toksmith import spec
from toksmith._engine import matches_all, translate_pattern
from toksmith.errors import UnsupportedError
from toksmith.formats._report import Report, examples, placeholder
from toksmith.formats._tokenizer_json.node import ANY_LENGTH
from toksmith.formats._tokenizer_json.writer import file, rewrite_model
from toksmith.spec import MARKER, Decoder, Normalizer, Pattern, Replace, Spec, Unigram


def write(source: Spec, report: Report) -> bytes:
    settings = ("truncation", "padding", "dropout")
    if saved := [name for name in settings if getattr(source.config, name)]:
        report.notes.append(
            f"The file keeps its source's {' and '.join(saved)}, which tokenizers applies to every "
            "text until told not to."
        )
    return json.encode(file.document(in_tokenizers_steps(source, report)))


def in_tokenizers_steps(source: Spec, report: Report) -> Spec:
    """Rewrite a Spec with only the steps and the models that tokenizers has."""
    model = source.model
    source = replace(
        source,
        normalizers=tuple(new for old in source.normalizers for new in _normalizers(old, report)),
        splitters=tuple(_splitter(old, report) for old in source.splitters),
        decoders=tuple(new for old in source.decoders for new in _decoders(old, model, report)),
    )
    return _place_added_tokens(rewrite_model.rewrite(source, report), report)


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
    if isinstance(step, spec.SentencePieceNormalizer):
        yield from _sentencepiece_normalizers(step, report)
    elif isinstance(step, Replace):
        yield replace(step, pattern=_pattern(step.pattern, report))
    else:
        yield step


def _splitter(step: spec.Splitter, report: Report) -> spec.Splitter:
    if not isinstance(step, spec.Split) or step.pattern.dialect != "tiktoken":
        return step
    pattern = _pattern(step.pattern, report)
    if step.behavior == "removed" and step.invert and matches_all(step.pattern):
        return spec.Split(pattern)  # the usual form, which other readers of the format expect
    return replace(step, pattern=pattern)


def _decoders(step: Decoder, model: spec.Model, report: Report) -> Iterator[Decoder]:
    if isinstance(step, spec.SentencePieceDecoder):
        yield Replace(Pattern(MARKER, "literal"), " ")
        if spec.has_byte_fallback(model):
            yield spec.ByteFallback()
        yield spec.Fuse()
        if step.add_dummy_prefix and step.whitespace_as_suffix:
            yield _replace(r" \z", "")  # Strip panics on an empty text if it has a `stop`
        elif step.add_dummy_prefix or step.remove_extra_whitespaces:
            yield spec.StripPieces(" ", start=1)
        if step.denormalizer:
            report.losses.append("decoding leaves out SentencePiece's denormalizer")
    elif step == spec.StripPieces(" ", ANY_LENGTH, ANY_LENGTH):  # Strip panics on a blank text
        yield _replace(r"\A +|(?<! ) +\z", "")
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
    step: spec.SentencePieceNormalizer, report: Report
) -> Iterator[Normalizer]:
    if step.charsmap:
        report.losses.append(
            "tokenizers applies the charsmap by grapheme and not by longest match, so some letters "
            "with combining marks are normalized differently"
            + (f", and it doesn't spare {examples(step.kept)}" if step.kept else "")
        )
        yield spec.Precompiled(step.charsmap)
    if step.remove_extra_whitespaces:
        if spaced := [piece for piece in step.kept if "  " in piece]:
            report.losses.append(f"runs of spaces are shortened even in {examples(spaced)}")
        yield _replace(r"\A +|(?<= ) +", "")

    space = MARKER if step.escape_whitespaces else " "
    if step.add_dummy_prefix and not step.whitespace_as_suffix:
        yield spec.Prepend(space)
    if step.escape_whitespaces:
        yield Replace(Pattern(" ", "literal"), MARKER)
    # The look-behinds try a long run once, and not from each of its characters.
    if step.add_dummy_prefix and step.whitespace_as_suffix:
        trailing = rf"(?<=[^{space}]){space}*\z|\A{space}+\z"
        yield _replace(trailing if step.remove_extra_whitespaces else r"(?<=[\s\S])\z", space)
    elif step.remove_extra_whitespaces:
        yield _replace(rf"(?<!{space}){space}+\z", "")


def _replace(regex: str, content: str) -> Replace:
    return Replace(Pattern(regex, "oniguruma"), content)


def _place_added_tokens(source: Spec, report: Report) -> Spec:
    """Put the added tokens in order of id, and among the pieces if counting gives other ids.

    tokenizers ignores the id that is written beside an added token. One that is a piece of the
    model has that piece's id, and the others count up from the number of pieces.
    """
    first_names = {token.id: token for token in reversed(source.added_tokens)}
    if aliases := [token.text for token in source.added_tokens if first_names[token.id] != token]:
        report.losses.append(f"an id has only one added token, so these go: {examples(aliases)}")
    source = replace(source, added_tokens=tuple(first_names[i] for i in sorted(first_names)))
    has_gaps = isinstance(source.model, Unigram) and None in source.model.pieces
    return _among_pieces(source, report) if has_gaps or not _count_up(source) else source


def _count_up(source: Spec) -> bool:
    """Tell whether tokenizers' own numbering gives each added token its id."""
    ids = spec.piece_ids(source.model)
    next_id = len(source.model.pieces if isinstance(source.model, Unigram) else ids)
    for token in source.added_tokens:
        if ids.get(token.text, next_id) != token.id:
            return False
        next_id += token.text not in ids
    return True


def _among_pieces(source: Spec, report: Report) -> Spec:
    model = source.model
    pieces = list(model.pieces)
    size = max((token.id + 1 for token in source.added_tokens), default=0)
    pieces += [None] * (size - len(pieces))
    ids = {piece: i for i, piece in enumerate(pieces)}
    kept: list[spec.AddedToken] = []
    dropped, exposed = [], []
    for token in source.added_tokens:
        if token.text not in ids and pieces[token.id] is None:
            pieces[token.id], ids[token.text] = token.text, token.id
            if _model_can_meet(token, source):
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
    return replace(source, model=model, added_tokens=tuple(kept))


def _model_can_meet(token: spec.AddedToken, source: Spec) -> bool:
    """Tell whether the token's text can escape the search for it, and be taken for its piece."""
    gets_past = token.single_word or (not token.normalized and _can_be_written(token.text, source))
    model = source.model
    if not isinstance(model, spec.MergeBPE) or len(token.text) <= 1:
        return gets_past
    is_no_word = spec.ByteLevel() in source.splitters and _spells_no_text(token.text)
    return gets_past and model.whole_words and not is_no_word


def _can_be_written(text: str, source: Spec) -> bool:
    """Tell whether the normalizers might make `text` of another. NFC writes little of ASCII."""
    if source.normalizers == (spec.NFC(),) and text.isascii():
        return not set(text).isdisjoint("K;`")
    return bool(source.normalizers)


def _spells_no_text(piece: str) -> bool:
    """Tell whether no word can have this byte-level spelling."""
    data = spec.unspell(piece)
    return data is None or data.decode(errors="replace").encode() != data


def _without_gaps(model: Unigram, pieces: list[str | None]) -> Unigram:
    """Fill a Unigram's gaps, as its ids are places in a list, with pieces that never win."""
    lowest = min([-1.0, *model.scores])
    old = {i: model.scores[i] for i, piece in enumerate(model.pieces) if piece is not None}
    filled = [placeholder(i) if piece is None else piece for i, piece in enumerate(pieces)]
    scores = (old.get(i, lowest * (len(piece) + 1)) for i, piece in enumerate(filled))
    return replace(model, pieces=tuple(filled), scores=tuple(scores))
