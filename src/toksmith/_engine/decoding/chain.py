"""Runs any row of decoders in Python. Each step hands on what no later piece can change."""

import codecs
import re
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypeAlias

from toksmith import spec
from toksmith._engine.decoding import inputs, rules
from toksmith._engine.decoding.overlap import start_of_unfinished

Stage: TypeAlias = Callable[[list[str], bool], list[str]]
"""Takes the next pieces and whether they are the last."""

_FUSING = spec.ByteLevel | spec.SentencePieceDecoder
"""Besides Fuse, the steps that leave one piece."""

_BAD_BYTE_OR_TEXT = re.compile("([\udc80-\udcff])|([^\udc80-\udcff]+)")  # by "surrogateescape"


class Chain:
    def __init__(self, source: spec.Spec) -> None:
        self.pieces = inputs.pieces_of(source)
        self._steps = inputs.steps_of(source)
        self._has_bytes = getattr(source.model, "byte_fallback", False)
        self._denormalizers = {
            step: inputs.normalizer((step.denormalizer,))
            for step in self._steps
            if isinstance(step, spec.SentencePieceDecoder) and step.denormalizer
        }

    def start(self, errors: str) -> Callable[[list[str], bool], str]:
        """A function from one text's next pieces to the text that they settle."""
        stages = list(self._stages(errors))

        def read(pieces: list[str], final: bool) -> str:
            for stage in stages:
                pieces = stage(pieces, final)
            return "".join(pieces)

        return read

    def in_the_middle(self, piece: str) -> str:
        """What a piece adds between others, if no match reaches them. Bad bytes are escaped."""
        fused = False
        for step in self._steps:
            result = self._step_in_the_middle(step, piece, fused)
            piece = result.decode(errors="surrogateescape") if isinstance(result, bytes) else result
            fused = fused or isinstance(step, spec.Fuse | _FUSING)
        return piece

    def _step_in_the_middle(self, step: spec.Decoder, piece: str, fused: bool) -> str | bytes:
        match step:
            case spec.Fuse():
                return piece
            case spec.StripPieces() | spec.ByteFallback() if fused:
                return piece
            case spec.ByteFallback():
                return rules.byte_fallback(piece)
            case spec.ByteLevel():
                return rules.byte_level([piece])[0]
            case spec.CTC():
                return rules.ctc(step, piece)
            case spec.SentencePieceDecoder():
                read = rules.sentencepiece
                return read(step, piece, at_start=False, has_bytes=self._has_bytes)[0]
            case spec.Replace(pattern) if fused and pattern.dialect != "literal":
                # It is set between private-use characters, so that "^" and "$" don't match.
                [text] = rules.rewrite(step, [f"\uf8ff{piece}\uf8ff"], first=True, last=True)
                return text.removeprefix("\uf8ff").removesuffix("\uf8ff")
        return rules.rewrite(step, [piece], first=fused, last=fused)[0]

    def _stages(self, errors: str) -> Iterator[Stage]:
        fused = False  # there is one piece, and the stages hand on its parts
        for step in self._steps:
            if isinstance(step, spec.Fuse):
                fused = True
            elif fused and (stage := _in_parts(step)):
                yield stage
            else:
                if fused:
                    yield _whole(str)
                yield from self._stages_of(step, errors)
                fused = isinstance(step, _FUSING)

    def _stages_of(self, step: spec.Decoder, errors: str) -> Iterator[Stage]:
        match step:
            case spec.ByteLevel():
                yield _byte_level(errors)
            case spec.ByteFallback():
                yield _byte_runs(rules.byte_fallback, errors)
            case spec.CTC():
                yield _ctc(step)
            case spec.SentencePieceDecoder():
                yield _byte_runs(_sentencepiece(step, self._has_bytes), errors)
                if step.denormalizer:
                    yield _whole(partial(_as_bytes, self._denormalizers[step]))
            case _:
                yield _piecewise(step)


def _piecewise(step: spec.Decoder) -> Stage:
    rewrite = partial(rules.rewrite, step)
    started = False
    held: list[str] = []

    def stage(pieces: list[str], final: bool) -> list[str]:
        nonlocal started, held
        if isinstance(step, spec.SuffixDecoder):
            pieces = held + pieces
            held = pieces[-1:]
            ending = rewrite(held, first=False, last=True) if final else []
            return rewrite(pieces[:-1], first=False, last=False) + ending
        opening = rewrite(pieces[:1], first=not started, last=False)
        started = started or bool(pieces)
        return opening + rewrite(pieces[1:], first=False, last=False)

    return stage


def _ctc(step: spec.CTC) -> Stage:
    previous = None

    def stage(pieces: list[str], final: bool) -> list[str]:
        nonlocal previous
        kept = []
        for piece in pieces:
            if piece != previous and (text := rules.ctc(step, piece)):
                kept.append(type(piece)(text))
            previous = piece
        return kept

    return stage


def _byte_level(errors: str) -> Stage:
    utf8 = codecs.getincrementaldecoder("utf-8")(errors)
    return lambda pieces, final: [utf8.decode(b"".join(rules.byte_level(pieces)), final)]


def _sentencepiece(
    step: spec.SentencePieceDecoder, has_bytes: bool
) -> Callable[[str], str | bytes]:
    at_start = True

    def read(piece: str) -> str | bytes:
        nonlocal at_start
        result, at_start = rules.sentencepiece(step, piece, at_start=at_start, has_bytes=has_bytes)
        return result

    return read


def _byte_runs(read: Callable[[str], str | bytes], errors: str) -> Stage:
    """A run of bytes becomes a piece for each stretch of text, and one for each bad byte."""
    run = bytearray()

    def end_run() -> list[str]:
        found = _BAD_BYTE_OR_TEXT.findall(run.decode(errors="surrogateescape"))
        run.clear()
        return [
            text or bad.encode(errors="surrogateescape").decode(errors=errors)
            for bad, text in found
        ]

    def stage(pieces: list[str], final: bool) -> list[str]:
        done: list[str] = []
        for piece in map(read, pieces):
            if isinstance(piece, bytes):
                run.extend(piece)
            else:
                done += [*end_run(), piece] if run else [piece]
        return done + end_run() if final else done

    return stage


def _whole(change: Callable[[str], str]) -> Stage:
    """Holds back all the parts of a fused piece, for a step that has to see it whole."""
    parts: list[str] = []

    def stage(pieces: list[str], final: bool) -> list[str]:
        parts.extend(pieces)
        return [change("".join(parts))] if final else []

    return stage


def _as_bytes(change: Callable[[bytes], bytes], text: str) -> str:
    return change(text.encode(errors="surrogateescape")).decode(errors="surrogateescape")


def _in_parts(step: spec.Decoder) -> Stage | None:
    """The step's stage for a fused piece, if it needn't wait for all of it."""
    match step:
        case spec.Replace(pattern, content) if pattern.dialect == "literal" and pattern.source:
            return _replace_in_parts(pattern.source, content)
        case spec.Metaspace():
            return _replace_in_parts(step.marker, " " if step.prepend == "never" else "")
        case spec.StripPieces():
            return _strip_in_parts(step)
    return None


def _replace_in_parts(old: str, new: str) -> Stage:
    held = ""

    def stage(parts: list[str], final: bool) -> list[str]:
        nonlocal held
        *before, rest = "".join([held, *parts]).split(old)
        cut = len(rest) if final else start_of_unfinished(old, rest)
        held = rest[cut:]
        return [new.join([*before, rest[:cut]])]

    return stage


def _strip_in_parts(step: spec.StripPieces) -> Stage:
    to_strip, held = step.start, 0

    def stage(parts: list[str], final: bool) -> list[str]:
        nonlocal to_strip, held
        given = "".join(parts)
        text = given[:to_strip].lstrip(step.character) + given[to_strip:]
        to_strip = 0 if text else to_strip - len(given)
        body = text.rstrip(step.character)
        before, after = (held, len(text) - len(body)) if body else (0, held + len(text))
        held = min(after, step.stop)
        return [step.character * before + body + step.character * (after - held)]

    return stage
