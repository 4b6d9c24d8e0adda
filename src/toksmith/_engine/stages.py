"""Reduces a Spec's steps to the kernel's stages: added tokens, rewriters, cutters, scanners."""

from array import array
from collections.abc import Sequence

from toksmith import _kernel, spec
from toksmith._alphabet import ALPHABET
from toksmith._engine import (
    added_tokens,
    character_tables,
    cutters,
    image,
    matchers,
    normalizers,
    scan_rule,
)
from toksmith._engine.image import Tables, within
from toksmith.errors import FormatError, UnsupportedError

MOST_STEPS = 100

_SPACE = spec.Pattern(" ", "literal")
_SPELL: Tables = {"kind": b"spell", "alphabet": array("I", map(ord, ALPHABET)).tobytes()}


def for_spec(source: spec.Spec, model_takes_bytes: bool) -> list[Tables]:
    """A model that takes bytes needs no stage to spell them."""
    if (count := len(source.normalizers) + len(source.splitters)) > MOST_STEPS:
        raise UnsupportedError(f"{count:,} steps are above the limit of {MOST_STEPS}.")
    normalizing = [stage for step in source.normalizers for stage in _normalizer(step)]

    def normalize(texts: list[bytes]) -> list[bytes]:
        return _kernel.rewrite(_kernel.Image(image.pack(tables(normalizing))), texts)

    raw = [token for token in source.added_tokens if not token.normalized]
    normalized = [token for token in source.added_tokens if token.normalized]
    return [
        *added_tokens.stages(raw, list),
        *normalizing,
        *added_tokens.stages(normalized, normalize),
        *_splitters(source.splitters[:-1] if model_takes_bytes else source.splitters),
    ]


def tables(stages: Sequence[Tables]) -> Tables:
    numbered: Tables = {"count": len(stages)}
    for i, stage in enumerate(stages):
        numbered |= within(str(i), stage)
    return numbered


def _normalizer(step: spec.Normalizer) -> list[Tables]:
    match step:
        case spec.Replace():
            return [_replace(step.pattern, step.content)]
        case spec.Prepend():
            return [_prefix(step.text)]
        case spec.Strip():
            return [
                {
                    "kind": b"strip",
                    "left": step.left,
                    "right": step.right,
                    **character_tables.traits(),
                }
            ]
        case spec.ByteLevel():
            return [_SPELL]
    return normalizers.stages(step)


def _splitters(steps: Sequence[spec.Splitter]) -> list[Tables]:
    """The scanner takes the place of each row of steps that it knows."""
    if not steps:
        return []
    for taken in range(min(len(steps), scan_rule.MOST_STEPS), 0, -1):
        if rule := scan_rule.recognize(steps[:taken]):
            return [scan_rule.tables(rule), *_splitters(steps[taken:])]
    return [*_splitter(steps[0]), *_splitters(steps[1:])]


def _splitter(step: spec.Splitter) -> list[Tables]:
    match step:
        case spec.ByteLevel():
            return [_SPELL]
        case spec.PrefixSpace():
            return [_prefix(" ", unless_present=True)]
        case spec.Metaspace():
            return _metaspace(step)
    return cutters.stages(step)


def _metaspace(step: spec.Metaspace) -> list[Tables]:
    if len(step.marker) != 1:
        raise FormatError(f"Metaspace's marker must be one character, not {step.marker!r}.")
    stages = [_replace(_SPACE, step.marker)]
    if step.prepend != "never":
        stages.append(
            _prefix(step.marker, unless_present=True, only_at_start=step.prepend == "first")
        )
    if step.split:
        stages += cutters.stages(
            spec.Split(spec.Pattern(step.marker, "literal"), "merged_with_next")
        )
    return stages


def _replace(pattern: spec.Pattern, content: str) -> Tables:
    return {
        "kind": b"replace",
        "content": content.encode(),
        **within("pattern", matchers.tables(pattern)),
    }


def _prefix(text: str, *, unless_present: bool = False, only_at_start: bool = False) -> Tables:
    return {
        "kind": b"prefix",
        "prefix": text.encode(),
        "unless_present": unless_present,
        "only_at_start": only_at_start,
    }
