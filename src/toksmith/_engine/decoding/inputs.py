"""What decoding starts from: a Spec's decoders, checked, and the piece that each id hands them."""

from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache

from toksmith import spec
from toksmith._engine import stages
from toksmith._engine.decoding import undoing
from toksmith._engine.patterns import matchers
from toksmith.errors import FormatError
from toksmith.spec import unspell


class Verbatim(str):
    """A piece that is text already: it spells no bytes, and SentencePiece leaves it as it is."""


class Control(Verbatim):
    """One that SentencePiece passes over, so that the text has not started after it."""


def steps_of(source: spec.Spec) -> tuple[spec.Decoder, ...]:
    for step in source.decoders:
        _check(step)
    return undoing.decoders(source)


def _check(step: spec.Decoder) -> None:
    match step:
        case spec.Replace():
            matchers.tables(step.pattern)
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
    added = _added_pieces(source, pieces)
    for step in steps:
        if isinstance(step, spec.SentencePieceDecoder):
            return _for_sentencepiece(source, step, pieces, added)
        if isinstance(step, undoing.WordEnds):  # an added word ends as any other does
            for i in {token.id for token in source.added_tokens if not token.special}:
                added[i] = type(added[i])(added[i].removesuffix(step.suffix) + step.suffix)
    pieces |= added
    return pieces


def _added_pieces(source: spec.Spec, pieces: dict[int, str]) -> dict[int, str]:
    """A normalized token stands for its normal form: Llama 2's "<s>" takes the space before it."""
    written = [token.text.encode() for token in source.added_tokens if token.normalized]
    normal = (
        dict(zip(written, _rewriter(source.normalizers)(written), strict=True)) if written else {}
    )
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
    """As "mañana" does. A single byte is needed as such, since nothing else spells it."""
    data = unspell(text) or b""
    return len(data) > 1 and data.decode(errors="ignore").encode() != data


def _for_sentencepiece(
    source: spec.Spec,
    step: spec.SentencePieceDecoder,
    pieces: dict[int, str],
    added: dict[int, str],
) -> dict[int, str]:
    kinds = getattr(source.model, "kinds", None) or spec.PieceKinds()
    marked: dict[int, str] = {i: Control() for i in kinds.control if i in pieces}
    if (unknown := getattr(source.model, "unknown", None)) in pieces:
        marked[unknown] = Verbatim(step.unknown_surface)
    for token in reversed(source.added_tokens):
        if isinstance(marked.get(token.id), Control) or (token.special and token.id not in pieces):
            marked[token.id] = Control(token.text)
        elif added[token.id] != token.text:  # normalized, so its spaces are markers
            marked[token.id] = str(added[token.id])
        elif token.id in marked or token.id not in pieces:
            marked[token.id] = Verbatim(token.text)
    return pieces | marked
