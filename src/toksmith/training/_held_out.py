"""Setting some of a corpus aside as it is read, to measure a vocabulary on text it never saw."""

import math
from typing import Any, AnyStr, cast

from toksmith.training._counting import Documents

_SHARE = 1 / 20
_SLOWING = 200
"""Past 16 million characters, what is held grows only as this times the root of what was read."""
_LONG, _LEAST = 100_000, 2_000


class HeldOut:
    """Takes whole documents, and a passage from any that is long or is most of the corpus."""

    def __init__(self) -> None:
        self.texts: list[str | bytes] = []
        self._read = self._held = 0

    def rest_of(self, documents: Documents) -> Documents:
        """The documents, less what goes to `texts`."""
        for document in documents:
            text = cast("Any", document)
            yield self._rest(text) if isinstance(document, str | bytes) else map(self._rest, text)

    def _rest(self, text: AnyStr) -> AnyStr:
        self._read += len(text)
        due = int(min(_SHARE * self._read, _SLOWING * math.sqrt(self._read))) - self._held
        if len(text) <= due:
            start, end = 0, len(text)
        elif len(text) >= max(_LEAST, min(_LONG, self._read // 2)) and due > 0:
            middle = (len(text) - due) // 2
            start, end = _cut(text, middle), _cut(text, middle + due)
        else:
            return text
        if start < end:
            self.texts.append(text[start:end])
            self._held += end - start
        return text[:start] + text[end:]


def _cut(text: AnyStr, at: int) -> int:
    """A place at or just after `at`: before a space if one is near, and never in a character."""
    space = " " if isinstance(text, str) else b" "
    if (found := text.find(space, at, at + 100)) >= 0:
        return found
    while isinstance(text, bytes) and at < len(text) and text[at] & 0xC0 == 0x80:
        at += 1
    return at
