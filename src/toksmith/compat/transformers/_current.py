"""A tokenizer that changes in place, as transformers' do, made of ones that never change."""

from pathlib import Path
from tempfile import TemporaryDirectory

import tokenizers
from msgspec.structs import replace

from toksmith import formats
from toksmith._core import Tokenizer, inner, tokenizer_of
from toksmith._engine import Compiled, find_or_compile, image_key
from toksmith._support import cached_property
from toksmith.spec import Spec, piece_ids


class Current:
    """A change is compiled at the next use of `tokenizer`, which no lookup of a token needs.

    So a loop that adds tokens and looks them up compiles once.
    """

    def __init__(self, tokenizer: Tokenizer) -> None:
        self._compiled: Tokenizer | None = tokenizer
        self._as_flagged: tuple[Tokenizer, Tokenizer] | None = None
        self._lent: tuple[tokenizers.Tokenizer, list[object]] | None = None
        self._take(tokenizer.spec)

    @property
    def tokenizer(self) -> Tokenizer:
        spec = self.spec
        if self._compiled is None:
            self._compiled = Tokenizer(spec)
        return self._compiled

    @property
    def as_flagged(self) -> Tokenizer:
        """The tokenizer as transformers sees it, where only a flag makes a token special."""
        tok = self.tokenizer
        if self._as_flagged is None or self._as_flagged[0] is not tok:
            self._as_flagged = tok, _without_turn_markers(tok)
        return self._as_flagged[1]

    @property
    def spec(self) -> Spec:
        if self._lent and (steps := _steps(self._lent[0])) != self._lent[1]:
            changed = formats.read(self._lent[0].to_str().encode(), name="backend_tokenizer")
            self._take(replace(changed, config=self._spec.config))
            self._compiled, self._lent = None, (self._lent[0], steps)
            vars(self).pop("piece_ids", None)
        return self._spec

    @spec.setter
    def spec(self, spec: Spec) -> None:
        """Take another Spec, whose model must be the same."""
        if spec != self.spec:
            self._take(spec)
            self._compiled = self._lent = None

    def _take(self, spec: Spec) -> None:
        self._spec = spec
        self.added_ids = {token.text: token.id for token in spec.added_tokens}
        self._added_texts = {token.id: token.text for token in reversed(spec.added_tokens)}
        self.size = max(len(spec.model.pieces), max(self._added_texts, default=-1) + 1)
        """The largest id plus one, which is more than the number of tokens if there are gaps."""

    @cached_property
    def piece_ids(self) -> dict[str, int]:
        return piece_ids(self._spec.model)

    def id_of(self, token: str) -> int | None:
        return self.added_ids[token] if token in self.added_ids else self.piece_ids.get(token)

    def token_of(self, token_id: int) -> str | None:
        pieces = self._spec.model.pieces
        piece = pieces[token_id] if 0 <= token_id < len(pieces) else None
        return self._added_texts.get(token_id, piece)

    def lend(self) -> tokenizers.Tokenizer:
        """The nearest `tokenizers.Tokenizer`. Steps that are set on it are taken over."""
        if self._lent is None:
            with TemporaryDirectory() as folder:
                file = self.as_flagged.save(Path(folder, "tokenizer.json"), lossy=True)
                backend = tokenizers.Tokenizer.from_file(str(file))
            self._lent = backend, _steps(backend)
        return self._lent[0]

    def __reduce__(self) -> tuple[object, ...]:
        """Pickle only the tokenizer, so that use doesn't change the hash of a cached `map`."""
        return Current, (self.tokenizer,)


def _without_turn_markers(tok: Tokenizer) -> Tokenizer:
    """Give the tokenizer an empty chat template, in which no token marks a turn."""
    if not inner(tok).turn_markers:
        return tok
    key = image_key([inner(tok).spec_bytes], "without markers of turns")
    config = replace(tok.spec.config, chat_templates=(("default", ""),))
    compiled = find_or_compile(
        key, lambda: Compiled.from_spec(replace(tok.spec, config=config), key)
    )
    return tokenizer_of(compiled, tok.name)


def _steps(backend: tokenizers.Tokenizer) -> list[object]:
    steps = (backend.normalizer, backend.pre_tokenizer, backend.post_processor, backend.decoder)
    return [None if step is None else step.__getstate__() for step in steps]
