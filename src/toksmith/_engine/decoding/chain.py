"""Runs any sequence of decoders in Python. Each step hands on what no later piece can change."""

import codecs
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import partial
from typing import TypeAlias, assert_never

from toksmith import spec
from toksmith._engine.decoding import inputs, rules, start_of_unfinished

Stage: TypeAlias = Callable[[list[str], bool], list[str]]
"""Takes the next pieces and whether they are the last.

None is a closure, since copies of a stream would share its variables.
"""

_FUSING = spec.ByteLevel | spec.SentencePieceDecoder
"""Besides Fuse, the steps that leave one piece."""

_BAD_BYTE_OR_TEXT = re.compile("([\udc80-\udcff])|([^\udc80-\udcff]+)")  # by "surrogateescape"


class DecoderChain:
    def __init__(self, source: spec.Spec) -> None:
        self._steps = inputs.steps_of(source)
        self.pieces = inputs.pieces_of(source, self._steps)
        self._has_bytes = spec.has_byte_fallback(source.model)

    def start(self, errors: str) -> Callable[[list[str], bool], str]:
        """Make a function from one text's next pieces to the text that they settle."""
        return partial(_through, list(self._stages(errors)))

    def in_the_middle(self, piece: str) -> str:
        """Return what a piece adds between others that no match reaches, with bad bytes escaped."""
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
            case spec.StripPieces() if fused:
                return piece
            case spec.ByteFallback():
                return piece if fused else rules.byte_fallback(piece)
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
            case _ if isinstance(step, rules.Piecewise):
                return rules.rewrite(step, [piece], first=fused, last=fused)[0]
            case _:
                assert_never(step)

    def _stages(self, errors: str) -> Iterator[Stage]:
        fused = False  # there is one piece, and the stages hand on its parts
        for step in self._steps:
            if isinstance(step, spec.Fuse):
                fused = True
            elif fused and (stage := _in_parts(step)):
                yield stage
            else:
                if fused:
                    yield _Whole(str)
                yield from self._stages_of(step, errors)
                fused = isinstance(step, _FUSING)

    def _stages_of(self, step: spec.Decoder, errors: str) -> Iterator[Stage]:
        match step:
            case spec.ByteLevel():
                yield partial(_byte_level, codecs.getincrementaldecoder("utf-8")(errors))
            case spec.ByteFallback():
                yield _ByteRuns(rules.byte_fallback, errors)
            case spec.CTC():
                yield _Collapsing(step)
            case spec.SentencePieceDecoder():
                yield _ByteRuns(_SentencePieces(step, self._has_bytes), errors)
                if step.denormalizer:
                    yield _Whole(partial(_denormalize, step.denormalizer))
            case spec.Fuse():  # `_stages` notes it, and it needs no stage
                pass
            case _ if isinstance(step, rules.Piecewise):
                yield _Piecewise(step)
            case _:
                assert_never(step)


def _through(stages: list[Stage], pieces: list[str], final: bool) -> str:
    for stage in stages:
        pieces = stage(pieces, final)
    return "".join(pieces)


@dataclass
class _Piecewise:
    step: rules.Piecewise
    started: bool = False
    held: list[str] = field(default_factory=list)

    def __call__(self, pieces: list[str], final: bool) -> list[str]:
        rewrite = partial(rules.rewrite, self.step)
        if isinstance(self.step, spec.SuffixDecoder):
            pieces = self.held + pieces
            self.held = pieces[-1:]
            ending = rewrite(self.held, first=False, last=True) if final else []
            return rewrite(pieces[:-1], first=False, last=False) + ending
        opening = rewrite(pieces[:1], first=not self.started, last=False)
        self.started = self.started or bool(pieces)
        return opening + rewrite(pieces[1:], first=False, last=False)


@dataclass
class _Collapsing:
    step: spec.CTC
    previous: str | None = None

    def __call__(self, pieces: list[str], final: bool) -> list[str]:
        kept = []
        for piece in pieces:
            if piece != self.previous and (text := rules.ctc(self.step, piece)):
                kept.append(type(piece)(text))
            self.previous = piece
        return kept


def _byte_level(utf8: codecs.IncrementalDecoder, pieces: list[str], final: bool) -> list[str]:
    return [utf8.decode(b"".join(rules.byte_level(pieces)), final)]


@dataclass
class _SentencePieces:
    step: spec.SentencePieceDecoder
    has_bytes: bool
    at_start: bool = True

    def __call__(self, piece: str) -> str | bytes:
        result, self.at_start = rules.sentencepiece(
            self.step, piece, at_start=self.at_start, has_bytes=self.has_bytes
        )
        return result


@dataclass
class _ByteRuns:
    """Turns a run of bytes into a piece for each stretch of text, and one for each bad byte."""

    read: Callable[[str], str | bytes]
    errors: str
    run: bytearray = field(default_factory=bytearray)

    def __call__(self, pieces: list[str], final: bool) -> list[str]:
        done: list[str] = []
        for piece in map(self.read, pieces):
            if isinstance(piece, bytes):
                self.run.extend(piece)
            else:
                done += [*self._end_run(), piece] if self.run else [piece]
        return done + self._end_run() if final else done

    def _end_run(self) -> list[str]:
        found = _BAD_BYTE_OR_TEXT.findall(self.run.decode(errors="surrogateescape"))
        self.run.clear()
        return [
            text or bad.encode(errors="surrogateescape").decode(errors=self.errors)
            for bad, text in found
        ]


@dataclass
class _Whole:
    """Holds back all the parts of a fused piece, for a step that has to see it whole."""

    change: Callable[[str], str]
    parts: list[str] = field(default_factory=list)

    def __call__(self, pieces: list[str], final: bool) -> list[str]:
        self.parts.extend(pieces)
        return [self.change("".join(self.parts))] if final else []


def _denormalize(step: spec.SentencePieceNormalizer, text: str) -> str:
    change = inputs.denormalizer(step)
    return change(text.encode(errors="surrogateescape")).decode(errors="surrogateescape")


def _in_parts(step: spec.Decoder) -> Stage | None:
    """Make the step's stage for a fused piece, or return None if it must wait for all of it."""
    match step:
        case spec.Replace(pattern, content) if pattern.dialect == "literal" and pattern.source:
            return _ReplaceInParts(pattern.source, content)
        case spec.Metaspace():
            return _ReplaceInParts(step.marker, " " if step.prepend == "never" else "")
        case spec.StripPieces():
            return _StripInParts(step, step.start)
    return None


@dataclass
class _ReplaceInParts:
    old: str
    new: str
    held: str = ""

    def __call__(self, parts: list[str], final: bool) -> list[str]:
        *before, rest = "".join([self.held, *parts]).split(self.old)
        cut = len(rest) if final else start_of_unfinished(self.old, rest)
        self.held = rest[cut:]
        return [self.new.join([*before, rest[:cut]])]


@dataclass
class _StripInParts:
    step: spec.StripPieces
    to_strip: int
    held: int = 0

    def __call__(self, parts: list[str], final: bool) -> list[str]:
        given, character = "".join(parts), self.step.character
        text = given[: self.to_strip].lstrip(character) + given[self.to_strip :]
        self.to_strip = 0 if text else self.to_strip - len(given)
        body = text.rstrip(character)
        before, after = (self.held, len(text) - len(body)) if body else (0, self.held + len(text))
        self.held = min(after, self.step.stop)
        return [character * before + body + character * (after - self.held)]
