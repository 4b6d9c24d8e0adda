"""Checks of what doesn't come back from `decode(encode(text))`, and of which step loses it."""

from collections import defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from toksmith._core import Tokenizer, try_encode, words_after
from toksmith._support import counted
from toksmith.audit._audit.finding import Finding, Severity, quoted, some, some_tokens
from toksmith.audit._reach.steps import bytes_without_piece, drops_unknown
from toksmith.spec import (
    ALPHABET,
    BYTE_PIECES,
    MARKER,
    Replace,
    Spec,
    affixes,
    has_byte_fallback,
    is_byte_level,
    unknown_id,
)

_PLAIN = "plain words"
_INSIDE = {
    _PLAIN: ["b c"],
    "capitals": ["B"],
    "accents": ["é", "ü"],
    "decomposed accents": ["e\u0301"],
    "spaces at punctuation": [",", " . ", " 's "],
    "digits": ["12"],
    "typographic quotes or dashes": list("“’–—"),
    "line breaks": ["\n"],
    "CRLF": ["\r\n"],
    "tabs": ["\t"],
    "runs of spaces": ["   "],
    "other spaces": ["\xa0", "\u3000"],
    "symbols used in code": list("{}<>\\^`~"),
    "control characters": [chr(code) for code in [*range(32), 127] if chr(code) not in "\t\n\r"],
    "joiners": ["\u200c", "\u200d"],
    "compatibility characters": ["²", "ﬁ", "ａ", "…"],
    "the character ▁": ["▁"],
    "emoji": ["😀", "🫠"],
    "Chinese or Japanese": ["中", "が"],
    "Korean": ["한"],
    "letters of other scripts": ["й", "λ", "ع", "ש", "कि", "ก", "မ", "አ"],
    "rare characters": ["𓀀", "𠮷"],
}
"""Each goes between two letters, so that what happens at a text's ends is told apart."""

_STARTS = {"the start of a text": "a", "leading spaces": "  a", "a leading space": " a"}
_MARKING = ("the character ▁", "a leading space", "the start of a text")


class _Cause(NamedTuple):
    severity: Severity
    check: str
    verb: str
    advice: str


_CHANGES = _Cause(
    "warning",
    "round-trip",
    "changes",
    "A model that was trained with this step needs it. For new work that must keep such text, "
    "choose a byte-level tokenizer with no normalizer.",
)
_COMPOSES = _Cause(
    "info", "round-trip", "changes", "The text looks the same. Compare texts in NFC, not by bytes."
)
_MARKS = _Cause(
    "info",
    "round-trip",
    "changes",
    "That comes of how it marks spaces. Keep the source text if you need it exactly.",
)
_UNKNOWN = _Cause(
    "warning",
    "unknown-characters",
    "gives the unknown token for some",
    "The model can't tell such characters apart. `toksmith compare` measures how much of your "
    "text is unknown; byte fallback or a byte-level vocabulary has none.",
)
_DROPS = _Cause(
    "warning",
    "dropped-characters",
    "drops, with no trace, some",
    "Give the model an unknown token or byte fallback, or filter such text beforehand.",
)
_REFUSES = _DROPS._replace(check="refused-characters", verb="raises an error for some")
_DECODER = _Cause(
    "warning",
    "round-trip",
    "doesn't restore",
    "Cut the source text by `tokenize`'s offsets rather than decoding, or mend the file's decoder.",
)


class _Loss(NamedTuple):
    step: str
    cause: _Cause
    kind: str
    example: str


def round_trip(tok: Tokenizer) -> Iterator[Finding]:
    """Report each step that loses some of a fixed set of short texts."""
    vanishing = set(_vanishing(tok.spec))
    losses: dict[tuple[str, _Cause], dict[str, str]] = defaultdict(dict)
    for kind, text in _probes(tok.spec):
        if vanishing.isdisjoint(text.encode()) and (loss := _loss(tok, kind, text)):
            losses[loss.step, loss.cause].setdefault(loss.kind, loss.example)
    for (step, cause), examples in losses.items():
        if cause == _MARKS and (step, _CHANGES) in losses:
            continue
        # What fails on plain words fails on everything.
        kinds = [_PLAIN] if _PLAIN in examples else list(examples)
        listed = f"{', '.join(kinds[:-1])} and {kinds[-1]}" if len(kinds) > 1 else kinds[0]
        example = some([examples[kind] for kind in kinds])
        message = f"The {step} {cause.verb} {listed}."
        yield Finding(cause.severity, cause.check, message, example, cause.advice)


def _probes(spec: Spec) -> Iterator[tuple[str, str]]:
    for kind, texts in _INSIDE.items():
        yield from ((kind, f"a{text}z") for text in texts)
    yield from _STARTS.items()
    yield "trailing spaces", "a "
    for step in spec.normalizers:
        if isinstance(step, Replace) and step.pattern.dialect == "literal":
            yield quoted(step.pattern.source), f"a{step.pattern.source}z"


def _loss(tok: Tokenizer, kind: str, text: str) -> _Loss | None:
    if (ids := try_encode(tok, text)) is None:
        return _Loss("model", _REFUSES, kind, quoted(text))
    back = tok.decode(ids) if kind in _STARTS else tok.decode(ids).lstrip(" ")
    if back == text:
        return None
    if unknown_id(tok.spec.model) in ids:
        return _Loss("model", _UNKNOWN, kind, _change(text, back))
    if " " not in text and back.replace(" ", "") == text and kind not in _STARTS:
        kind = "the spacing of symbols"
    if loss := _by_step(tok.spec, kind, text, back):
        return loss
    if _is_dropped(tok.spec, text):
        return _Loss("model", _DROPS, kind, _change(text, back))
    # A faulty decoder hides what a normalizer loses, but the normalized text shows it.
    twin = "".join(words_after(text, tok.spec.normalizers))
    if twin not in (text, text.replace(" ", MARKER)) and (
        loss := _by_step(tok.spec, kind, text, twin)
    ):
        return loss
    return _Loss("decoder", _DECODER, kind, _change(text, back))


def _by_step(spec: Spec, kind: str, text: str, other: str) -> _Loss | None:
    """Blame the loss on the first step after which `text` and `other` are the same."""
    for role, steps in [("normalizer", spec.normalizers), ("splitter", spec.splitters)]:
        names = [type(step).__name__ for step in steps]
        for count, name in enumerate(names, 1):
            normalizers = spec.normalizers[: count if role == "normalizer" else None]
            splitters = spec.splitters[: count if role == "splitter" else 0]
            ours, theirs = (words_after(each, normalizers, splitters) for each in (text, other))
            if ours == theirs:
                number = f" (number {count})" if names.count(name) > 1 else ""
                cause = _COMPOSES if name == "NFC" else _MARKS if kind in _MARKING else _CHANGES
                return _Loss(f"{role} {name}{number}", cause, kind, _change(text, other))
    return None


def _is_dropped(spec: Spec, text: str) -> bool:
    if not drops_unknown(spec.model):
        return False
    prefix, suffix = affixes(spec.model)
    falls_back = has_byte_fallback(spec.model)
    pieces = set(spec.model.pieces)
    return any(
        (prefix if i else "") + character + (suffix if i == len(word) - 1 else "") not in pieces
        and not (falls_back and all(BYTE_PIECES[byte] in pieces for byte in character.encode()))
        for word in words_after(text, spec.normalizers, spec.splitters)
        for i, character in enumerate(word)
    )


def _change(text: str, back: str) -> str:
    """Show a text and what came back. Combining accents are escaped, or both could look alike."""
    marks = {0x301: r"\u0301", 0x308: r"\u0308"}
    return f"{quoted(text)} → {quoted(back)}".translate(marks)


def vanishing_bytes(tok: Tokenizer) -> Iterator[Finding]:
    if not (missing := _vanishing(tok.spec)):
        return
    controls = sum(byte < 0x20 or byte == 0x7F for byte in missing)
    among = f", {controls} of them control characters" if 0 < controls < len(missing) else ""
    listed = " ".join(f"0x{byte:02X}" for byte in missing)
    text = f"a{_character_with(missing[0])}z"
    ids = try_encode(tok, text)
    yield Finding(
        "warning",
        "vanishing-bytes",
        f"The vocabulary has no piece for {counted(len(missing), 'byte')} that text can hold"
        f"{among}, and such a byte vanishes: {listed}.",
        f"{quoted(text)} → {'an error' if ids is None else quoted(tok.decode(ids))}",
        "A filter that reads the text sees a character that the model doesn't. Remove these first, "
        "and train new vocabularies with all 256 bytes.",
    )


def _vanishing(spec: Spec) -> list[int]:
    can_vanish = is_byte_level(spec) and drops_unknown(spec.model)
    return bytes_without_piece(spec.model, ALPHABET) if can_vanish else []


def _character_with(byte: int) -> str:
    if byte < 0xC0:
        return chr(byte)
    size = 2 + (byte >= 0xE0) + (byte >= 0xF0)
    return bytes([byte, 0x80 if byte in (0xED, 0xF4) else 0xBF, 0x80, 0x80][:size]).decode()


def swallowed_spaces(tok: Tokenizer) -> Iterator[Finding]:
    """Report added tokens that take the whitespace beside them. A mask token is meant to."""
    tokens = [
        t for t in tok.spec.added_tokens if (t.lstrip or t.rstrip) and "mask" not in t.text.lower()
    ]
    if tokens:
        ids = [token.id for token in tokens]
        yield Finding(
            "info",
            "swallowed-spaces",
            f"The whitespace beside {counted(len(ids), 'added token')} is dropped.",
            some_tokens(tok, ids),
            "Line breaks that a prompt puts there never reach the model. The file's lstrip and "
            "rstrip flags do this; keep them as they were in training.",
            tuple(ids),
        )
