"""The padding, truncation and dropout that a file was saved with. `encode` applies none."""

from collections.abc import Mapping, Sequence
from typing import Literal

from msgspec.structs import replace

from toksmith._support import check_id
from toksmith.formats._tokenizer_json.node import Count, Id, Node, Probability, TypeId
from toksmith.spec import AddedToken, Config, Model, Padding, Roles, Truncation

_SIDES: Mapping[str, Literal["left", "right"]] = {"Left": "left", "Right": "right"}
_STRATEGIES: Mapping[str, Literal["longest_first", "only_first", "only_second"]] = {
    "LongestFirst": "longest_first",
    "OnlyFirst": "only_first",
    "OnlySecond": "only_second",
}


def read_config(file: Node, model_node: Node, model: Model, tokens: Sequence[AddedToken]) -> Config:
    pads = (token.id for token in tokens if token.special and token.text in ("[PAD]", "<pad>"))
    config = Config(
        roles=Roles(pad=next(pads, None), unk=getattr(model, "unknown", None)),
        dropout=model_node.get("dropout", Probability, 0.0) or None,
    )
    if not file.is_null("truncation"):
        config = _with_truncation(config, file.child("truncation"))
    if not file.is_null("padding"):
        config = _with_padding(config, file.child("padding"))
    return config


def _with_truncation(config: Config, node: Node) -> Config:
    truncation = Truncation(
        node.get("max_length", Count),
        node.choice("strategy", _STRATEGIES, "LongestFirst"),
        node.get("stride", Count, 0),
    )
    side = node.choice("direction", _SIDES, "Right")
    return replace(config, truncation=truncation, truncation_side=side)


def _with_padding(config: Config, node: Node) -> Config:
    is_fixed = node.holds("strategy", b"{")
    padding = Padding(
        node.child("strategy").get("Fixed", Count) if is_fixed else None,
        node.get("pad_to_multiple_of", Count, 0) or None,
        node.get("pad_type_id", TypeId, 0),
    )
    return replace(
        config,
        roles=replace(config.roles, pad=check_id(node.get("pad_id", Id, 0))),
        padding=padding,
        padding_side=node.choice("direction", _SIDES, "Right"),
    )
