"""SentencePiece's `.model` files."""

from collections.abc import Mapping, Sequence
from typing import Any

from toksmith.formats._report import Report
from toksmith.formats._sentencepiece.proto import ModelProto, ModelType, PieceType
from toksmith.formats._sentencepiece.rewrite import Rewritten, rewrite
from toksmith.formats._stand_ins import describe_wrapping
from toksmith.spec import (
    BYTE_PIECES,
    Characters,
    ScoreBPE,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Spec,
    Unigram,
    WholeWords,
    kinds,
)

_MODEL_TYPES: Mapping[type, ModelType] = {
    Unigram: ModelType.UNIGRAM,
    ScoreBPE: ModelType.BPE,
    WholeWords: ModelType.WORD,
    Characters: ModelType.CHAR,
}


def write(spec: Spec, report: Report) -> bytes:
    normalizer, model = rewrite(spec, report)
    proto = ModelProto()
    scores: Sequence[float] = getattr(model, "scores", [0.0] * len(model.pieces))
    for piece, score, kind in zip(model.pieces, scores, _types(model), strict=True):
        proto.pieces.add(piece=piece, score=score, type=kind)

    trainer = proto.trainer_spec
    trainer.model_type = _MODEL_TYPES[type(model)]
    trainer.vocab_size = len(model.pieces)
    trainer.byte_fallback = model.byte_fallback
    trainer.treat_whitespace_as_suffix = normalizer.whitespace_as_suffix
    roles = spec.config.roles
    ids = {"unk": model.unknown, "bos": roles.bos, "eos": roles.eos, "pad": roles.pad}
    for role, i in ids.items():
        setattr(trainer, f"{role}_id", -1)
        if i is not None and not 0 <= i < len(model.pieces):
            report.losses.append(f"the role {role} is left out, since no piece has its id, {i}")
        elif i is not None:
            setattr(trainer, f"{role}_id", i)
            setattr(trainer, f"{role}_piece", model.pieces[i])

    _fill(proto.normalizer_spec, normalizer)
    for step in spec.decoders:
        if isinstance(step, SentencePieceDecoder):
            trainer.unk_surface = step.unknown_surface
            if step.denormalizer:
                _fill(proto.denormalizer_spec, step.denormalizer)
    report.notes += describe_wrapping(spec)
    data: bytes = proto.SerializeToString()
    return data


def _types(model: Rewritten) -> list[PieceType]:
    byte_pieces = set(BYTE_PIECES if model.byte_fallback else ())
    types = [PieceType.BYTE if piece in byte_pieces else PieceType.NORMAL for piece in model.pieces]
    for kind, ids in {
        PieceType.UNUSED: kinds(model).unused,
        PieceType.USER_DEFINED: kinds(model).user_defined,
        PieceType.CONTROL: kinds(model).control,
        PieceType.UNKNOWN: () if model.unknown is None else (model.unknown,),
    }.items():
        for i in ids:
            types[i] = kind
    return types


def _fill(message: Any, normalizer: SentencePieceNormalizer) -> None:
    message.name = "user_defined" if normalizer.charsmap else "identity"
    message.precompiled_charsmap = normalizer.charsmap
    message.add_dummy_prefix = normalizer.add_dummy_prefix
    message.remove_extra_whitespaces = normalizer.remove_extra_whitespaces
    message.escape_whitespaces = normalizer.escape_whitespaces
