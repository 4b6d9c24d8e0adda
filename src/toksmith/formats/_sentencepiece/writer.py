"""Write SentencePiece's `.model` files.

A Spec is first rewritten as the two steps that SentencePiece has: its normalizer, and one of its
four models.
"""

from contextlib import suppress
from typing import Any, TypeAlias, assert_never

from msgspec.structs import replace

from toksmith import spec
from toksmith.errors import ToksmithError
from toksmith.formats._report import Report, describe_wrapping, examples, impossible, placeholder
from toksmith.formats._sentencepiece import read
from toksmith.formats._sentencepiece.proto import ModelProto, ModelType, PieceType
from toksmith.spec import MARKER, MergeBPE, Model, ScoreBPE, SentencePieceNormalizer, Spec, Unigram

_Rewritten: TypeAlias = ScoreBPE | Unigram | spec.WholeWords | spec.Characters

_LONGEST_PIECE = 7_999  # bytes
_NO_CHANGE = SentencePieceNormalizer(
    add_dummy_prefix=False, remove_extra_whitespaces=False, escape_whitespaces=False
)


def is_tokenizer(data: bytes) -> bool:
    if data.startswith(b"\n") and not data.lstrip().startswith(b"{"):
        with suppress(ToksmithError, ValueError):
            read(data)
            return True
    return False


def write(source: Spec, report: Report) -> bytes:
    normalizer, model = _rewrite(source, report)
    proto = ModelProto()
    scores = model.scores if isinstance(model, ScoreBPE | Unigram) else (0.0,) * len(model.pieces)
    for piece, score, kind in zip(model.pieces, scores, _types(model), strict=True):
        proto.pieces.add(piece=piece, score=score, type=kind)

    trainer = proto.trainer_spec
    trainer.model_type = _model_type(model)
    trainer.vocab_size = len(model.pieces)
    trainer.byte_fallback = model.byte_fallback
    trainer.treat_whitespace_as_suffix = normalizer.whitespace_as_suffix
    roles = source.config.roles
    ids = {"unk": model.unknown, "bos": roles.bos, "eos": roles.eos, "pad": roles.pad}
    for role, i in ids.items():
        setattr(trainer, f"{role}_id", -1)
        if i is not None and not 0 <= i < len(model.pieces):
            report.losses.append(f"the role {role} is left out, since no piece has its id, {i}")
        elif i is not None:
            setattr(trainer, f"{role}_id", i)
            setattr(trainer, f"{role}_piece", model.pieces[i])

    _fill(proto.normalizer_spec, normalizer)
    for step in source.decoders:
        if isinstance(step, spec.SentencePieceDecoder):
            trainer.unk_surface = step.unknown_surface
            if step.denormalizer:
                _fill(proto.denormalizer_spec, step.denormalizer)
    report.notes += describe_wrapping(source)
    data: bytes = proto.SerializeToString()
    return data


def _model_type(model: _Rewritten) -> ModelType:
    match model:
        case Unigram():
            return ModelType.UNIGRAM
        case ScoreBPE():
            return ModelType.BPE
        case spec.WholeWords():
            return ModelType.WORD
        case spec.Characters():
            return ModelType.CHAR
    assert_never(model)


def _types(model: _Rewritten) -> list[PieceType]:
    byte_pieces = set(spec.BYTE_PIECES if model.byte_fallback else ())
    types = [PieceType.BYTE if piece in byte_pieces else PieceType.NORMAL for piece in model.pieces]
    for kind, ids in {
        PieceType.UNUSED: spec.kinds(model).unused,
        PieceType.USER_DEFINED: spec.kinds(model).user_defined,
        PieceType.CONTROL: spec.kinds(model).control,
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


def _rewrite(source: Spec, report: Report) -> tuple[SentencePieceNormalizer, _Rewritten]:
    model = source.model
    if spec.is_byte_level(source):
        raise impossible("SentencePiece's pieces are characters, and this tokenizer's are bytes")
    if not isinstance(model, MergeBPE | _Rewritten):
        raise impossible(f"SentencePiece has no model like {type(model).__name__}")

    normalizer = _NO_CHANGE
    steps: list[spec.Normalizer | spec.Splitter] = [*source.normalizers, *source.splitters]
    for step in steps:
        normalizer = _absorb(normalizer, step, model, report)
    if len(steps) > 1 and SentencePieceNormalizer in map(type, steps):
        report.losses.append("SentencePiece normalizes in one pass, with no step before or after")
    if spec.Prepend(MARKER) in steps and not normalizer.escape_whitespaces:
        report.losses.append("a space is put before a text, and not a ▁")
    pieces, piece_kinds = _vocabulary(source, normalizer, report)
    user_defined = {pieces[i] for i in piece_kinds.user_defined}
    if normalizer.charsmap and (odd := sorted(user_defined ^ set(normalizer.kept))):
        report.losses.append(f"the charsmap spares just the user-defined pieces: {examples(odd)}")
    return normalizer, _model(model, pieces, piece_kinds, report)


def _absorb(
    so_far: SentencePieceNormalizer,
    step: spec.Normalizer | spec.Splitter,
    model: Model,
    report: Report,
) -> SentencePieceNormalizer:
    """Return the normalizer that comes nearest to doing `so_far` and then `step`."""
    name = type(step).__name__
    match step:
        case SentencePieceNormalizer() if so_far == _NO_CHANGE:
            return step
        case spec.Prepend(text="▁") if not so_far.add_dummy_prefix:
            return replace(so_far, add_dummy_prefix=True)
        case spec.Prepend(text=" ") if not (so_far.add_dummy_prefix or so_far.escape_whitespaces):
            return replace(so_far, add_dummy_prefix=True)
        case spec.Replace(spec.Pattern(source=" "), content="▁"):
            return replace(so_far, escape_whitespaces=True)
        case spec.Split(spec.Pattern(source=" "), invert=False) if so_far.escape_whitespaces:
            return so_far  # no space is left to cut at
        case spec.Metaspace(marker="▁"):
            return _absorb_metaspace(so_far, step, model, report)
        case spec.Precompiled(charsmap=charsmap) if not so_far.charsmap:
            report.losses.append(
                "SentencePiece applies the charsmap by longest match and not by grapheme, so "
                "some letters with combining marks are normalized differently"
            )
            return replace(so_far, charsmap=charsmap)
        case spec.Strip() | spec.WhitespaceSplit() | spec.Replace(spec.Pattern(source=" {2,}")):
            report.losses.append(
                f"{name} becomes SentencePiece's removal of extra spaces, which trims both ends, "
                "shortens every run, and leaves other whitespace alone"
            )
            return replace(so_far, remove_extra_whitespaces=True)
    report.losses.append(f"SentencePiece has no step like {name}, so it is left out")
    return so_far


def _absorb_metaspace(
    so_far: SentencePieceNormalizer, step: spec.Metaspace, model: Model, report: Report
) -> SentencePieceNormalizer:
    if step.prepend != "never":
        report.losses.append("a text that starts with a space or a ▁ gets a second ▁ before it")
    spanning = [piece for piece in model.pieces if piece and MARKER in piece[1:]]
    if step.split and spanning and not isinstance(model, spec.WholeWords):
        report.losses.append(
            f"a text is not cut at spaces, so pieces can span them: {examples(spanning)}"
        )
    prefix = so_far.add_dummy_prefix or step.prepend != "never"
    return replace(so_far, escape_whitespaces=True, add_dummy_prefix=prefix)


def _vocabulary(
    source: Spec, normalizer: SentencePieceNormalizer, report: Report
) -> tuple[tuple[str, ...], spec.PieceKinds]:
    """Give every id a piece. Special tokens become control pieces, and others user-defined."""
    spellings, old = spec.names(source), spec.kinds(source.model)
    ids = {
        piece: i
        for i, piece in sorted(spellings.items())
        if piece and "\0" not in piece and len(piece.encode()) <= _LONGEST_PIECE
    }
    kept = {i: piece for piece, i in ids.items()}
    if dropped := [piece for i, piece in spellings.items() if i not in kept]:
        report.losses.append(
            "pieces that are empty, repeated or very long, or hold a NUL, are left out: "
            + examples(dropped)
        )
    size = max(len(source.model.pieces), max(spellings, default=-1) + 1)
    pieces = tuple(kept.get(i) or placeholder(i) for i in range(size))

    control = {*old.control, *(i for i in range(len(pieces)) if i not in kept)}
    control |= {token.id for token in source.added_tokens if token.special} - {*old.user_defined}
    ordinary = [token for token in source.added_tokens if not token.special]
    user_defined = {*old.user_defined, *(token.id for token in ordinary)} - control
    has_context = normalizer.add_dummy_prefix or normalizer.remove_extra_whitespaces
    if changed := [
        token.text
        for token in ordinary
        if has_context or token.lstrip or token.rstrip or token.single_word
        or not {" ", MARKER}.isdisjoint(token.text)
    ]:  # fmt: skip
        report.losses.append(
            "added tokens become user-defined pieces, which treat the spaces in and around them "
            f"differently: {examples(changed)}"
        )
    return pieces, spec.PieceKinds(tuple(sorted(control)), tuple(sorted(user_defined)), old.unused)


def _model(
    model: MergeBPE | _Rewritten, pieces: tuple[str, ...], new: spec.PieceKinds, report: Report
) -> _Rewritten:
    fallback = model.byte_fallback and set(spec.BYTE_PIECES).issubset(pieces)
    if model.byte_fallback and not fallback:
        report.losses.append("byte fallback is turned off, since some bytes have no piece")
    if model.unknown is None and not fallback:
        raise impossible("SentencePiece needs a piece for unknown characters, and there is none")
    fuses = model.fuse_unknown if isinstance(model, MergeBPE | spec.Characters) else True
    if not fuses and not fallback:
        report.losses.append("a run of unknown characters gets one id, not one for each")

    if isinstance(model, MergeBPE):
        unscored = ScoreBPE(pieces, (), model.unknown, fallback, new)
        return replace(unscored, scores=_scores(model, unscored, report))
    if isinstance(model, Unigram) and model.kinds is None:
        report.losses.append(
            "SentencePiece adds scores in 32 bits and not 64, so it can choose the other of two "
            "nearly equal segmentations; nor does it match unknown, byte or control pieces in text"
        )
    if isinstance(model, spec.WholeWords) and model.kinds is None:
        report.losses.append("each ▁ starts a word, and a run of unknown words gets one id")
    model = replace(model, pieces=pieces, byte_fallback=fallback, kinds=new)
    if isinstance(model, ScoreBPE | Unigram):
        return replace(model, scores=model.scores + (0.0,) * (len(pieces) - len(model.scores)))
    return model


def _scores(model: MergeBPE, target: ScoreBPE, report: Report) -> tuple[float, ...]:
    """Make scores that fall in the order of the merges."""
    if model.continuing_prefix or model.end_suffix:
        raise impossible("SentencePiece can't mark the start or the end of a word in its pieces")
    used = spec.effective_merges(model.merges)
    places = {left + right: place for place, (left, right) in enumerate(used)}
    apart = spec.reserved(target) | {*target.kinds.user_defined}
    ranks = {
        piece: places.get(piece, len(used))
        for i, piece in enumerate(target.pieces)
        if piece and i not in apart
    }
    whole = {target.pieces[i] for i in target.kinds.user_defined}
    needed = [pair for pair in used if "".join(pair) not in whole]
    if odd := spec.merge_disagreements(needed, spec.merges_from_ranks(ranks)):
        report.losses.append(
            "SentencePiece joins any pair that makes a piece, so it makes these differently from "
            f"the merge list: {examples(odd)}"
        )
    stand_ins = {model.pieces[i] for i in spec.reserved(model)}
    if joined := ["".join(pair) for pair in model.merges if not stand_ins.isdisjoint(pair)]:
        report.losses.append(f"unknown and byte pieces are never merged: {examples(joined)}")
    unmade = [piece for piece in model.pieces if piece and piece[1:] and piece not in places]
    if model.whole_words and unmade:
        report.losses.append(f"whole words that no merge makes lose their id: {examples(unmade)}")
    return tuple(-float(ranks.get(piece or "", 0)) for piece in target.pieces)
