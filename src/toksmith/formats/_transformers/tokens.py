"""The added tokens and roles that sidecars give."""

from collections.abc import Iterable, Mapping

from msgspec.structs import replace

from toksmith._support import check_id
from toksmith.formats._transformers.families import Family
from toksmith.formats._transformers.settings import ROLES, Settings, Token
from toksmith.spec import AddedToken, Roles, Spec


class Tokens:
    """A Spec's added tokens, to which the sidecars' are added one by one."""

    def __init__(self, spec: Spec) -> None:
        self._pieces = {piece: i for i, piece in enumerate(spec.model.pieces) if piece is not None}
        self._by_id = {token.id: token for token in spec.added_tokens}
        self._ids = {token.text: token.id for token in spec.added_tokens}
        size = len(spec.model.pieces) - spec.model.pieces.count(None)
        self._next_id = max(size, max(self._by_id, default=-1) + 1)
        self._other_names = [t for t in spec.added_tokens if self._by_id[t.id] is not t]

    def id_of(self, text: str) -> int | None:
        return self._ids.get(text, self._pieces.get(text))

    def is_added(self, text: str) -> bool:
        return text in self._ids

    def add(self, token: Token, token_id: int | None = None) -> None:
        """Add or replace a token. With no id, one that the vocabulary lacks takes the next."""
        if not token.content:
            return
        if token_id is None:
            known = self.id_of(token.content)
            token_id = check_id(self._next_id) if known is None else known
        if former := self._by_id.get(token_id):
            self._ids.pop(former.text, None)
        normalized = not token.special if token.normalized is None else token.normalized
        flags = (token.special, normalized, token.single_word, token.lstrip, token.rstrip)
        self._by_id[token_id] = AddedToken(token.content, token_id, *flags)
        self._ids[token.content] = token_id
        self._next_id = max(self._next_id, token_id + 1)

    def add_missing(self, tokens: Iterable[Token | None]) -> None:
        """Add the tokens that are not added yet. Of two with one text, the later's flags count."""
        for token in {t.content: t for t in tokens if t and not self.is_added(t.content)}.values():
            self.add(token)

    def roles(self, named: Mapping[str, Token | None], others: Roles) -> Roles:
        """Look up the ids of the named tokens. `others` gives the roles that are not mentioned."""
        ids = {role: self.id_of(token.content) if token else None for role, token in named.items()}
        return replace(others, **ids)

    def into(self, spec: Spec) -> Spec:
        tokens = sorted([*self._other_names, *self._by_id.values()], key=lambda token: token.id)
        return replace(spec, added_tokens=tuple(tokens))


def named_roles(
    settings: Settings, family: Family, tokens: Tokens | None = None
) -> dict[str, Token | None]:
    """Take the sidecars' roles, and the family's for the rest.

    With `tokens`, a role of the family's counts only if its token is among them.
    """
    defaults = {
        role: Token(text, special=True, lstrip=role == "mask" and family.mask_strips)
        for role, text in family.roles.items()
        if tokens is None or tokens.id_of(text) is not None
    }
    named = {**defaults, **settings.roles()}
    return {role: named[role] for role in ROLES if role in named}
