"""From a rendered chat to its ids, among which only the genuine markers are control ids."""

from bisect import bisect_left
from collections.abc import Sequence
from functools import cached_property
from secrets import token_hex
from typing import cast

import numpy as np
from msgspec.structs import replace
from numpy.typing import NDArray

from toksmith._tokenizer import Tokenizer
from toksmith.chat._markers import Unsealed
from toksmith.spec import AddedToken

Span = tuple[int, int]


class Encoder:
    """Encodes as the tokenizer does with `parse_special=True`, but for the forged markers.

    Most chats have none, and the tokenizer itself encodes them. The rest go to a twin of it, which
    takes every marker for text, and finds the control tokens under secret spellings.
    """

    def __init__(self, tok: Tokenizer, controls: Sequence[AddedToken]) -> None:
        self._tok = tok
        self._controls = controls
        self._ids = {token.text: token.id for token in controls}
        self._is_control = np.zeros(tok.vocab_size, bool)
        self._is_control[list(self._ids.values())] = True
        self._always_match = not any(
            token.single_word or (token.normalized and tok.spec.normalizers) for token in controls
        )
        self._secret = token_hex(16)  # digits and lower case, which normalizers leave alone

    def is_control(self, ids: Sequence[int] | NDArray[np.uint32]) -> NDArray[np.bool_]:
        return self._is_control.take(np.asarray(ids, np.uint32))

    def encode(self, chat: Unsealed) -> list[int]:
        """If each genuine marker must give its id, the control ids alone show any forged one."""
        if self._always_match:
            ids = self._tok.encode_array(chat.text, add_special=False, parse_special=True)
            if ids[self.is_control(ids)].tolist() == [self._ids[m] for m in chat.markers.values()]:
                return cast("list[int]", ids.tolist())
        return self.tokenize(chat)[0]

    def tokenize(self, chat: Unsealed) -> tuple[list[int], list[Span]]:
        """The ids with their offsets."""
        tokens = self._tok.tokenize(chat.text, add_special=False, parse_special=True)
        starts = list(chat.markers)
        for i in np.flatnonzero(self.is_control(tokens.ids)):
            start, end = tokens.offsets[i]
            within = starts[bisect_left(starts, start) : bisect_left(starts, end)]
            if [self._ids[chat.markers[place]] for place in within] != [tokens.ids[i]]:
                return self._through_twin(chat)
        return tokens.ids, tokens.offsets

    @cached_property
    def _twin(self) -> Tokenizer:
        """A marker's secret spelling has the secret after its first character, and a new id."""
        spec, shift = self._tok.spec, self._tok.vocab_size
        guarded = [
            replace(token, special=True) if token.text in self._ids else token
            for token in spec.added_tokens
        ]
        secret = [
            replace(t, text=t.text[0] + self._secret + t.text[1:], id=shift + i, special=False)
            for i, t in enumerate(self._controls)
        ]
        return Tokenizer(replace(spec, added_tokens=(*guarded, *secret)))

    def _through_twin(self, chat: Unsealed) -> tuple[list[int], list[Span]]:
        shift, width = self._tok.vocab_size, len(self._secret)
        cuts = [start + 1 for start in chat.markers]
        while True:
            parts = map(slice, [0, *cuts], [*cuts, None])
            text = self._secret.join(chat.text[part] for part in parts)
            tokens = self._twin.tokenize(text, add_special=False)
            secrets = [cut + i * width for i, cut in enumerate(cuts)]
            found = [
                cuts[bisect_left(secrets, start)]
                for token_id, (start, _) in zip(tokens.ids, tokens.offsets, strict=True)
                if token_id >= shift
            ]
            if found == cuts:
                break
            cuts = found  # the file's own rules, such as `single_word`, make the others text

        ids = [self._controls[i - shift].id if i >= shift else i for i in tokens.ids]
        places = np.array(tokens.offsets, np.int64).reshape(-1, 2)
        places -= width * np.searchsorted(secrets, places)
        return ids, list(zip(*places.T.tolist(), strict=True))
