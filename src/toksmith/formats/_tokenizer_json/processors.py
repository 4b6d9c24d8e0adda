"""Readers for post-processors, which add ids around a text and trim offsets.

In tokenizers, each one takes a list of parts and gives another. The first gets the one or two
texts, and a later one takes whatever parts it gets for such texts. Running them on slots in the
place of ids gives the one wrapping that does the same.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial
from typing import TypeAlias

from toksmith._support import MOST_SLOTS, check_id, check_limit
from toksmith.formats._tokenizer_json.node import Id, Node, Readers, TypeId, damaged, unsupported
from toksmith.spec import Slot, Template, TrimOffsets

_Parts: TypeAlias = list[list[Slot]]
_Wrapper: TypeAlias = Callable[[_Parts, bool], _Parts]
"""Takes the parts, and whether to add special tokens."""
_Effect: TypeAlias = _Wrapper | TrimOffsets


def read_post_processor(file: Node) -> tuple[Template, TrimOffsets | None]:
    effects = file.steps("post_processor", _PROCESSORS)
    wrappers = [effect for effect in effects if not isinstance(effect, TrimOffsets)]
    plain = Template()
    template = Template(_run(wrappers, plain.single), _run(wrappers, plain.pair))
    if _texts(template.single) != ["A"] or _texts(_run(wrappers, plain.single, False)) != ["A"]:
        raise unsupported("a template that doesn't hold a single text exactly once")

    # tokenizers' second trim would cut letters off the offsets, so several count as one.
    keeps = [effect.keep_prefix_space for effect in effects if isinstance(effect, TrimOffsets)]
    return template, TrimOffsets(all(keeps)) if keeps else None


def _run(wrappers: Sequence[_Wrapper], texts: Sequence[Slot], add: bool = True) -> tuple[Slot, ...]:
    parts = [[text] for text in texts]
    for wrap in wrappers:
        parts = wrap(parts, add)
        _check_size(sum(len(part) + 1 for part in parts))
    return tuple(slot for part in parts for slot in part)


def _check_size(slots: int) -> None:
    check_limit(slots, MOST_SLOTS, "ids in a template")


def _texts(slots: Sequence[Slot]) -> list[str]:
    return [slot.content for slot in slots if isinstance(slot.content, str)]


def _typed(part: Sequence[Slot], type_id: int) -> list[Slot]:
    return [Slot(slot.content, type_id) for slot in part]


def _trim(node: Node) -> Iterator[_Effect]:
    if node.get("trim_offsets", bool):
        yield TrimOffsets(keep_prefix_space=node.get("add_prefix_space", bool))


def _bert_or_roberta(node: Node) -> Iterator[_Effect]:
    """Read either processor. tokenizers tells them apart by their fields, not by their type."""
    cls, sep = (check_id(node.get(key, tuple[str, Id])[1]) for key in ("cls", "sep"))
    if node.is_null("trim_offsets") or node.is_null("add_prefix_space"):
        yield partial(_wrap_as_bert, cls, sep)
    else:
        yield partial(_wrap_as_roberta, cls, sep)
        yield from _trim(node)


def _wrap_as_bert(cls: int, sep: int, parts: _Parts, add: bool) -> _Parts:
    if not add:
        return parts
    return [[*p, Slot(sep, 1)] if i else [Slot(cls), *p, Slot(sep)] for i, p in enumerate(parts)]


def _wrap_as_roberta(cls: int, sep: int, parts: _Parts, add: bool) -> _Parts:
    if not add:
        return parts
    return [[Slot(sep if i else cls), *_typed(part, 0), Slot(sep)] for i, part in enumerate(parts)]


def _fill(template: Node, parts: _Parts, add: bool) -> _Parts:
    if len(parts) not in (1, 2):
        raise unsupported("a template after another, on which tokenizers itself fails,")
    texts = dict(zip("AB", parts, strict=False))
    special_tokens = template.child("special_tokens")

    @cache
    def run_of_ids(name: str) -> list[Slot]:
        return [Slot(check_id(i)) for i in special_tokens.child(name).get("ids", list[Id])]

    filled, size = [], 0
    for item in template.children("single" if len(parts) == 1 else "pair"):
        is_text = item.is_null("SpecialToken")
        fields = item.child("Sequence" if is_text else "SpecialToken")
        name = fields.get("id", str)
        if is_text and name not in texts:
            raise damaged(f"a template for {' and '.join(texts)} names the text {name!r}")
        if is_text or add:
            part = texts[name] if is_text else run_of_ids(name)
            _check_size(size := size + len(part))
            filled.append(_typed(part, fields.get("type_id", TypeId)))
    return filled


_PROCESSORS: Readers[_Effect] = {
    "BertProcessing": _bert_or_roberta,
    "ByteLevel": _trim,
    "RobertaProcessing": _bert_or_roberta,
    "Sequence": lambda node: node.steps("processors", _PROCESSORS),
    "TemplateProcessing": lambda node: [partial(_fill, node)],
}
