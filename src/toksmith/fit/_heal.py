"""Token healing, as the guidance library named it: undoing a prompt's last token."""

from bisect import bisect_left, bisect_right
from typing import NamedTuple
from weakref import WeakKeyDictionary

from toksmith._core import Specials, Tokenizer, inner
from toksmith._loading import check_tokenizer
from toksmith._support import check_text
from toksmith.spec import unknown_id


class Healed(NamedTuple):
    """A healed prompt. Feed the model `ids`, and let it choose its first token among `allowed`."""

    ids: list[int]
    prefix: str
    """The end of the prompt that `ids` leave out. Each allowed token starts with it."""
    allowed: list[int]


def heal(
    tok: Tokenizer, prompt: str, *, add_special: bool = True, parse_special: Specials = False
) -> Healed:
    """Take a prompt's last token off if a longer one starts with it, as "://" does with ":".

    The model can then choose that token again, or the longer one. If there is none, the result's
    `prefix` is empty, and every id is allowed. The model is to go on with the text, so
    `add_special` adds only the tokens that go before it. `parse_special` is as for `tok.encode`.

    >>> tok = toksmith.load("gpt2")
    >>> healed = toksmith.heal(tok, "The link is http:")
    >>> tok.decode(healed.ids), healed.prefix
    ('The link is http', ':')
    >>> [tok.decode([id]) for id in healed.allowed[:3]]
    [':', '://', '::']
    """
    check_tokenizer(tok)
    check_text("prompt", prompt)
    opening = inner(tok).wrapping[0] if add_special else []
    ids = tok.encode(prompt, add_special=False, parse_special=parse_special)
    if (vocabulary := _vocabularies.get(tok)) is None:
        vocabulary = _vocabularies[tok] = _Vocabulary(tok)

    last = vocabulary.texts.get(ids[-1], b"") if ids else b""
    prefix = last.decode(errors="surrogateescape")  # part of a character then matches nothing
    if len(ids) == 1 and prefix == f" {prompt}":  # the tokenizer put that space there
        prefix = prompt
    if prefix and prompt.endswith(prefix):
        allowed = vocabulary.starting_with(last)
        if vocabulary.texts[allowed[-1]] != last:
            return Healed(opening + ids[:-1], prefix, sorted(allowed))
    elif prompt.endswith(" ") and vocabulary.spaces_lead:  # the tokenizer dropped the space
        return Healed(opening + ids, " ", sorted(vocabulary.starting_with(b" ")))
    return Healed(opening + ids, "", list(vocabulary.ids))


class _Vocabulary:
    def __init__(self, tok: Tokenizer) -> None:
        adds = tok.token_bytes()
        special = {*tok.special_tokens.values(), unknown_id(tok.spec.model)}
        self.ids = [id for id, text in enumerate(adds) if text is not None]
        self.texts = {id: text for id, text in enumerate(adds) if text and id not in special}
        self._by_text = sorted(self.texts, key=self.texts.__getitem__)
        # CLIP, for one, marks a word's end instead.
        later = tok.encode("a a", add_special=False)[1:]
        self.spaces_lead = any(self.texts.get(id, b"").startswith(b" ") for id in later)

    def starting_with(self, prefix: bytes) -> list[int]:
        """List the ids whose bytes start with `prefix`, in the order of those bytes."""

        def start(id: int) -> bytes:
            return self.texts[id][: len(prefix)]

        ids = self._by_text
        return ids[bisect_left(ids, prefix, key=start) : bisect_right(ids, prefix, key=start)]


_vocabularies: WeakKeyDictionary[Tokenizer, _Vocabulary] = WeakKeyDictionary()
