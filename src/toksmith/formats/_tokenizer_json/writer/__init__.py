"""Write Hugging Face's tokenizer.json.

A Spec is first rewritten as one that has only tokenizers' steps, and that is written as it is.
"""

from collections.abc import Iterator

from msgspec import Struct, json
from msgspec.structs import replace

from toksmith._engine import matches_all, translate_pattern
from toksmith.errors import UnsupportedError
from toksmith.formats._report import Report, examples
from toksmith.formats._tokenizer_json.writer import added_tokens, file, rewrite_model
from toksmith.spec import (
    MARKER,
    ByteFallback,
    Decoder,
    Fuse,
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
    has_byte_fallback,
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
    return added_tokens.place(rewrite_model.rewrite(spec, report), report)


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
