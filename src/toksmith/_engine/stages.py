"""Reduces a Spec's steps to the kernel's stages: added tokens, rewriters, cutters, scanners."""

from array import array
from collections.abc import Callable, Iterator, Sequence
from functools import cache
from itertools import accumulate, groupby

from toksmith import _kernel, spec
from toksmith._engine import added_tokens, character_tables, cutters, image, normalizers
from toksmith._engine.image import Tables, within
from toksmith._engine.patterns import matchers, scan_rule
from toksmith.errors import FormatError
from toksmith.spec import ALPHABET, MARKER

_BYTES_AT_A_TIME = 4096
_SPACE = spec.Pattern(" ", "literal")
_SPELL: Tables = {"kind": b"spell", "alphabet": array("I", map(ord, ALPHABET)).tobytes()}


def stages_for(source: spec.Spec, model_takes_bytes: bool) -> list[Tables]:
    """A model that takes bytes needs no stage to spell them."""
    normalizing = [stage for step in source.normalizers for stage in _normalizer(step)]
    splitters = source.splitters[:-1] if model_takes_bytes else source.splitters
    if splitters and _finds_no_space(splitters[0], source.normalizers):
        splitters = splitters[1:]
    raw = [token for token in source.added_tokens if not token.normalized]
    normalized = [token for token in source.added_tokens if token.normalized]
    return [
        *added_tokens.stages(raw, iter),
        *normalizing,
        *added_tokens.stages(normalized, rewriter(normalizing)),
        *_splitters(splitters),
    ]


def rewriter(stages: Sequence[Tables]) -> Callable[[Sequence[bytes]], Iterator[bytes]]:
    """Runs the stages of some normalizers on texts.

    It takes a few at a time: starting the stages is slow, and a caller can stop if the texts grow.
    """
    packed = cache(lambda: _kernel.Image(image.pack_image(tables(stages))))

    def rewrite(texts: Sequence[bytes]) -> Iterator[bytes]:
        ends = accumulate(map(len, texts))
        for _, batch in groupby(texts, lambda _: next(ends) // _BYTES_AT_A_TIME):
            yield from _kernel.rewrite(packed(), list(batch))

    return rewrite


def tail_start(stages: Sequence[Tables]) -> int:
    """The word cache holds the first scanner's words, unless a later stage needs their place."""
    first = next((i for i, stage in enumerate(stages) if stage["kind"] == b"scan"), len(stages))
    if any(stage.get("only_at_start") for stage in stages[first:]):
        return len(stages)
    return min(first + 1, len(stages))


def _finds_no_space(splitter: spec.Splitter, normalizers: Sequence[spec.Normalizer]) -> bool:
    """Gemma splits at spaces after it has replaced them all, which leaves a text whole."""
    match normalizers[-1:], splitter:
        case [spec.Replace() as replace], spec.Split(invert=False) as split:
            return replace.pattern == split.pattern == _SPACE and " " not in replace.content
    return False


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
        case spec.SentencePieceNormalizer():
            return _sentencepiece(step) + [_replace(_SPACE, MARKER)] * step.escape_whitespaces
    return normalizers.stages(step)


def _sentencepiece(step: spec.SentencePieceNormalizer) -> list[Tables]:
    """All of its work but the marking of spaces. For Llama 2 that is only a prefix."""
    if step.charsmap or step.remove_extra_whitespaces or step.whitespace_as_suffix:
        return normalizers.stages(step)
    return [_prefix(" ")] * step.add_dummy_prefix


def _splitters(steps: Sequence[spec.Splitter]) -> list[Tables]:
    """The scanner takes the place of each row of steps that it knows."""
    if not steps:
        return []
    for taken in range(min(len(steps), scan_rule.MOST_STEPS), 0, -1):
        if rule := scan_rule.recognize(steps[:taken]):
            return [scan_rule.tables(rule), *_splitters(steps[taken:])]
        if runs := scan_rule.of_runs(steps[:taken]):
            return [runs, *_splitters(steps[taken:])]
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
        stages += _splitters([spec.Split(spec.Pattern(step.marker, "literal"), "merged_with_next")])
    return stages


def _replace(pattern: spec.Pattern, content: str) -> Tables:
    is_byte = pattern.dialect == "literal" and len(pattern.source.encode()) == 1
    return {
        "kind": b"replace",
        "only_byte": pattern.source.encode() * (is_byte and 1 <= len(content.encode()) <= 4),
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
