"""Text to ids, and back."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from contextlib import suppress
from types import MappingProxyType
from typing import TYPE_CHECKING, SupportsIndex, TypeAlias

from toksmith import _kernel
from toksmith._core.interface import Inner, Specials
from toksmith._core.results import Batch, ModelInputs, Tokens
from toksmith._core.stream import Stream
from toksmith._engine import Compiled, Ids, find_image
from toksmith._support import as_int, cached_property
from toksmith.errors import ArgumentError, ArgumentTypeError, DecodeError, UnknownIdError

if TYPE_CHECKING:
    import os
    from pathlib import Path

    import numpy as np
    from numpy.typing import NDArray

    from toksmith.formats import Source
    from toksmith.spec import Spec

Text: TypeAlias = str | bytes


class Tokenizer:
    """A tokenizer. It never changes, so threads can share it, and it can be forked and pickled.

    Get one from `toksmith.load`, or make one from a `Spec`. The calls that take text share these
    arguments:

    - `add_special`: put the tokens that the model expects, such as BOS, around the text.
    - `parse_special`: the special tokens that the text may name: none, all, or a set of them.
      The spelling of any other is encoded as ordinary text.
    - `threads`: the most threads to use; by default, one for each processor. It changes no id.
    """

    def __init__(self, spec: Spec, *, name: str | None = None) -> None:
        from toksmith.spec import Spec, checked_spec

        if not isinstance(spec, Spec):
            raise ArgumentTypeError(
                f"Tokenizer takes a Spec, not {type(spec).__name__}; "
                "for a file or a name, use toksmith.load."
            )
        self._start(Compiled.from_spec(checked_spec(spec)), name)

    def _start(self, compiled: Compiled, name: str | None, source: Source | None = None) -> None:
        self._inner = Inner(compiled, source)
        self._compiled = compiled
        self._engine = compiled.engine
        self._name = name

    # Text to ids

    def encode(
        self,
        text: Text,
        *,
        add_special: bool = True,
        parse_special: Specials = False,
        threads: int | None = None,
    ) -> list[int]:
        """The ids of a text."""
        if type(parse_special) is bool:  # spares short texts a call
            return self._engine.encode(text, add_special, parse_special, threads)
        return self._engine.encode(text, add_special, self._inner.allowed(parse_special), threads)

    def encode_array(
        self,
        text: Text,
        *,
        add_special: bool = True,
        parse_special: Specials = False,
        threads: int | None = None,
    ) -> NDArray[np.uint32]:
        """The ids of a text as a NumPy array, which is quicker to make than a list."""
        allowed = self._inner.allowed(parse_special)
        return self._engine.encode_array(text, add_special, allowed, threads)

    def encode_batch(
        self,
        texts: Iterable[Text],
        threads: int | None = None,
        *,
        add_special: bool = True,
        parse_special: Specials = False,
    ) -> Batch:
        """The ids of many texts, in one array. A pyarrow array of strings is read in place."""
        allowed = self._inner.allowed(parse_special)
        return Batch(*self._engine.encode_batch(_in_place(texts), add_special, allowed, threads))

    def count(
        self,
        text: Text,
        *,
        add_special: bool = True,
        parse_special: Specials = False,
        threads: int | None = None,
    ) -> int:
        """`len(encode(text))`, without keeping the ids."""
        if type(parse_special) is bool:  # spares short texts a call
            return self._engine.count(text, add_special, parse_special, threads)
        return self._engine.count(text, add_special, self._inner.allowed(parse_special), threads)

    def count_batch(
        self,
        texts: Iterable[Text],
        threads: int | None = None,
        *,
        add_special: bool = True,
        parse_special: Specials = False,
    ) -> list[int]:
        """The count of each text."""
        allowed = self._inner.allowed(parse_special)
        return self._engine.count_batch(_in_place(texts), add_special, allowed, threads)

    def tokenize(
        self, text: Text, *, add_special: bool = True, parse_special: Specials = False
    ) -> Tokens:
        """The tokens of a text, with their pieces and their places in it."""
        allowed = self._inner.allowed(parse_special)
        return Tokens(self._engine.trace(text, add_special, allowed), self)

    def model_inputs(
        self,
        texts: Text | Iterable[Text] | Iterable[Iterable[Text]],
        pairs: Text | Iterable[Text] | Iterable[Iterable[Text]] | None = None,
        *,
        max_length: int | None = None,
        truncation: bool | str | None = None,
        truncation_side: str | None = None,
        return_overflowing_tokens: bool = False,
        stride: int | None = None,
        padding: bool | str = True,
        pad_to_multiple_of: int | None = None,
        padding_side: str | None = None,
        pad_id: int | None = None,
        is_split_into_words: bool = False,
        return_token_type_ids: bool | None = None,
        return_special_tokens_mask: bool = False,
        return_offsets_mapping: bool = False,
        return_word_ids: bool = False,
        add_special: bool = True,
        parse_special: Specials = False,
        threads: int | None = None,
    ) -> ModelInputs:
        """Padded int64 matrices of the texts, or of each text with its pair.

        The arguments and the result's keys have the names and meanings that they have in
        transformers; docs/model-inputs.md lists them.
        """
        from toksmith._core.model_inputs import Extras, build, options, sequences

        spec, allowed = self.spec, self._inner.allowed(parse_special)
        with_places = return_offsets_mapping or return_word_ids
        reader = sequences.Reader(self._engine, allowed, threads, with_places)
        return build(
            sequences.sides(reader, texts, pairs, is_split_into_words),
            spec.template,
            add_special,
            options.truncating(
                spec.config,
                truncation,
                max_length,
                truncation_side,
                return_overflowing_tokens,
                stride,
            ),
            options.padding(spec, padding, max_length, pad_to_multiple_of, padding_side, pad_id),
            Extras(
                return_token_type_ids,
                return_special_tokens_mask,
                return_offsets_mapping,
                return_word_ids,
            ),
        )

    def sample(
        self,
        text: Text,
        *,
        seed: int | None = None,
        dropout: float | None = None,
        alpha: float | None = None,
        add_special: bool = True,
        parse_special: Specials = False,
    ) -> list[int]:
        """The ids of a random segmentation of a text. The same seed gives the same ids.

        BPE takes `dropout`, the chance that a merge is skipped, which by default is the file's.
        Unigram takes `alpha`, and draws in proportion to `exp(alpha * score)`.
        """
        from toksmith._core.sampling import checked_seed, strength

        allowed = self._inner.allowed(parse_special)
        amount = strength(self._compiled, dropout, alpha)
        return _kernel.sample(self._engine, text, add_special, allowed, checked_seed(seed), amount)

    def nbest(
        self, text: Text, n: int, *, add_special: bool = True, parse_special: Specials = False
    ) -> list[tuple[list[int], float]]:
        """The ids and scores of a Unigram model's `n` best segmentations, the best first."""
        from toksmith._core.sampling import nbest

        return nbest(self._compiled, text, add_special, self._inner.allowed(parse_special), n)

    # Ids to text

    def decode(self, ids: Ids, skip_special: bool = False, errors: str = "replace") -> str:
        """The text of the ids. `errors` is as for `bytes.decode`, for partial characters."""
        if errors != "replace":
            _check_error_handler(errors)
        try:
            return self._compiled.decoder.decode(ids, skip_special, errors)
        except UnicodeDecodeError as error:
            reason = f'{error.reason}; use errors="replace", or decode_bytes'
            raise DecodeError(
                error.encoding, error.object, error.start, error.end, reason
            ) from None

    def decode_bytes(self, ids: Ids, skip_special: bool = False) -> bytes:
        """The bytes of the ids, whether or not they are UTF-8."""
        return self._compiled.decoder.decode_bytes(ids, skip_special)

    def decode_batch(
        self, rows: Iterable[Ids], skip_special: bool = False, errors: str = "replace"
    ) -> list[str]:
        """The text of each row of ids, as in a `Batch`, a list of lists or a matrix."""
        if not isinstance(rows, Iterable):
            raise ArgumentTypeError(
                f"rows must be a list of lists of ids, not {type(rows).__name__}."
            )
        texts: list[str] = []
        for row in rows:
            try:
                texts.append(self.decode(row, skip_special, errors))
            except (UnknownIdError, ArgumentTypeError) as error:
                raise type(error)(f"row {len(texts)}: {error}") from None
        return texts

    def stream(
        self, prompt_ids: Ids = (), stop: str | Iterable[str] = (), *, skip_special: bool = False
    ) -> Stream:
        """A decoder for the ids that follow `prompt_ids`, one at a time, up to a `stop` string."""
        return Stream(self, prompt_ids, stop, skip_special)

    # The vocabulary

    @property
    def vocab_size(self) -> int:
        """The largest id plus one, added tokens included: the rows that an embedding needs."""
        return self._compiled.numbers("vocabulary_size")[0]

    @property
    def special_tokens(self) -> Mapping[str, int]:
        """The control tokens and their ids: those that the file flags, and the markers of turns."""
        return MappingProxyType(self._compiled.special_tokens)

    def token_to_id(self, token: str | bytes) -> int | None:
        """The id of a piece as the vocabulary spells it ("Ġthe") or as bytes (b" the"), or None."""
        if isinstance(token, bytes):
            return self._ids_by_bytes.get(token, self._inner.added_ids.get(token))
        if not isinstance(token, str):
            raise ArgumentTypeError(f"a token must be str or bytes, not {type(token).__name__}.")
        return self._inner.added_ids.get(token.encode(errors="surrogatepass"), self._ids.get(token))

    def id_to_token(self, token_id: SupportsIndex) -> str:
        """The piece that has this id, spelled as in the vocabulary."""
        index, pieces = as_int("an id", token_id), self._inner.pieces
        if 0 <= index < len(pieces) and (piece := pieces[index]) is not None:
            return piece
        raise UnknownIdError(
            f"no token has the id {index}; the ids run from 0 to {self.vocab_size - 1}, "
            "and token_bytes() has None for any gap among them."
        )

    def token_bytes(self) -> list[bytes | None]:
        """What each id adds in the middle of a text, with None for an id that has no token."""
        return self._compiled.decoder.token_bytes()

    @cached_property
    def _ids(self) -> dict[str | None, int]:
        return {piece: i for i, piece in enumerate(self.spec.model.pieces)}

    @cached_property
    def _ids_by_bytes(self) -> dict[bytes | None, int]:
        """The fallback "<0x41>" comes first, so that "A" takes its place."""
        data = self.token_bytes()
        pieces = sorted(self._ids, key=lambda piece: not str(piece).startswith("<0x"))
        return {data[self._ids[piece]]: self._ids[piece] for piece in pieces if piece}

    def save(
        self,
        path: str | os.PathLike[str],
        format: str | None = None,
        *,
        lossy: bool = False,
        force: bool = False,
    ) -> Path:
        """Write the tokenizer in the format that `path`'s name or `format` says.

        If the format's own library would not give the same ids, that is an error without `lossy`.
        If `path` holds anything but a tokenizer, or is a folder that would lose something such as
        its chat template, that is an error without `force`.
        """
        from toksmith.formats import save_tokenizer

        return save_tokenizer(self.spec, path, format, lossy=lossy, force=force)

    # Identity

    @property
    def name(self) -> str | None:
        """What it was loaded as, for display."""
        return self._name

    @property
    def spec(self) -> Spec:
        """All of its behaviour, as plain data."""
        return self._compiled.spec

    @property
    def fingerprint(self) -> str:
        """A hash of the Spec, the same in every release. A file's name and layout don't count."""
        return self._compiled.text("fingerprint")

    def __eq__(self, other: object) -> bool:
        """A chat template, which the fingerprint leaves out, can make more tokens special."""
        if not isinstance(other, Tokenizer):
            return NotImplemented
        tables = ("fingerprint", "special_tokens")
        return all(self._compiled.text(name) == other._compiled.text(name) for name in tables)

    def __hash__(self) -> int:
        return hash(self.fingerprint)

    def __repr__(self) -> str:
        name = "" if self._name is None else f" {self._name!r}"
        model = self._compiled.text("model_name")
        sizes = f"{self.vocab_size:,} ids, {len(self.special_tokens):,} special"
        return f"<Tokenizer{name}: {model}, {sizes}, {self.fingerprint[:15]}>"

    def __copy__(self) -> Tokenizer:
        return self

    def __deepcopy__(self, memo: object) -> Tokenizer:
        """It never changes, so the copy of a stream or a counter can share it."""
        return self

    def __reduce__(self) -> tuple[Callable[..., Tokenizer], tuple[object, ...]]:
        return _unpickle, (self._inner.spec_bytes, self._name, self._compiled.cache_key)


def inner(tok: Tokenizer) -> Inner:
    """Get what toksmith's own jobs need of a tokenizer, beyond its public methods."""
    return tok._inner


def tokenizer_of(compiled: Compiled, name: str | None, source: Source | None = None) -> Tokenizer:
    """Make a tokenizer of an image that is compiled already."""
    tok = Tokenizer.__new__(Tokenizer)
    tok._start(compiled, name, source)
    return tok


def _in_place(texts: Iterable[Text]) -> Iterable[Text]:
    if type(texts).__module__ != "pyarrow.lib":
        return texts
    from toksmith._documents import as_column

    return as_column(texts)


def _unpickle(spec_bytes: bytes, name: str | None, cache_key: str) -> Tokenizer:
    """Pickles name this function. They hold the whole Spec, and the cache only saves compiling."""
    compiled = find_image(cache_key)
    if compiled is None or compiled.image.table("spec") != spec_bytes:
        from toksmith.spec import spec_from_bytes

        compiled = Compiled.from_spec(spec_from_bytes(spec_bytes))
    return tokenizer_of(compiled, name)


def _check_error_handler(errors: str) -> None:
    try:
        with suppress(UnicodeDecodeError):
            b"\xff".decode(errors=errors)  # some handlers are only for encoding
    except (LookupError, TypeError, ValueError):
        raise ArgumentError(
            f'errors must name a handler, such as "replace", "strict" or "ignore", not {errors!r}.'
        ) from None
