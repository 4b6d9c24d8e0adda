"""Setting some of a corpus aside as it is read, to measure a vocabulary on text it never saw."""

import math
from typing import Any, AnyStr, cast

from toksmith.training._counting.counter import Documents
from toksmith.training._counting.sources import Source

_SHARE = 1 / 20
_SLOWING = 200
"""Past 16 million characters, what is held grows only as this times the root of what was read."""
_LONG, _LEAST, _PASSAGE = 100_000, 2_000, 1_000


class HeldOut:
    """Takes whole documents, and evenly spaced passages of any that is long or stands alone."""

    def __init__(self) -> None:
        self.texts: list[str | bytes] = []
        self._read = self._held = 0

    def rest_of(self, sources: list[Source]) -> list[Source]:
        """The sources, less what goes to `texts` as they are read."""
        return [Source(self._documents(documents), weight) for documents, weight in sources]

    def _documents(self, documents: Documents) -> Documents:
        for document in documents:
            text = cast("Any", document)
            yield self._rest(text) if isinstance(document, str | bytes) else map(self._rest, text)

    def _rest(self, text: AnyStr) -> AnyStr:
        self._read += len(text)
        due = int(min(_SHARE * self._read, _SLOWING * math.sqrt(self._read))) - self._held
        if len(text) <= due:
            self._hold(text)
            return text[:0]
        if due <= 0 or len(text) < max(_LEAST, min(_LONG, self._read // 2)):
            return text
        passages = 1 + due // _PASSAGE
        kept: list[AnyStr] = []
        end = 0
        for i in range(passages):
            at = (len(text) - due) * (2 * i + 1) // (2 * passages) + due * i // passages
            start = max(end, _cut(text, at))
            kept.append(text[end:start])
            end = max(start, _cut(text, at + due // passages))
            self._hold(text[start:end])
        return text[:0].join(kept) + text[end:]

    def _hold(self, text: str | bytes) -> None:
        if text:
            self.texts.append(text)
            self._held += len(text)


def _cut(text: AnyStr, at: int) -> int:
    """A place at or just after `at`: before a space if one is near, and never in a character."""
    space = " " if isinstance(text, str) else b" "
    if (found := text.find(space, at, at + 100)) >= 0:
        return found
    while isinstance(text, bytes) and at < len(text) and text[at] & 0xC0 == 0x80:
        at += 1
    return at
