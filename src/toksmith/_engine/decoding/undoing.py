"""Decoders that undo what encoding wrote into the pieces, for a file whose own don't.

CLIP's leaves "</w>" in the text, and a file that was trained with no decoder leaves everything.
The Spec keeps the file's decoders, since its fingerprint and its exports depend on them.
"""

from toksmith import spec
from toksmith.spec import MARKER, affixes, has_byte_fallback, is_byte_level, spell

_Steps = tuple[spec.Decoder, ...]


class WordEnds(spec.SuffixDecoder, frozen=True):
    """A piece loses its prefix and its suffix. One that had the suffix is followed by `space`."""

    prefix: str = ""
    space: str = ""


class WordStarts(spec.WordPieceDecoder, frozen=True):
    """A piece loses its prefix. One that had none follows `space`."""

    space: str = ""


def decoders(source: spec.Spec) -> _Steps:
    """The file's decoders if they give text, and otherwise the inverse of its other steps."""
    prefix, suffix = _affixes_in_use(source.model)
    marker, is_prefixed = _space_marker(source)
    is_spelled, has_bytes = is_byte_level(source), has_byte_fallback(source.model)
    given = set(map(type, source.decoders))
    if spec.SentencePieceDecoder in given or not (
        any(affix and not _is_removed(affix, source) for affix in (prefix, suffix))
        or (is_spelled and spec.ByteLevel not in given)
        or (marker and not given)
        or (marker and has_bytes and not is_spelled and spec.ByteFallback not in given)
    ):
        return source.decoders

    steps: list[spec.Decoder] = []
    if prefix or suffix:
        # Words whose own pieces hold the spaces between them need no more.
        space = " " if not marker and _drops_spaces(source) else ""
        space = spell(space.encode()) if is_spelled else space
        steps.append(
            WordEnds(suffix, prefix, space) if suffix else WordStarts(prefix, False, space)
        )
    if is_spelled:
        steps.append(spec.ByteLevel())
    if marker:
        steps.append(spec.Replace(spec.Pattern(marker, "literal"), " "))
    if has_bytes and not is_spelled:
        steps.append(spec.ByteFallback())
    if is_prefixed:
        steps += spec.Fuse(), spec.StripPieces(" ", start=1)
    return tuple(steps)


def _affixes_in_use(model: spec.Model) -> tuple[str, str]:
    prefix, suffix = affixes(model)
    has_prefix = prefix and any(piece and piece.startswith(prefix) for piece in model.pieces)
    has_suffix = suffix and any(piece and piece.endswith(suffix) for piece in model.pieces)
    return prefix if has_prefix else "", suffix if has_suffix else ""


def _is_removed(affix: str, source: spec.Spec) -> bool:
    """The decoders made for affixes spoil byte-level pieces, before ByteLevel or after it."""
    for step in source.decoders:
        match step:
            case spec.Replace(pattern) if affix in pattern.source:
                return True
            case spec.WordPieceDecoder(prefix=text) | spec.SuffixDecoder(suffix=text):
                if affix in text and not is_byte_level(source):
                    return True
    return False


def _space_marker(source: spec.Spec) -> tuple[str, bool]:
    """What stands for a space in the pieces, if anything, and whether one opens each text."""
    for step in (*source.normalizers, *source.splitters):
        match step:
            case spec.Metaspace():
                return step.marker, step.prepend != "never"
            case spec.SentencePieceNormalizer(escape_whitespaces=True):
                return MARKER, step.add_dummy_prefix
            case spec.Replace(spec.Pattern(" "), content) if content == MARKER:
                return MARKER, spec.Prepend(MARKER) in source.normalizers
    return "", False


def _drops_spaces(source: spec.Spec) -> bool:
    """Whether the space between two words reaches no piece."""
    from toksmith._engine.patterns.regex_search import search

    for step in source.splitters:
        match step:
            case spec.Whitespace() | spec.WhitespaceSplit() | spec.BertSplit():
                return True
            case spec.Split(spec.Pattern(pattern, "literal"), "removed", False) if pattern == " ":
                return True
            case spec.Split(pattern, "removed", invert) if pattern.dialect != "literal":
                found = search(pattern.source.encode(), pattern.dialect.encode(), b"a b")
                matches = zip(found[::2], found[1::2], strict=True)
                if any(start <= 1 < end for start, end in matches) != invert:
                    return True
    return not is_byte_level(source) and " " not in source.model.pieces
