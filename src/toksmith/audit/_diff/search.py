"""Try texts on two tokenizers, and shrink those on which they disagree."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from functools import partial
from math import inf
from typing import get_args

from toksmith._core import Tokenizer, inner
from toksmith.audit._diff.results import Disagreement, Kind, Outcome
from toksmith.errors import ArgumentTypeError, ToksmithError

_EXAMPLES = 5
"""The most disagreements of each kind that a result shows."""
_HITS = 200
"""The most texts of one kind that are kept from one source. The shortest `_SHRUNK` are shrunk."""
_SHRUNK = 20
_PATIENCE = 200_000
"""The characters tried after the first that meets the goal, in the hope of a shorter one."""
_SHRINKING_WORK = 2_000_000
"""The characters that shrinking may try, beyond a few passes. Rounding can need a long text."""


class Search:
    def __init__(
        self, a: Tokenizer, b: Tokenizer, translation: Sequence[int | None], goal: Kind
    ) -> None:
        """Start a search. Only the kind `goal` ends it early, since moved ids show in any text."""
        self._a, self._b = a, b
        self._translation = translation
        self._goal = goal
        self._decodes = a.spec.decoders != b.spec.decoders
        self._found: defaultdict[Kind, set[str]] = defaultdict(set)
        self._patience: float = inf
        self.tried = 0
        if inner(a).wrapping != inner(b).wrapping:
            self._found["template"].add("a" if a.encode("") == b.encode("") else "")

    @property
    def is_done(self) -> bool:
        return len(self._found[self._goal]) >= _EXAMPLES or self._patience <= 0

    def among(self, texts: Iterable[str], *, parse_special: bool = False) -> None:
        judge = partial(self._judge, parse_special=parse_special)
        hits: defaultdict[Kind, list[str]] = defaultdict(list)
        for text in texts:
            if not isinstance(text, str):
                raise ArgumentTypeError(f"texts must be str, not {type(text).__name__}.")
            self.tried += 1
            self._patience -= len(text)
            if (kind := judge(text)) and len(hits[kind]) < _HITS:
                hits[kind].append(text)
            if kind == self._goal:
                self._patience = min(self._patience, _PATIENCE)
            if self._patience <= 0 or len(hits[self._goal]) == _HITS:
                break
        for kind, found in hits.items():
            for text in sorted(found, key=_simplicity)[:_SHRUNK]:
                self._found[kind].add(_shrink(text, judge, kind))

    def shortest(self) -> tuple[Disagreement, ...]:
        return tuple(
            Disagreement(kind, text, _outcome(self._a, text, kind), _outcome(self._b, text, kind))
            for kind in get_args(Kind)
            for text in sorted(self._found[kind], key=_simplicity)[:_EXAMPLES]
        )

    def _judge(self, text: str, parse_special: bool) -> Kind | None:
        a, b = self._a, self._b
        ours, theirs = _ids(a, text, False), _ids(b, text, False)
        if not self._same_tokens(ours, theirs):
            return "tokens"
        if ours != theirs:
            return "ids"
        if parse_special and not self._same_tokens(_ids(a, text, True), _ids(b, text, True)):
            return "special"
        if self._decodes and ours and a.decode(ours) != b.decode(ours):
            return "decoding"
        return None

    def _same_tokens(self, ours: list[int] | None, theirs: list[int] | None) -> bool:
        if ours is None or theirs is None:
            return ours is theirs
        return list(map(self._translation.__getitem__, ours)) == theirs


def _ids(tok: Tokenizer, text: str, parse_special: bool) -> list[int] | None:
    """Encode a text, or return None if it is refused, as by a model with no unknown token."""
    try:
        return tok.encode(text, add_special=False, parse_special=parse_special)
    except ToksmithError:
        return None


def _outcome(tok: Tokenizer, text: str, kind: Kind) -> Outcome:
    try:
        ids = tok.encode(text, add_special=kind == "template", parse_special=kind == "special")
    except ToksmithError as error:
        return Outcome((), (), "", str(error))
    return Outcome(tuple(ids), tuple(map(tok.id_to_token, ids)), tok.decode(ids))


def _simplicity(text: str) -> tuple[int, bool, int, str]:
    return len(text), not text.isprintable(), len(text.encode(errors="replace")), text


def _shrink(text: str, judge: Callable[[str], Kind | None], kind: Kind) -> str:
    """Drop ever smaller stretches, until no one character can go."""
    work = _SHRINKING_WORK + 20 * len(text)
    size = len(text) // 2
    while size and work > 0:
        start, before = 0, text
        while start < len(text) and work > 0:
            shorter = text[:start] + text[start + size :]
            work -= len(shorter)
            if judge(shorter) == kind:
                text = shorter
            else:
                start += size
        if size > 1 or text == before:
            size = min(size - 1, max(min(size, len(text)) // 2, 1))
    return text
