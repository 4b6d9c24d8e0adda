"""Readers for post-processors, which add ids around a text and trim offsets."""

from collections.abc import Iterator
from typing import TypeAlias

from toksmith.formats._limits import check_id
from toksmith.formats._tokenizer_json._node import Id, Node, Readers, damaged, unsupported
from toksmith.spec import Slot, Template, TrimOffsets

_Effect: TypeAlias = Template | TrimOffsets


def read_post_processor(file: Node) -> tuple[Template, TrimOffsets | None]:
    effects = file.steps("post_processor", _PROCESSORS)
    templates = [effect for effect in effects if isinstance(effect, Template)]
    trims = [effect for effect in effects if isinstance(effect, TrimOffsets)]
    if len(templates) > 1:
        raise unsupported("a post_processor with more than one template")
    if len(trims) > 1:
        raise unsupported("a post_processor that trims offsets more than once")
    return templates[0] if templates else Template(), trims[0] if trims else None


def _trim(node: Node) -> Iterator[_Effect]:
    if node.get("trim_offsets", bool):
        yield TrimOffsets(keep_prefix_space=node.get("add_prefix_space", bool))


def _marker(node: Node, key: str) -> int:
    _text, token_id = node.get(key, tuple[str, Id])
    return check_id(token_id)


def _bert(node: Node) -> Iterator[_Effect]:
    cls, sep = _marker(node, "cls"), _marker(node, "sep")
    single = (Slot(cls), Slot("A"), Slot(sep))
    yield Template(single, (*single, Slot("B", 1), Slot(sep, 1)))


def _roberta(node: Node) -> Iterator[_Effect]:
    cls, sep = _marker(node, "cls"), _marker(node, "sep")
    single = (Slot(cls), Slot("A"), Slot(sep))
    yield Template(single, (*single, Slot(sep), Slot("B"), Slot(sep)))
    yield from _trim(node)


def _template(node: Node) -> Iterator[_Effect]:
    special_tokens = node.child("special_tokens")
    single, pair = (
        tuple(slot for item in node.children(key) for slot in _slots(item, special_tokens))
        for key in ("single", "pair")
    )
    if [slot.content for slot in single if isinstance(slot.content, str)] != ["A"]:
        raise unsupported("a template that doesn't hold a single text exactly once")
    yield Template(single, pair)


def _slots(item: Node, special_tokens: Node) -> list[Slot]:
    """One item of a template: a text, or a named run of ids."""
    is_text = item.is_null("SpecialToken")
    fields = item.child("Sequence" if is_text else "SpecialToken")
    name, type_id = fields.get("id", str), fields.get("type_id", Id)
    if not is_text:
        return [Slot(check_id(i), type_id) for i in special_tokens.child(name).get("ids", list[Id])]
    if name not in ("A", "B"):
        raise damaged(f"a template names the text {name!r}, where there are only 'A' and 'B'")
    return [Slot("A" if name == "A" else "B", type_id)]


_PROCESSORS: Readers[_Effect] = {
    "BertProcessing": _bert,
    "ByteLevel": _trim,
    "RobertaProcessing": _roberta,
    "Sequence": lambda node: node.steps("processors", _PROCESSORS),
    "TemplateProcessing": _template,
}
