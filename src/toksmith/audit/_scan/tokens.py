"""Text that would become a special token, or does become a glitch token."""

from collections.abc import Iterable, Iterator
from typing import Any

import numpy as np

from toksmith._core import Tokenizer, inner
from toksmith.audit._scan.found import Found
from toksmith.spec import unknown_id

_PART = 1 << 14
"""Only a part that has such a token needs its offsets, which are slow beside its ids."""


class TokenSearch:
    """It asks the tokenizer, so it finds whatever a normalizer turns into a spelling too."""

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
        hits = np.flatnonzero(self._wanted.take(ids)).tolist()
        if not hits:
            return []
        offsets = self._tok.tokenize(part, add_special=False, parse_special=True).offsets
        return [(int(ids[at]), *offsets[at]) for at in hits]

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
