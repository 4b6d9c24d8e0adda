"""SentencePiece's `.model` files, read as sentencepiece 0.2 reads them."""

import math
from collections import Counter
from collections.abc import Iterable
from functools import partial
from itertools import compress, count
from operator import attrgetter
from typing import Any, NamedTuple

from google.protobuf.message import DecodeError

from toksmith import spec
from toksmith._support import LARGEST_SENTENCEPIECE, check_id
from toksmith.errors import UnsupportedError
from toksmith.formats._sentencepiece.proto import ModelProto, ModelType, PieceType
from toksmith.formats._wrong_files import damaged_file
from toksmith.spec import Spec

_RESERVED = {PieceType.UNKNOWN, PieceType.CONTROL, PieceType.BYTE}
_damaged = partial(damaged_file, "SentencePiece model")


class _Vocabulary(NamedTuple):
    pieces: tuple[str, ...]
    scores: tuple[float, ...]
    types: list[int]

    def ids(self, wanted: PieceType) -> tuple[int, ...]:
        return tuple(compress(count(), map(wanted.value.__eq__, self.types)))

    def texts(self, wanted: PieceType) -> dict[str, int]:
        return {self.pieces[i]: i for i in self.ids(wanted)}


def read(data: bytes) -> Spec:
    """Read a model. It has no wrapping, since sentencepiece adds BOS and EOS only if asked."""
    file = _parse(data)
    trainer = file.trainer_spec
    vocabulary = _vocabulary(file.pieces, trainer.byte_fallback)
    _check(vocabulary, trainer.byte_fallback)
    unknown = next(iter(vocabulary.ids(PieceType.UNKNOWN)), None)
    control = vocabulary.texts(PieceType.CONTROL)

    normalizer = _normalizer(
        file.normalizer_spec,
        whitespace_as_suffix=trainer.treat_whitespace_as_suffix,
        kept=vocabulary.texts(PieceType.USER_DEFINED),
    )
    denormalizer = _normalizer(file.denormalizer_spec)
    decoder = spec.SentencePieceDecoder(
        add_dummy_prefix=normalizer.add_dummy_prefix,
        remove_extra_whitespaces=normalizer.remove_extra_whitespaces,
        whitespace_as_suffix=normalizer.whitespace_as_suffix,
        unknown_surface=_text(trainer.unk_surface),
        denormalizer=denormalizer if denormalizer.charsmap else None,
    )
    # sentencepiece finds these by their text, whatever ids the trainer recorded.
    roles = spec.Roles(
        bos=control.get(trainer.bos_piece or "<s>"),
        eos=control.get(trainer.eos_piece or "</s>"),
        pad=control.get(trainer.pad_piece or "<pad>"),
        unk=unknown,
    )
    return Spec(
        added_tokens=tuple(spec.AddedToken(text, i, special=True) for text, i in control.items()),
        normalizers=(normalizer,),
        model=_model(trainer.model_type, vocabulary, unknown, trainer.byte_fallback),
        decoders=(decoder,),
        config=spec.Config(roles),
    )


def _parse(data: bytes) -> Any:
    if len(data) > LARGEST_SENTENCEPIECE:
        raise _unsupported(f"a SentencePiece model of more than {LARGEST_SENTENCEPIECE >> 20} MB")
    try:
        file = ModelProto.FromString(data)
    except (DecodeError, UnicodeDecodeError):
        raise _damaged("protobuf can't parse it") from None
    # A file cut between two pieces still parses, but the settings come last.
    if not (file.HasField("trainer_spec") or file.HasField("normalizer_spec")):
        raise _damaged(f"it ends after {len(file.pieces):,} pieces, with none of its settings")
    # SentencePiece's trainer records its arguments, and always writes the normalizer after them.
    is_trained = any(map(file.trainer_spec.HasField, ("vocab_size", "model_prefix")))
    if is_trained and not file.HasField("normalizer_spec"):
        raise _damaged("it ends before its normalizer's settings")
    check_id(len(file.pieces) - 1)
    return file


def _vocabulary(entries: Any, byte_fallback: bool) -> _Vocabulary:
    entries = list(entries)  # protobuf makes an object for each entry in every pass
    pieces, scores = (tuple(map(attrgetter(field), entries)) for field in ("piece", "score"))
    types = list(map(attrgetter("type"), entries))
    if bytes in set(map(type, pieces)):
        pieces = tuple(map(_text, pieces))
    if byte_fallback and "\0" in pieces:  # sentencepiece sets it aside for "<0x00>"
        types[pieces.index("\0")] = PieceType.UNUSED
    return _Vocabulary(pieces, scores, types)


def _check(vocabulary: _Vocabulary, byte_fallback: bool) -> None:
    pieces, scores, types = vocabulary
    if "" in pieces:
        raise _damaged(f"piece {pieces.index('')} is empty")
    if any(map(math.isnan, scores)):
        raise _damaged("a piece's score is not a number")
    if len(set(pieces)) < len(pieces):
        counts = Counter(zip(pieces, (kind in _RESERVED for kind in types), strict=True))
        [((piece, _), times)] = counts.most_common(1)
        if times > 1:
            raise _damaged(f"it has the piece {piece[:60]!r} {times} times")
    unknowns = types.count(PieceType.UNKNOWN)
    if unknowns > 1 or not (unknowns or byte_fallback):
        raise _damaged(f"it has {unknowns} pieces of the type UNKNOWN, not one")
    byte_pieces = vocabulary.texts(PieceType.BYTE).keys()
    if byte_fallback and byte_pieces != set(spec.BYTE_PIECES):
        raise _damaged("it has byte_fallback, but its byte pieces are not <0x00> to <0xFF>")
    if byte_pieces and not byte_fallback:
        raise _damaged("it has byte pieces, but not byte_fallback")


def _model(
    model_type: int, vocabulary: _Vocabulary, unknown: int | None, byte_fallback: bool
) -> spec.Model:
    pieces, scores, _ = vocabulary
    kinds = spec.PieceKinds(
        control=vocabulary.ids(PieceType.CONTROL),
        user_defined=vocabulary.ids(PieceType.USER_DEFINED),
        unused=vocabulary.ids(PieceType.UNUSED),
    )
    if model_type == ModelType.UNIGRAM:
        return spec.Unigram(pieces, scores, unknown, byte_fallback, kinds)
    if model_type == ModelType.BPE:
        return spec.ScoreBPE(pieces, scores, unknown, byte_fallback, kinds)
    if unknown is None:
        raise _unsupported("a word or character model with no unknown piece")
    if model_type == ModelType.WORD:
        return spec.WholeWords(pieces, unknown, byte_fallback, kinds)
    return spec.Characters(
        pieces, unknown, fuse_unknown=True, byte_fallback=byte_fallback, kinds=kinds
    )


def _normalizer(
    settings: Any, *, whitespace_as_suffix: bool = False, kept: Iterable[str] = ()
) -> spec.SentencePieceNormalizer:
    return spec.SentencePieceNormalizer(
        charsmap=settings.precompiled_charsmap,
        add_dummy_prefix=settings.add_dummy_prefix,
        remove_extra_whitespaces=settings.remove_extra_whitespaces,
        escape_whitespaces=settings.escape_whitespaces,
        whitespace_as_suffix=whitespace_as_suffix,
        kept=tuple(kept),
    )


def _text(value: str | bytes) -> str:
    """Check a string field, which protobuf gives as bytes if it is not UTF-8."""
    if isinstance(value, bytes):
        raise _damaged(f"the piece {value[:60]!r} is not UTF-8")
    return value


def _unsupported(feature: str) -> UnsupportedError:
    return UnsupportedError(f"{feature} is not supported. Load it with sentencepiece instead.")
