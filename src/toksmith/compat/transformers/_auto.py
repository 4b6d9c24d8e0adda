"""The methods that transformers' base class leaves to a back end."""

import json
import os
from collections.abc import Iterable, Mapping
from copy import deepcopy
from functools import lru_cache
from itertools import chain
from pathlib import Path
from typing import Any, Self

import tokenizers
import transformers
from msgspec.structs import astuple, replace
from transformers import AddedToken, BatchEncoding, PreTrainedTokenizerBase
from transformers.utils import chat_template_utils

from toksmith._core import Tokenizer, inner
from toksmith._engine import DecoderChain
from toksmith._support import as_int, at_least
from toksmith.compat.transformers import _edits, _pretrained
from toksmith.compat.transformers._current import Current
from toksmith.compat.transformers._encoding import Encodings
from toksmith.compat.transformers._request import Request, read_sides
from toksmith.errors import ArgumentError, ArgumentTypeError, LossyError, UnknownIdError
from toksmith.formats import check_pretrained, remove_other_templates
from toksmith.spec import MergeBPE, RankBPE, ScoreBPE

_KEYS = {
    "return_token_type_ids": "token_type_ids",
    "return_attention_mask": "attention_mask",
    "return_special_tokens_mask": "special_tokens_mask",
    "return_offsets_mapping": "offset_mapping",
    "return_length": "length",
    "return_overflowing_tokens": "overflow_to_sample_mapping",
}
_PADDING = ("padding", "max_length", "pad_to_multiple_of", "padding_side")
_LONGEST_ROW = 2**32 - 1


class AutoTokenizer(PreTrainedTokenizerBase):  # type: ignore[misc]
    """A transformers tokenizer on toksmith's engine. As there, text can spell special tokens.

    Get one from `from_pretrained`, or wrap a `toksmith.Tokenizer`. The other arguments are
    transformers', but for `lossy`, which lets `save_pretrained` write an inexact tokenizer.json.
    """

    is_fast = True
    register = staticmethod(transformers.AutoTokenizer.register)

    def __init__(self, tokenizer: Tokenizer, *, lossy: bool = False, **kwargs: Any) -> None:
        if not isinstance(tokenizer, Tokenizer):
            raise ArgumentTypeError(
                f"AutoTokenizer takes a toksmith.Tokenizer, not {type(tokenizer).__name__}; "
                "for a name or a folder, use AutoTokenizer.from_pretrained."
            )
        self._current = Current(tokenizer)
        self._lossy = lossy
        prefix_space = kwargs.pop("add_prefix_space", None)
        ends = {key: kwargs.pop(key) for key in ("add_bos_token", "add_eos_token") if key in kwargs}
        super().__init__(**_pretrained.settings_for(tokenizer, kwargs))

        if prefix_space is not None:
            self.add_prefix_space = prefix_space
        named = [*self._special_tokens_map.values(), *self._extra_special_tokens]
        roles = [i for i in astuple(tokenizer.spec.config.roles) if i is not None]
        own = {*self.get_added_vocab(), *map(self._current.token_of, roles)}
        self.add_tokens([token for token in named if token and str(token) not in own], True)
        for key, value in ends.items():
            setattr(self, key, value)

    @classmethod
    def from_pretrained(
        cls,
        pretrained_model_name_or_path: str | os.PathLike[str],
        *,
        revision: str | None = None,
        subfolder: str | None = None,
        gguf_file: str | None = None,
        **kwargs: Any,
    ) -> Self:
        """Load whatever `toksmith.load` can. No code from the hub is ever run."""
        name = pretrained_model_name_or_path
        inside = "/".join(filter(None, [subfolder, gguf_file]))
        kept = {key: value for key, value in kwargs.items() if key not in _pretrained.FOR_LOADING}
        return cls(_pretrained.find(name, revision, inside, kwargs), name_or_path=str(name), **kept)

    # The engine

    @property
    def toksmith(self) -> Tokenizer:
        """The tokenizer as it now is. A change to this object puts a new one in its place."""
        return self._current.tokenizer

    @property
    def backend_tokenizer(self) -> tokenizers.Tokenizer:
        """A copy for code that needs a `tokenizers.Tokenizer`. Steps that are set on it count."""
        return self._current.lend()

    _tokenizer = backend_tokenizer

    @property
    def decoder(self) -> Any:
        return self.backend_tokenizer.decoder

    def __copy__(self) -> Self:
        """Make a copy that changes by itself. It shares the engine, which never changes."""
        return deepcopy(self)

    def __setstate__(self, state: dict[str, Any]) -> None:
        self.__dict__.update(state)
        if isinstance(state["_current"], Tokenizer):  # as some stored pickles have it
            self._current = Current(state["_current"])

    # Text to ids

    def _encode_plus(
        self,
        text: Any,
        text_pair: Any = None,
        *,
        add_special_tokens: bool = True,
        padding_strategy: str = "do_not_pad",
        truncation_strategy: str = "do_not_truncate",
        max_length: int | None = None,
        is_split_into_words: bool = False,
        return_tensors: str | None = None,
        split_special_tokens: bool | None = None,
        **kwargs: Any,
    ) -> BatchEncoding:
        sides, is_batch = read_sides(text, text_pair, is_split_into_words)
        truncates = truncation_strategy != "do_not_truncate"
        pads = padding_strategy != "do_not_pad"
        overflows = bool(kwargs.get("return_overflowing_tokens"))
        if max_length is not None:
            if padding_strategy != "max_length":  # people write sys.maxsize for no limit
                max_length = min(as_int("max_length", max_length), _LONGEST_ROW)
            max_length = at_least(1, "max_length", max_length)
        if split_special_tokens is None:
            split_special_tokens = self.split_special_tokens
        options = {
            "add_special": bool(add_special_tokens),
            "parse_special": not split_special_tokens,
            "is_split_into_words": is_split_into_words,
            "max_length": max_length,
            "truncation": truncates and truncation_strategy,
            "truncation_side": self.truncation_side,
            "return_overflowing_tokens": overflows and truncates,
            "stride": kwargs.get("stride"),
            "padding": pads and padding_strategy,
            "padding_side": kwargs.get("padding_side") or self.padding_side,
            "pad_to_multiple_of": kwargs.get("pad_to_multiple_of") or None,
            "pad_id": self.pad_token_id if pads else 0,
        }
        is_one_row = not (is_batch or return_tensors or overflows)
        if kwargs.get("sanitize_control_tokens"):
            rows = self._marked_ids(sides[0], options)
            return self.pad(
                {"input_ids": rows[0] if is_one_row else rows},
                **{key: options[key] for key in _PADDING},
                return_attention_mask=kwargs.get("return_attention_mask"),
                return_tensors=return_tensors,
            )

        keys = ["input_ids"]
        for argument, key in _KEYS.items():
            if key in self.model_input_names if kwargs.get(argument) is None else kwargs[argument]:
                keys.append(key)
        request = Request(self._current.as_flagged, sides, options)
        data = request.answer(keys, as_arrays=return_tensors is not None)
        rows = data["input_ids"]
        if max_length is None:
            longest = max(rows if isinstance(rows, list) else rows[:1], key=len, default=())
            self._eventual_warn_about_too_long_sequence(longest, None, kwargs.get("verbose", True))
        if is_one_row:
            data = {key: value if key == "length" else value[0] for key, value in data.items()}
        encodings = Encodings(request, len(rows))
        return BatchEncoding(data, encodings, return_tensors, n_sequences=len(sides))

    def _marked_ids(self, chats: list[str], options: dict[str, Any]) -> list[list[int]]:
        """Encode rendered chats, where the base class marked the control tokens that are text."""
        if options["add_special"]:
            raise ArgumentError("sanitize_control_tokens is only for apply_chat_template.")
        rows = [chat_template_utils.encode_marked_chat(self, chat) for chat in chats]
        if options["truncation"]:
            most, left = options["max_length"], self.truncation_side == "left"
            rows = [ids[-most:] if left else ids[:most] for ids in rows]
        return rows

    def _encode_without_added_tokens(self, text: str) -> list[int]:
        tok = _edits.without_plain_added_tokens(self._current.as_flagged)
        return tok.encode(text, add_special=False)

    def tokenize(
        self, text: str, pair: str | None = None, add_special_tokens: bool = False, **kwargs: Any
    ) -> list[str]:
        rows = self._encode_plus(text, pair, add_special_tokens=add_special_tokens, **kwargs)
        ids = rows["input_ids"]
        first = ids[0] if len(ids) and not isinstance(ids[0], int) else ids
        return list(self.convert_ids_to_tokens(first))

    def num_special_tokens_to_add(self, pair: bool = False) -> int:
        template = self._current.spec.template
        return sum(isinstance(s.content, int) for s in (template.pair if pair else template.single))

    # Ids to text

    def _decode(
        self,
        token_ids: Any,
        skip_special_tokens: bool = False,
        clean_up_tokenization_spaces: bool | None = None,
        **kwargs: Any,
    ) -> str:
        ids = token_ids["input_ids"] if isinstance(token_ids, dict) else token_ids
        ids = [ids] if isinstance(ids, int) else ids
        try:
            text = self._current.as_flagged.decode(ids, skip_special_tokens)
        except UnknownIdError:  # many models have more rows than tokens, and can sample those
            kept = [i for i in ids if i < 0 or self._current.token_of(i) is not None]
            text = self._current.as_flagged.decode(kept, skip_special_tokens)
        if clean_up_tokenization_spaces is None:
            clean_up_tokenization_spaces = self.clean_up_tokenization_spaces
        if clean_up_tokenization_spaces and (
            not isinstance(self._current.spec.model, MergeBPE | RankBPE | ScoreBPE)
            or self.clean_up_tokenization_spaces_for_bpe_even_though_it_will_corrupt_output
        ):
            text = self.clean_up_tokenization(text)
        return text

    def convert_tokens_to_string(self, tokens: list[str]) -> str:
        """Runs the decoders on any strings: pipelines pass whole words as well as tokens."""
        return _chain(self.toksmith).start("replace")(list(map(_checked, tokens)), True)

    # The vocabulary

    def __len__(self) -> int:
        return self._current.size

    @property
    def vocab_size(self) -> int:
        """The number of the model's own pieces. `len` counts the added tokens too."""
        return len(self._current.piece_ids)

    @property
    def max_token_id(self) -> int:
        """The largest id, for vLLM."""
        return len(self) - 1

    @property
    def max_chars_per_token(self) -> int:
        """The length of the longest token, for vLLM."""
        return _longest_token(self.toksmith)

    def get_vocab(self) -> dict[str, int]:
        return self._current.piece_ids | self._current.added_ids

    def get_added_vocab(self) -> dict[str, int]:
        return dict(self._current.added_ids)

    vocab = property(get_vocab)
    added_tokens_encoder = property(get_added_vocab)

    @property
    def added_tokens_decoder(self) -> dict[int, AddedToken]:
        return {
            token.id: AddedToken(
                token.text, **{flag: getattr(token, flag) for flag in _edits.FLAGS}
            )
            for token in self._current.spec.added_tokens
        }

    def _convert_token_to_id_with_added_voc(self, token: str | bytes) -> int | None:
        if isinstance(token, str):
            found = self._current.id_of(token)
        else:
            found = self.toksmith.token_to_id(token)
        if found is None and self.unk_token is not None:
            return self._current.id_of(self.unk_token)
        return found

    def _convert_id_to_token(self, index: int) -> str | None:
        return self._current.token_of(int(index))

    def convert_ids_to_tokens(self, ids: Any, skip_special_tokens: bool = False) -> Any:
        if isinstance(ids, int):
            return self._current.token_of(ids)
        skipped = set(self.all_special_ids if skip_special_tokens else ())
        return [self._current.token_of(i) for i in map(int, ids) if i not in skipped]

    # Changes

    def _add_tokens(self, new_tokens: list[str | AddedToken], special_tokens: bool = False) -> int:
        before = self._current.spec.added_tokens
        self._current.spec = spec = _edits.with_tokens(self._current, new_tokens, special_tokens)
        return len(set(spec.added_tokens) - set(before))

    @property
    def add_prefix_space(self) -> bool:
        return _edits.has_prefix_space(self.toksmith)

    @add_prefix_space.setter
    def add_prefix_space(self, wanted: bool) -> None:
        self._current.spec = _edits.with_prefix_space(self.toksmith, wanted)

    @property
    def add_bos_token(self) -> bool:
        return bool(self._current.spec.template.single[0].content == self.bos_token_id)

    @add_bos_token.setter
    def add_bos_token(self, wanted: bool) -> None:
        self._set_ends(wanted, self.add_eos_token)

    @property
    def add_eos_token(self) -> bool:
        return bool(self._current.spec.template.single[-1].content == self.eos_token_id)

    @add_eos_token.setter
    def add_eos_token(self, wanted: bool) -> None:
        self._set_ends(self.add_bos_token, wanted)

    def _set_ends(self, add_bos: bool, add_eos: bool) -> None:
        bos, eos = self.bos_token_id if add_bos else None, self.eos_token_id if add_eos else None
        if (bos is not None, eos is not None) != (self.add_bos_token, self.add_eos_token):
            self._current.spec = _edits.with_ends(self._current.spec, bos, eos)

    def train_new_from_iterator(
        self,
        text_iterator: Iterable[str | Iterable[str]],
        vocab_size: int,
        length: int | None = None,
        new_special_tokens: Iterable[str | AddedToken] | None = None,
        special_tokens_map: Mapping[str, str] | None = None,
        *,
        min_frequency: int = 1,
        show_progress: bool = False,
    ) -> Self:
        """A tokenizer with these steps and added tokens, and pieces learned from texts."""
        from toksmith.training import train

        names, new = special_tokens_map or {}, list(map(str, new_special_tokens or ()))
        trained = train(
            chain.from_iterable([one] if isinstance(one, str) else one for one in text_iterator),
            vocab_size=vocab_size,
            like=Tokenizer(_edits.renamed(self._current.spec, names)) if names else self.toksmith,
            special_tokens=new,
            min_frequency=max(min_frequency, 1),
            progress=show_progress,
        )
        keys = [*self.init_kwargs.keys() - self.SPECIAL_TOKENS_ATTRIBUTES]
        settings = {key: getattr(self, key, self.init_kwargs[key]) for key in sorted(keys)}
        settings |= {role: names.get(text, text) for role, text in self.special_tokens_map.items()}
        extra = [names.get(text, text) for text in self.extra_special_tokens]
        return type(self)(
            trained, lossy=self._lossy, **settings | {"extra_special_tokens": extra + new}
        )

    # Saving

    def save_pretrained(
        self,
        save_directory: str | os.PathLike[str],
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
        push_to_hub: bool = False,
        *,
        force: bool = False,
        **kwargs: Any,
    ) -> tuple[str, ...]:
        """Write a folder that transformers loads too.

        If it holds another tokenizer, whose chat template or roles would be lost, that is an error
        without `force`.
        """
        folder, prefix = Path(save_directory), f"{filename_prefix}-" if filename_prefix else ""
        spec = replace(self._current.spec, config=_pretrained.config_of(self))
        check_pretrained(folder, prefix, spec, force=force)
        # This file comes first, so that a LossyError leaves the folder as it was.
        self.save_vocabulary(save_directory, filename_prefix, force=force)
        if force and not prefix:
            remove_other_templates(folder, spec)
        arguments = (save_directory, legacy_format, filename_prefix, push_to_hub)
        return tuple(super().save_pretrained(*arguments, **kwargs))

    def save_vocabulary(
        self,
        save_directory: str | os.PathLike[str],
        filename_prefix: str | None = None,
        *,
        force: bool = False,
    ) -> tuple[str]:
        name = "-".join(filter(None, [filename_prefix, "tokenizer.json"]))
        path, tok = Path(save_directory, name), self._current.as_flagged
        try:
            return (str(tok.save(path, "tokenizer.json", lossy=self._lossy, force=force)),)
        except LossyError as error:
            raise LossyError(f"{error} Here lossy is an argument of from_pretrained.") from None

    def _save_pretrained(
        self,
        save_directory: str,
        file_names: tuple[str, ...],
        legacy_format: bool | None = None,
        filename_prefix: str | None = None,
    ) -> tuple[str, ...]:
        # The base class has named this class, which transformers can't load.
        path = Path(file_names[0])
        config = json.loads(path.read_bytes()) | {"tokenizer_class": "PreTrainedTokenizerFast"}
        path.write_bytes(json.dumps(config, indent=2, ensure_ascii=False).encode() + b"\n")
        vocabulary = path.with_name(path.name.removesuffix("_config.json") + ".json")
        vocabulary.touch()  # push_to_hub uploads only what changed after the base class began
        return (*file_names, str(vocabulary))


@lru_cache(maxsize=4)
def _chain(tok: Tokenizer) -> DecoderChain:
    return DecoderChain(tok.spec)


@lru_cache(maxsize=4)
def _longest_token(tok: Tokenizer) -> int:
    return max(map(len, filter(None, inner(tok).pieces)))


def _checked(token: object) -> str:
    if not isinstance(token, str):
        raise ArgumentTypeError(f"a token must be a str, not {type(token).__name__}.")
    return token
