"""What version 2.0 of tokenizer.json, which tokenizers 1.0 writes, spells in its own way.

It takes version 1.0's ByteLevel and Metaspace steps apart. They are put together again here, so
that a converted file has the steps of its source.
"""

from collections.abc import Iterator, Mapping
from typing import Literal

from msgspec.structs import replace

from toksmith import spec
from toksmith._support import MOST_SLOTS, check_id, check_limit
from toksmith.formats._byte_level import GPT2, GPT2_SPLIT
from toksmith.formats._tokenizer_json.node import (
    ANY_LENGTH,
    Character,
    Id,
    Node,
    TypeId,
    unsupported,
)
from toksmith.formats._tokenizer_json.steps import PREPEND_SCHEMES
from toksmith.spec import Normalizer, Pattern, Roles, Slot, Spec, Split, Splitter, Template

_TEXTS: Mapping[str, Literal["A", "B"]] = {"A": "A", "B": "B"}
_METASPACE_FIELDS = {"type", "replacement", "prepend", "whitespace_match"}


def steps(
    file: Node, normalizers: tuple[Normalizer, ...], splitters: tuple[Splitter, ...]
) -> tuple[tuple[Normalizer, ...], tuple[Splitter, ...]]:
    """Add what `piece_normalizer` and the model's `byte_level` stand for to the file's steps."""
    built_in = Split(Pattern(GPT2, "tiktoken"))  # both dialects read it alike
    splitters = tuple(GPT2_SPLIT if step == built_in else step for step in splitters)
    model = file.child("model")
    if model.get("type", str) == "BPE" and model.get("byte_level", bool, False):
        splitters += (spec.ByteLevel(),)
    if file.is_null("piece_normalizer"):
        return normalizers, splitters
    node = file.child("piece_normalizer")
    if (kind := node.get("type", str)) == "PrefixSpace":
        return normalizers, (spec.PrefixSpace(), *splitters)
    if kind != "Metaspace":
        raise unsupported(f"the piece_normalizer {kind!r}")
    if others := node.keys() - _METASPACE_FIELDS:
        raise unsupported(f"the setting {min(others)!r} of a piece_normalizer")

    marker, prepend = node.get("replacement", Character), node.choice("prepend", PREPEND_SCHEMES)
    splits = splitters[:1] == (Split(Pattern(marker, "literal"), "merged_with_next"),)
    splitters = (spec.Metaspace(marker, prepend, splits), *splitters[splits:])
    if not node.choice("whitespace_match", {"only_space": False, "any_unicode": True}):
        return normalizers, splitters
    if splits and prepend == "always":
        return normalizers, (spec.WhitespaceSplit(), *splitters)
    # Normalizers do the same, unless a token is looked for after them or a text's start matters.
    tokens = file.get("added_tokens", list[dict[str, object]], [])
    if prepend == "first" or any(token.get("normalized") for token in tokens):
        raise unsupported(f'"any_unicode" whitespace with {prepend=} and these other steps')
    runs = spec.Replace(Pattern(rf"\s+\x{{{ord(marker):X}}}?", "oniguruma"), marker)
    return (*normalizers, spec.Strip(), runs), splitters


def template(file: Node) -> Template:
    if file.is_null("post_processor"):
        return Template()
    node = file.child("post_processor")
    if (kind := node.get("type", str)) != "TemplateProcessing":
        raise unsupported(f"the post_processor {kind!r}")
    return Template(tuple(_slots(node, "single")), tuple(_slots(node, "pair")))


def _slots(template: Node, key: str) -> Iterator[Slot]:
    size = 0
    for item in template.children(key):
        type_id = item.get("type_id", TypeId, 0)
        if item.is_null("ids"):
            yield Slot(item.choice("seq", _TEXTS), type_id)
        else:
            ids = item.get("ids", list[Id])
            size = check_limit(size + len(ids), MOST_SLOTS, "ids in a template")
            yield from (Slot(check_id(i), type_id) for i in ids)


def finish(file: Node, read: Spec) -> Spec:
    """Add the roles and the control flags, and what a null means in this version."""
    model = read.model
    if isinstance(model, spec.WordPiece) and file.child("model").is_null(
        "max_input_chars_per_word"
    ):
        model = replace(model, max_characters=ANY_LENGTH)
    entries = file.get("added_tokens", list[dict[str, object]], [])
    control = {entry["content"] for entry in entries if entry.get("control")}
    added = tuple(replace(t, special=True) if t.text in control else t for t in read.added_tokens)

    named = file.get("role_to_token", dict[str, str], {})
    ids = {text: i for i, text in spec.names(read).items()} if named else {}
    texts = {role: named.pop(f"{role}_token", None) for role in Roles.__struct_fields__}
    roles = {role: ids[text] for role, text in texts.items() if text in ids}
    config = replace(
        read.config,
        roles=replace(read.config.roles, **roles),
        named_tokens=tuple(sorted(named.items())),
    )
    return replace(read, model=model, added_tokens=added, config=config)
