"""Proofs that the steps before the model never hand it a piece's text.

The text is followed backwards. What must be in a step's output is either something that the step
never puts out, which ends the proof, or tells what must have been in its input.
"""

from typing import NamedTuple, TypeAlias, assert_never

from toksmith import spec
from toksmith._core import words_after
from toksmith._engine import cutter_for
from toksmith.audit._reach.model import NOT_UTF8, unknown_piece


class _AddedTokens(NamedTuple):
    """Texts that are taken out wherever they occur."""

    texts: frozenset[str]
    lengths: frozenset[int]


_Step: TypeAlias = spec.Normalizer | spec.Splitter | _AddedTokens

_MOST_PIECES = 30_000
"""Bounds the time for a file whose steps don't go with its pieces. The rest stay undecided."""


def obstacles(source: spec.Spec, ids: list[int]) -> dict[int, str]:
    """Map each of the ids whose text provably never gets to the model to the reason."""
    raw, normalized = _added(source, normalized=False), _added(source, normalized=True)
    steps: list[_Step] = [raw, *source.normalizers, normalized, *source.splitters]
    may_drop = _may_drop(source)
    isolates = not (raw.texts or normalized.texts) and all(map(_isolates, source.splitters))
    found = {}
    for i in ids[:_MOST_PIECES]:
        reasons = []
        for text in _readings(source.model, source.model.pieces[i] or "", isolates):
            # Where the model drops characters, any may have stood between those of a piece.
            reasons.append(_obstacle(steps, list(text) if may_drop else [text]))
        if reasons and all(reasons):
            found[i] = str(reasons[-1])
    return found


def _isolates(step: spec.Splitter) -> bool:
    """Return whether the two characters at a place alone decide if the splitter cuts there."""
    if isinstance(step, spec.Punctuation):
        return "merged" not in step.behavior
    return isinstance(step, spec.Digits | spec.Whitespace | spec.WhitespaceSplit | spec.BertSplit)


def _added(source: spec.Spec, *, normalized: bool) -> _AddedTokens:
    """Collect the added tokens that always match. One that overlaps a special token may not."""
    normalizers = source.normalizers if normalized else ()
    tokens = {
        token: "".join(words_after(token.text, normalizers)) if normalizers else token.text
        for token in source.added_tokens
        if token.normalized == normalized
    }
    hiding = set("".join(text for t, text in tokens.items() if t.special or t.single_word))
    texts = frozenset(filter(hiding.isdisjoint, tokens.values()))
    return _AddedTokens(texts, frozenset(map(len, texts)))


def _readings(model: spec.Model, piece: str, isolates: bool) -> list[str]:
    """List texts of which a word must hold one to get the piece. With none, nothing is known."""
    if spec.has_byte_fallback(model) and "<0x" in piece:
        return []
    if (unknown := unknown_piece(model)) and unknown in piece:
        return []
    prefix, suffix = spec.affixes(model)
    text = piece.removesuffix(suffix)
    if not prefix or not text.startswith(prefix) or text == prefix:
        return [text]
    rest = text.removeprefix(prefix)
    # With such steps, what is cut off from a letter and from itself is cut off from everything.
    return [text, *(["a" + rest, rest[0] + rest] if isolates else [rest])]


def drops_unknown(model: spec.Model) -> bool:
    """Return whether a character with no piece is left out, rather than marked or refused."""
    is_bpe = isinstance(model, spec.MergeBPE | spec.RankBPE)
    return is_bpe and spec.unknown_id(model) is None


def _may_drop(source: spec.Spec) -> bool:
    if not drops_unknown(source.model):
        return False
    if spec.has_byte_fallback(source.model):
        return bool(bytes_without_piece(source.model, spec.BYTE_PIECES))
    return not spec.is_byte_level(source) or bool(bytes_without_piece(source.model, spec.ALPHABET))


def bytes_without_piece(model: spec.Model, spellings: str | tuple[str, ...]) -> list[int]:
    """List the bytes that UTF-8 uses and that lack a piece in some position of a word."""
    prefix, suffix = spec.affixes(model)
    pieces = set(model.pieces)
    return [
        byte
        for byte, own in enumerate(spellings)
        if byte not in spec.NEVER_IN_UTF8
        and not pieces >= {own, prefix + own, own + suffix, prefix + own + suffix}
    ]


def _obstacle(steps: list[_Step], texts: list[str]) -> str | None:
    for step in reversed(steps):
        for text in filter(None, texts):
            if reason := _never_gives(step, text):
                return reason
        texts = [earlier for text in texts for earlier in _sources(step, text)]
    return None


def _never_gives(step: _Step, text: str) -> str | None:
    """Return the reason why the step's output never holds `text`, if there is a proof."""
    name = type(step).__name__
    cut, rewritten = f"the splitter {name} cuts them up", f"the normalizer {name} rewrites them"
    match step:
        case _AddedTokens():
            parts = (text[i : i + n] for n in step.lengths for i in range(len(text) - n + 1))
            return None if step.texts.isdisjoint(parts) else "an added token takes their text first"
        case spec.ByteLevel():
            if (data := spec.unspell(text)) is None:
                return "they have characters outside the byte-level alphabet"
            return NOT_UTF8 if _whole_characters(data) is None else None
        case spec.Split():
            return None if cutter_for(step).may_hold(text) else cut
        case spec.Metaspace():
            is_cut = step.split and step.marker in text[1:]
            return cut if is_cut or (" " in text and step.marker != " ") else None
        case spec.Replace(pattern=spec.Pattern(source=old, dialect="literal")) if len(old) == 1:
            return rewritten if old in text and old not in step.content else None
        case spec.Precompiled() | spec.SentencePieceNormalizer():
            lost = (c not in "".join(words_after(c, (step,))) for c in _sources(step, text))
            return rewritten if any(lost) else None
        case (
            spec.Digits()
            | spec.Punctuation()
            | spec.Whitespace()
            | spec.WhitespaceSplit()
            | spec.BertSplit()
        ):
            return cut if words_after(text, (), (step,)) != [text] else None
        case spec.NFC() | spec.NFD() | spec.NFKC() | spec.NFKD():
            # Any stretch of a text in a normal form is in that form.
            return rewritten if words_after(text, (step,)) != [text] else None
        case spec.Lowercase() | spec.StripAccents() | spec.Nmt() | spec.BertNormalizer():
            for word in text.split(" "):  # these steps change no character twice
                result = "".join(words_after(word, (step,)))
                if not set(word) <= set(result) or " " in result.strip(" "):
                    return rewritten
            return None
        case (
            spec.Replace()
            | spec.Strip()
            | spec.Prepend()
            | spec.PrefixSpace()
            | spec.UnicodeScripts()
            | spec.FixedLength()
        ):
            return None
        case _:
            assert_never(step)


def _sources(step: _Step, text: str) -> list[str]:
    """List texts that must all be in the step's input if `text` is in its output."""
    match step:
        case spec.ByteLevel():
            return [_whole_characters(spec.unspell(text) or b"") or ""]
        case spec.PrefixSpace():
            return [text.removeprefix(" ")]
        case spec.Metaspace():
            return text.split(step.marker)
        case spec.Replace():
            return [c for c in text if c not in step.content]
        case spec.Prepend():
            return [c for c in text if c not in step.text]
        case spec.Precompiled() | spec.SentencePieceNormalizer():
            written = step.charsmap[4 + int.from_bytes(step.charsmap[:4], "little") :]
            kept = step.kept if isinstance(step, spec.SentencePieceNormalizer) else ()
            spared = "".join([" ", spec.MARKER, *kept])
            return [c for c in text if c not in spared and c.encode() not in written]
        case spec.StripAccents() | spec.Nmt():
            return [c for c in text if c != " "]
        case (
            spec.NFC()
            | spec.NFD()
            | spec.NFKC()
            | spec.NFKD()
            | spec.Lowercase()
            | spec.BertNormalizer()
        ):
            return []
        case (
            _AddedTokens()
            | spec.Strip()
            | spec.Split()
            | spec.Digits()
            | spec.Punctuation()
            | spec.Whitespace()
            | spec.WhitespaceSplit()
            | spec.BertSplit()
            | spec.UnicodeScripts()
            | spec.FixedLength()
        ):
            return [text]
        case _:
            assert_never(step)


def _whole_characters(data: bytes) -> str | None:
    """Decode `data` without the partial characters at its ends.

    Return None if no UTF-8 holds it.
    """
    rest = data.lstrip(bytes(range(0x80, 0xC0)))
    if len(data) - len(rest) > 3:
        return None
    try:
        return rest.decode()
    except UnicodeDecodeError as error:
        is_cut_off = error.reason == "unexpected end of data"
        return rest[: error.start].decode() if is_cut_off else None
