"""What decoding starts from: a Spec's decoders, checked, and the piece that each id hands them."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from toksmith import spec
from toksmith._engine import patterns, stages
from toksmith.errors import FormatError
from toksmith.spec import unspell


class Verbatim(str):
    """A piece that is text already: it spells no bytes, and SentencePiece leaves it as it is."""


class Control(Verbatim):
    """A piece that SentencePiece passes over, so that the text has not started after it."""


class WordEnds(spec.SuffixDecoder, frozen=True):
    """Strips each piece's prefix and suffix, and puts `space` after one that had the suffix."""

    prefix: str = ""
    space: str = ""


class WordStarts(spec.WordPieceDecoder, frozen=True):
    """Strips each piece's prefix, and puts `space` before one that had none."""

    space: str = ""


def _check(step: spec.Decoder) -> None:
    match step:
        case spec.Replace() if step.pattern.dialect != "literal":
            patterns.matcher_for(step.pattern)
        case spec.Metaspace(marker=text) | spec.StripPieces(character=text) if len(text) != 1:
            raise FormatError(f"{type(step).__name__} takes one character, not {text!r}.")
        case spec.StripPieces() if min(step.start, step.stop) < 0:
            raise FormatError(f"StripPieces takes counts from 0 up, but this is {step}.")
        case spec.SentencePieceDecoder(denormalizer=rules) if rules:
            denormalizer(rules)(b"")


@lru_cache(maxsize=8)
def denormalizer(step: spec.SentencePieceNormalizer) -> Callable[[bytes], bytes]:
    rewrite = _rewriter((step,))
    return lambda text: next(rewrite([text]))


def _rewriter(steps: tuple[spec.Normalizer, ...]) -> Callable[[Sequence[bytes]], Iterator[bytes]]:
    source = spec.Spec(normalizers=steps, model=spec.RankBPE(()))
    return stages.rewriter(stages.stages_for(source, False))


def pieces_of(source: spec.Spec, steps: tuple[spec.Decoder, ...]) -> dict[int, str]:
    pieces = {i: piece for i, piece in enumerate(source.model.pieces) if piece is not None}
    return pieces | exceptions_of(source, steps)


def exceptions_of(source: spec.Spec, steps: tuple[spec.Decoder, ...]) -> dict[int, str]:
    """Find the ids that may hand the decoders something other than the model's piece."""
    every, named = source.model.pieces, spec.control_ids(source)
    named.update(token.id for token in source.added_tokens)
    pieces = {i: p for i in named if 0 <= i < len(every) and (p := every[i]) is not None}
    added = _added_pieces(source, pieces)
    for step in steps:
        if isinstance(step, spec.SentencePieceDecoder):
            return _for_sentencepiece(source, step, pieces, added)
        if isinstance(step, WordEnds):  # an added word ends as any other does
            for i in {token.id for token in source.added_tokens if not token.special}:
                added[i] = type(added[i])(added[i].removesuffix(step.suffix) + step.suffix)
    return added


def _added_pieces(source: spec.Spec, pieces: dict[int, str]) -> dict[int, str]:
    """Return the piece that each added token hands to the decoders.

    A normalized token stands for its normal form: Llama 2's "<s>" takes the space before it.
    """
    written = [token.text.encode() for token in source.added_tokens if token.normalized]
    normalized = _rewriter(source.normalizers)(written) if written else ()
    normal = dict(zip(written, normalized, strict=True))
    added: dict[int, str] = {}
    for token in reversed(source.added_tokens):
        text = token.text
        if token.normalized:
            text = normal[text.encode()].decode(errors="replace")
        is_spelled = token.normalized and spec.ByteLevel() in source.normalizers
        is_the_models = pieces.get(token.id) == text and not _only_looks_spelled(text)
        added[token.id] = text if is_spelled or is_the_models else Verbatim(text)
    return added


def _only_looks_spelled(text: str) -> bool:
    """Whether a text reads as spelled bytes that are not UTF-8, as "mañana" does.

    A single byte does not count, since nothing else spells it.
    """
    data = unspell(text) or b""
    return len(data) > 1 and data.decode(errors="ignore").encode() != data


def _for_sentencepiece(
    source: spec.Spec,
    step: spec.SentencePieceDecoder,
    pieces: dict[int, str],
    added: dict[int, str],
) -> dict[int, str]:
    kinds = spec.kinds(source.model)
    marked: dict[int, str] = {i: Control() for i in kinds.control if i in pieces}
    if (unknown := spec.unknown_id(source.model)) is not None and unknown in pieces:
        marked[unknown] = Verbatim(step.unknown_surface)
    for token in reversed(source.added_tokens):
        if isinstance(marked.get(token.id), Control) or (token.special and token.id not in pieces):
            marked[token.id] = Control(token.text)
        elif added[token.id] != token.text:  # normalized, so its spaces are space signs
            marked[token.id] = str(added[token.id])
        elif token.id in marked or token.id not in pieces:
            marked[token.id] = Verbatim(token.text)
    return marked


def steps_of(source: spec.Spec) -> tuple[spec.Decoder, ...]:
    """Check the file's decoders. Return them if they give text, or else its other steps' inverse.

    CLIP's leave "</w>" in the text, and a file that was trained with no decoder leaves everything.
    The Spec keeps the file's decoders, since its fingerprint and its exports depend on them.
    """
    for step in source.decoders:
        _check(step)
    prefix, suffix = _affixes_in_use(source.model)
    sign, is_prefixed = _space_sign(source)
    is_spelled, has_bytes = spec.is_byte_level(source), spec.has_byte_fallback(source.model)
    given = set(map(type, source.decoders))
    if spec.SentencePieceDecoder in given or not (
        any(affix and not _is_removed(affix, source) for affix in (prefix, suffix))
        or (is_spelled and spec.ByteLevel not in given)
        or (sign and not given)
        or (sign and has_bytes and not is_spelled and spec.ByteFallback not in given)
    ):
        return source.decoders

    steps: list[spec.Decoder] = []
    if prefix or suffix:
        # Words whose own pieces hold the spaces between them need no more.
        space = " " if not sign and _drops_spaces(source) else ""
        space = spec.spell(space.encode()) if is_spelled else space
        steps.append(
            WordEnds(suffix, prefix, space) if suffix else WordStarts(prefix, False, space)
        )
    if is_spelled:
        steps.append(spec.ByteLevel())
    if sign:
        steps.append(spec.Replace(spec.Pattern(sign, "literal"), " "))
    if has_bytes and not is_spelled:
        steps.append(spec.ByteFallback())
    if is_prefixed:
        steps += spec.Fuse(), spec.StripPieces(" ", start=1)
    return tuple(steps)


def _affixes_in_use(model: spec.Model) -> tuple[str, str]:
    prefix, suffix = spec.affixes(model)
    if not (prefix or suffix):
        return "", ""
    pieces = spec.in_kernel(model.pieces)

    def holding(affix: str) -> Iterator[str]:
        return (model.pieces[i] or "" for i in (pieces.containing(affix) if affix else ()))

    has_prefix = any(piece.startswith(prefix) for piece in holding(prefix))
    has_suffix = any(piece.endswith(suffix) for piece in holding(suffix))
    return prefix if has_prefix else "", suffix if has_suffix else ""


def _is_removed(affix: str, source: spec.Spec) -> bool:
    """Whether the decoders remove an affix. Those made for affixes spoil byte-level pieces."""
    for step in source.decoders:
        match step:
            case spec.Replace(pattern) if affix in pattern.source:
                return True
            case spec.WordPieceDecoder(prefix=text) | spec.SuffixDecoder(suffix=text):
                if affix in text and not spec.is_byte_level(source):
                    return True
    return False


def _space_sign(source: spec.Spec) -> tuple[str, bool]:
    """Return what stands for a space in the pieces, if anything, and whether it opens each text."""
    for step in (*source.normalizers, *source.splitters):
        match step:
            case spec.Metaspace():
                return step.marker, step.prepend != "never"
            case spec.SentencePieceNormalizer(escape_whitespaces=True):
                return spec.MARKER, step.add_dummy_prefix
            case spec.Replace(spec.Pattern(" "), content) if content == spec.MARKER:
                return spec.MARKER, spec.Prepend(spec.MARKER) in source.normalizers
    return "", False


def _drops_spaces(source: spec.Spec) -> bool:
    """Whether the space between two words reaches no piece."""
    for step in source.splitters:
        match step:
            case spec.Whitespace() | spec.WhitespaceSplit() | spec.BertSplit():
                return True
            case spec.Split(spec.Pattern(pattern, "literal"), "removed", False) if pattern == " ":
                return True
            case spec.Split(pattern, "removed", invert) if pattern.dialect != "literal":
                matches = patterns.find_matches(pattern, b"a b")
                if any(start <= 1 < end for start, end in matches) != invert:
                    return True
    return not spec.is_byte_level(source) and " " not in source.model.pieces
