"""Hugging Face's tokenizer.json, read as tokenizers 0.23 reads it, or for version 2.0 as 1.0 does.

Each kind of step has a table from the file's "type" to a small reader. To support another step,
add its reader to the table; a type that is in no table is refused by name.
"""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import Literal, cast

import msgspec
from msgspec.structs import replace

from toksmith import _kernel, spec
from toksmith._support import MAX_ID, check_id
from toksmith.errors import FormatError, UnsupportedError
from toksmith.formats._tokenizer_json.models import Bulk, ids_of, read_model
from toksmith.formats._tokenizer_json.node import Count, Id, Node, Probability, TypeId
from toksmith.formats._tokenizer_json.processors import read_post_processor
from toksmith.formats._tokenizer_json.steps import NORMALIZERS, PRE_TOKENIZERS, read_decoders
from toksmith.formats._wrong_files import explain_json
from toksmith.spec import AddedToken, Config, Model, Spec


def read(data: bytes) -> Spec:
    file, bulk = _take_apart(data)
    if not file.holds("model", b"{"):
        raise explain_json(file.keys())
    if (version := file.get("version", str, "1.0")) not in ("1.0", "2.0"):
        raise UnsupportedError(
            f"version {version!r} of tokenizer.json is not supported, only 1.0 and 2.0."
        )
    is_second = version == "2.0"

    normalizers = file.steps("normalizer", NORMALIZERS)
    splitters = file.steps("pre_tokenizer", PRE_TOKENIZERS)
    if is_second:
        from toksmith.formats._tokenizer_json import version_2

        normalizers, splitters = version_2.steps(file, normalizers, splitters)
    model_node = file.child("model")
    model = read_model(model_node, bulk, splitters, rounds_scores=not is_second)
    added_tokens = _added_tokens(file, model)
    if isinstance(model, spec.MergeBPE):
        from toksmith.formats._evidence import check_merges

        check_merges(model, {token.text for token in added_tokens})
    template, trim_offsets = (
        (version_2.template(file), None) if is_second else read_post_processor(file)
    )
    whole = Spec(
        added_tokens=added_tokens,
        normalizers=normalizers,
        splitters=splitters,
        model=model,
        template=template,
        trim_offsets=trim_offsets,
        decoders=read_decoders(file),
        config=_config(file, model_node, model, added_tokens),
    )
    return version_2.finish(file, whole) if is_second else whole


def _take_apart(data: bytes) -> tuple[Node, Bulk | None]:
    """Let the kernel read the bulk of a file that is plainly right, and leave the rest as JSON."""
    with suppress(FormatError):  # the whole file shows where the fault is
        if found := _kernel.read_vocabulary(data, MAX_ID):
            rest, pieces, scores, merges = found
            file = Node(rest)
            if not scores or file.get("version", str, "1.0") == "1.0":  # it rounds them so
                packed = spec.PackedPieces(pieces)
                bulk = packed, spec.PackedScores(scores), spec.PackedMerges(packed, merges)
                return file, cast("Bulk", bulk)
    return Node(data), None


class _Entry(msgspec.Struct):
    content: str
    special: bool
    normalized: bool
    single_word: bool
    lstrip: bool
    rstrip: bool


def _added_tokens(file: Node, model: Model) -> tuple[AddedToken, ...]:
    """Read the added tokens, in order of id, with the ids that tokenizers gives them.

    tokenizers ignores the ids in the file. A token that is one of the model's pieces has that
    piece's id, and the others count up from the number of pieces, even where the model's ids
    have gaps. An empty token is dropped. A repeated one has its last entry's options, but is
    special if any entry says so.
    """
    entries = [entry for entry in file.get("added_tokens", list[_Entry], []) if entry.content]
    texts = {entry.content for entry in entries}
    special = {entry.content for entry in entries if entry.special}
    ids = ids_of(model.pieces, texts)
    next_id = len(model.pieces) - (model.pieces.count(None) if len(ids) < len(texts) else 0)

    tokens = {}
    for entry in entries:
        if entry.content not in ids:
            ids[entry.content] = check_id(next_id)
            next_id += 1
        token_id = ids[entry.content]
        flags = (entry.normalized, entry.single_word, entry.lstrip, entry.rstrip)
        tokens[token_id] = AddedToken(entry.content, token_id, entry.content in special, *flags)
    return tuple(tokens[token_id] for token_id in sorted(tokens))


_SIDES: Mapping[str, Literal["left", "right"]] = {"Left": "left", "Right": "right"}
_STRATEGIES: Mapping[str, Literal["longest_first", "only_first", "only_second"]] = {
    "LongestFirst": "longest_first",
    "OnlyFirst": "only_first",
    "OnlySecond": "only_second",
}


def _config(file: Node, model_node: Node, model: Model, tokens: Sequence[AddedToken]) -> Config:
    """Read the padding, truncation and dropout that the file was saved with."""
    pads = (token.id for token in tokens if token.special and token.text in ("[PAD]", "<pad>"))
    config = Config(
        roles=spec.Roles(pad=next(pads, None), unk=spec.unknown_id(model)),
        dropout=model_node.get("dropout", Probability, 0.0) or None,
    )
    if not file.is_null("truncation"):
        node = file.child("truncation")
        truncation = spec.Truncation(
            node.get("max_length", Count),
            node.choice("strategy", _STRATEGIES, "LongestFirst"),
            node.get("stride", Count, 0),
        )
        side = node.choice("direction", _SIDES, "Right")
        config = replace(config, truncation=truncation, truncation_side=side)
    if not file.is_null("padding"):
        node = file.child("padding")
        padding = spec.Padding(
            node.child("strategy").get("Fixed", Count) if node.holds("strategy", b"{") else None,
            node.get("pad_to_multiple_of", Count, 0) or None,
            node.get("pad_type_id", TypeId, 0),
        )
        roles = replace(config.roles, pad=check_id(node.get("pad_id", Id, 0)))
        side = node.choice("direction", _SIDES, "Right")
        config = replace(config, roles=roles, padding=padding, padding_side=side)
    return config
