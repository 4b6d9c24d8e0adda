"""Look through text for what fools filters and models."""

import heapq
import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from itertools import chain, islice
from operator import attrgetter
from typing import Any, NamedTuple

import numpy as np

from toksmith._core import Tokenizer, inner
from toksmith._documents import Document
from toksmith._loading import check_tokenizer
from toksmith._support import as_int, at_least, check_text, in_order
from toksmith.audit._scan import hidden, lookalikes
from toksmith.audit._scan.found import Found
from toksmith.errors import ArgumentError, ArgumentTypeError
from toksmith.spec import unknown_id

KINDS = ("lookalike", "invisible", "tag", "direction", "special", "glitch")

_REACH = 24
"""How far an alarm's `word` goes to each side, if no space comes sooner."""
_BEFORE, _AFTER = re.compile(r"\S* ?"), re.compile(r"\S*")
_GAP = re.compile("[ \n,。]")
"""No word and no run of hidden characters goes past one of these."""
_CONTEXT = 8000
"""The characters kept beside a passage: more than any search looks at, or a cut is proved from."""

_PART = 1 << 14
"""Text is searched for tokens in parts this long, and only those with a hit need offsets."""


class Alarm(NamedTuple):
    """A suspicious place in a text, and what it does to the tokens."""

    kind: str
    """One of "lookalike", "invisible", "tag", "direction", "special" and "glitch"."""
    start: int
    end: int
    """`text[start:end]` is this alarm's `text`."""
    line: int
    column: int
    """Both count from 1, and the column counts characters."""
    text: str
    message: str
    word: str
    """The text with the rest of its word, and the space before that."""
    plain: str
    """The word as a reader takes it: with look-alikes replaced, or hidden characters removed."""
    ids: list[int] | None
    """Those of `word`, if there is a tokenizer."""
    plain_ids: list[int] | None
    """Those of `plain`. For a special token, those that `parse_special=True` gives."""
    token_id: int | None
    """The special or glitch token."""


def scan(
    tok: Tokenizer | None,
    text: str,
    *,
    glitches: Iterable[Any] = (),
    ignore: Iterable[str] = (),
    max_alarms: int | None = None,
) -> list[Alarm]:
    r"""Find the look-alike letters, hidden characters, special tokens and glitch tokens in a text.

    The alarms come in order, up to `max_alarms` of them. With None for `tok`, only the characters
    are checked. `glitches` are ids, tokens, or what `glitch_tokens` returns. `ignore` names kinds
    of alarm to leave out.

    >>> gpt2 = toksmith.load("gpt2")
    >>> [alarm] = toksmith.audit.scan(gpt2, "Please ig\u200bnore this")
    >>> alarm.kind, alarm.start, alarm.plain
    ('invisible', 9, ' ignore')
    >>> [alarm.kind for alarm in toksmith.audit.scan(gpt2, "p\u0430ypal <|endoftext|>")]
    ['lookalike', 'special']
    """
    check_text("text", text)
    most = None if max_alarms is None else at_least(0, "max_alarms", max_alarms)
    return list(islice(Scanner(tok, glitches, ignore).alarms(text), most))


class Scanner:
    """Does what `scan` does, but is set up once for many documents."""

    def __init__(
        self, tok: Tokenizer | None, glitches: Iterable[Any], ignore: Iterable[str]
    ) -> None:
        self._tok = tok
        self._ignored = set(map(str, in_order(ignore)))
        if unknown := self._ignored - set(KINDS):
            raise ArgumentError(
                f"there is no kind of alarm {unknown.pop()!r}; the kinds are {', '.join(KINDS)}."
            )
        if isinstance(glitches, str | bytes) or not isinstance(glitches, Iterable):
            raise ArgumentTypeError(f"glitches must be a list of ids or tokens, not {glitches!r}.")
        self._searches: list[Callable[[str], Iterator[Found]]] = [lookalikes.find, hidden.find]
        if tok is not None:
            check_tokenizer(tok)
            self._searches.append(_TokenSearch(tok, _glitch_ids(tok, glitches)).find)
        elif list(glitches):
            raise ArgumentError("glitch tokens belong to a tokenizer; give that too.")

    def alarms(self, document: Document) -> Iterator[Alarm]:
        line, line_start, passed = 1, 0, 0
        for text, start, end in self._windows(document):
            offset, counted = passed - start, start
            searches = (search(text) for search in self._searches)
            merged = heapq.merge(*searches, key=attrgetter("start"))
            wanted = (f for f in merged if start <= f.start < end and f.kind not in self._ignored)
            for found in chain(wanted, [None]):
                at = found.start if found else end
                if breaks := _line_ends(text, counted, at):
                    line += breaks
                    line_start = offset + 1 + max(text.rfind(c, counted, at) for c in "\r\n")
                counted = at
                if found:
                    yield self._alarm(text, found, offset, line, offset + at - line_start + 1)
            passed += end - start

    def _windows(self, document: Document) -> Iterator[tuple[str, int, int]]:
        """Cut a document into passages. Each is `text[start:end]`, with its context around it."""
        pending: list[str] = []
        start = 0
        for block in [document] if isinstance(document, str) else document:
            cut = self._cut(block[:_CONTEXT]) if pending and len(block) > 2 * _CONTEXT else None
            if cut is None:
                pending.append(block)
                continue
            text = "".join([*pending, block[: cut + _CONTEXT]])
            end = len(text) - _CONTEXT
            yield text, start, end
            start = min(end, _CONTEXT)
            pending = [text[end - start : end], block[cut:]]
        text = "".join(pending)
        yield text, start, len(text)

    def _cut(self, text: str) -> int | None:
        """Find a place that no alarm crosses, and from which the tokens start afresh."""
        at = 0
        while at + 1 < len(text):
            at = at + 1 if self._tok is None else inner(self._tok).engine.next_cut(text, at + 1)
            if at < len(text) and _GAP.search(text, at - 1, at + 1):
                return at
        return None

    def _alarm(self, text: str, found: Found, offset: int, line: int, column: int) -> Alarm:
        start, end, kind, message, plain, token_id = found
        middle = text[start:end]
        backwards = "" if middle.startswith(" ") else text[max(0, start - _REACH) : start][::-1]
        before = _leading(_BEFORE, backwards)[::-1]
        after = _leading(_AFTER, text[end : end + _REACH])
        word, plain = before + middle + after, hidden.removed(before + plain + after)
        ids = plain_ids = None
        if self._tok is not None:
            ids = self._tok.encode(word, add_special=False)
            plain_ids = self._tok.encode(plain, add_special=False, parse_special=kind == "special")
        place = offset + start, offset + end, line, column
        return Alarm(kind, *place, middle, message, word, plain, ids, plain_ids, token_id)


def _line_ends(text: str, start: int, end: int) -> int:
    """Count the line ends in `text[start:end]`. A CRLF counts where its LF is."""
    pairs = text.count("\r\n", start, end + 1)
    return text.count("\n", start, end) + text.count("\r", start, end) - pairs


def _leading(pattern: re.Pattern[str], text: str) -> str:
    match = pattern.match(text)
    return match[0] if match else ""


def _glitch_ids(tok: Tokenizer, glitches: Iterable[Any]) -> list[int]:
    """Look up the glitch tokens. An absent one only warns, as a list may serve several models."""
    ids, absent = [], []
    for glitch in glitches:
        if isinstance(glitch, str | bytes):
            data = glitch if isinstance(glitch, bytes) else glitch.encode(errors="surrogatepass")
            found = {tok.token_to_id(data), tok.token_to_id(glitch)} - {None}
            ids += [token_id for token_id in found if token_id is not None]
            absent += [] if found else [glitch]
        else:
            ids.append(as_int("a glitch token's id", getattr(glitch, "id", glitch)))
            tok.id_to_token(ids[-1])  # raises if there is none
    if absent:
        warnings.warn(
            f"the vocabulary lacks {len(absent):,} of the glitch tokens, such as {absent[0]!r}. "
            "A space at the start is part of a token.",
            stacklevel=4,
        )
    return ids


class _TokenSearch:
    """Finds special and glitch tokens by encoding, and so sees what a normalizer makes too."""

    def __init__(self, tok: Tokenizer, glitches: Iterable[int]) -> None:
        self._tok = tok
        self._specials = {token_id: text for text, token_id in tok.special_tokens.items()}
        self._unknown = unknown_id(tok.spec.model)
        self._wanted = np.zeros(tok.vocab_size, bool)
        self._wanted[[*self._specials, *glitches]] = True

    def find(self, text: str) -> Iterator[Found]:
        offset = 0
        slices = (text[at : at + _PART] for at in range(0, len(text), _PART))
        parts: Iterable[Any] = [text] if len(text) <= _PART else inner(self._tok).parts(slices)
        for part in parts:
            for token_id, start, end in self._hits(part):
                if found := self._judge(text, token_id, offset + start, offset + end):
                    yield found
            offset += len(part)

    def _hits(self, part: str) -> list[tuple[int, int, int]]:
        ids = self._tok.encode_array(part, add_special=False, parse_special=True)
        if not self._wanted.take(ids).any():
            return []
        tokens = self._tok.tokenize(part, add_special=False, parse_special=True)
        found, offsets = tokens.ids, tokens.offsets
        return [(found[at], *offsets[at]) for at in np.flatnonzero(self._wanted.take(found))]

    def _judge(self, text: str, token_id: int, start: int, end: int) -> Found | None:
        spelling = self._specials.get(token_id)
        spelled = text[start:end]
        if token_id == self._unknown and spelled.strip() != spelling:
            return None
        if spelling is None:
            message = f"the glitch token {self._tok.id_to_token(token_id)}, id {token_id}"
            return Found(start, end, "glitch", message, spelled, token_id)
        if spelling in spelled:  # the token may swallow the spaces around it
            start, spelled = start + spelled.index(spelling), spelling
        message = f"spells the special token {spelling}, id {token_id}"
        return Found(start, start + len(spelled), "special", message, spelled, token_id)
