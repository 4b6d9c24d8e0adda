"""Decoding ids one at a time, as a model makes them."""

from __future__ import annotations

from collections.abc import Iterable
from typing import TYPE_CHECKING, Protocol, SupportsIndex

from toksmith._engine import start_of_unfinished
from toksmith._support import common_start
from toksmith.errors import ArgumentError, ArgumentTypeError, UnknownIdError

if TYPE_CHECKING:
    from toksmith._engine import Compiled, Ids


class _Tokenizer(Protocol):
    _compiled: Compiled


class Stream:
    """One text, decoded as its ids arrive. Get one from `Tokenizer.stream`.

    What `push` and `finish` return joins to what `decode` adds to the prompt's text, up to the
    first stop string. A copy, shallow or deep, or a pickled one goes on by itself.
    """

    def __init__(
        self, tok: _Tokenizer, prompt_ids: Ids, stop: str | Iterable[str], skip_special: bool
    ) -> None:
        self._stops = _stop_strings(stop)
        decoder = tok._compiled.decoder
        prompt = decoder.checked_ids(prompt_ids, skip_special)
        self._tok = tok
        self._skip_special = skip_special
        self._state = decoder.start("replace")
        settled = self._read(prompt, False)
        # The end of the prompt's text that later ids can still change, such as half a character.
        self._prompt_end = decoder.decode(prompt, False, "replace")[len(settled) :]
        self._prompt_matched = 0
        self._held = ""  # it may be the start of a stop string
        self._pushed = 0
        self._stopped_by: str | None = None
        self._finished = False

    @property
    def stopped_by(self) -> str | None:
        """The stop string that ended the text, or None so far."""
        return self._stopped_by

    def push(self, token_id: SupportsIndex) -> str:
        """Take the next id, and return the text that is now certain, which may be empty."""
        if self._finished:
            raise ArgumentError("this stream is finished; start another with Tokenizer.stream.")
        if self._stopped_by is not None:
            return ""
        try:
            text = self._read([token_id], False)
        except UnknownIdError:
            raise UnknownIdError(
                f"id {token_id} at position {self._pushed} of the stream is not in the vocabulary; "
                "decode with the tokenizer that made the ids."
            ) from None
        except ArgumentTypeError:
            raise ArgumentTypeError(
                f"push takes one id, an int, not {type(token_id).__name__}."
            ) from None
        self._pushed += 1
        return self._before_stop(self._after_prompt(text))

    def finish(self) -> str:
        """End the stream, and return the text that was still held back."""
        is_over = self._finished or self._stopped_by is not None
        self._finished = True
        return "" if is_over else self._before_stop(self._after_prompt(self._read([], True)))

    def __copy__(self) -> Stream:
        from copy import deepcopy

        return deepcopy(self)

    def _read(self, ids: Ids, final: bool) -> str:
        return self._tok._compiled.decoder.read(self._state, self._skip_special, ids, final)

    def _after_prompt(self, text: str) -> str:
        """Leave out the end of the prompt's text, as far as it comes out unchanged."""
        if not self._prompt_end:
            return text
        expected = self._prompt_end[self._prompt_matched : self._prompt_matched + len(text)]
        same = len(common_start([expected, text]))
        self._prompt_matched += same
        if same < len(text):
            self._prompt_end = ""
        return text[same:]

    def _before_stop(self, text: str) -> str:
        if not self._stops:
            return text
        text = self._held + text
        # The one that ends first wins, so that it doesn't matter where the tokens are cut.
        found = [(at + len(stop), at, stop) for stop in self._stops if (at := text.find(stop)) >= 0]
        if found:
            _, cut, self._stopped_by = min(found)
        elif self._finished:
            cut = len(text)
        else:
            cut = min(start_of_unfinished(stop, text) for stop in self._stops)
        self._held = text[cut:]
        return text[:cut]


def _stop_strings(stop: str | Iterable[str]) -> list[str]:
    is_many = isinstance(stop, Iterable) and not isinstance(stop, str | bytes)
    checked = []
    for item in stop if is_many else [stop]:
        if not isinstance(item, str):
            raise ArgumentTypeError(
                f"stop takes a str or a list of them, not {type(item).__name__}; "
                "to stop at an id, compare it before you push it."
            )
        if not item:
            raise ArgumentError("a stop string can't be empty; leave it out of stop.")
        checked.append(item)
    return checked
