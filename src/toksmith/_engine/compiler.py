"""Compiles a Spec into the image that the kernel runs."""

import json
from array import array

import msgspec

from toksmith._engine import added_tokens, character_tables, image, scan_rule, vocabulary
from toksmith._engine.image import Tables
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import ByteLevel, Digits, PrefixSpace, Spec, Split, _canonical


def compile_spec(spec: Spec, cache_key: str) -> bytearray:
    normalizing = {"nfc": bool(spec.normalizers)} | (
        character_tables.nfc() if spec.normalizers else {}
    )
    tokens = vocabulary.Vocabulary(spec.model, spec.added_tokens)
    canonical = _canonical.to_bytes(spec)
    specials = [(token.text, token.id) for token in spec.added_tokens if token.special]
    return image.pack(
        {
            **normalizing,
            **added_tokens.tables(spec.added_tokens, normalizing if spec.normalizers else None),
            **character_tables.traits(),
            **_splitting(spec),
            **tokens.tables(),
            **_template(spec, tokens),
            "trim": 0 if spec.trim_offsets is None else 1 + spec.trim_offsets.keep_prefix_space,
            # The rest is for Python alone.
            "special_tokens": json.dumps(specials).encode(),
            "fingerprint": _canonical.fingerprint(spec).encode(),
            "cache_key": cache_key.encode(),
            "spec": canonical,
        }
    )


def _splitting(spec: Spec) -> Tables:
    if not spec.splitters or spec.splitters[-1] != ByteLevel():
        raise UnsupportedError(
            "only byte-level tokenizers are supported, with ByteLevel as the last splitter."
        )
    adds_prefix_space = spec.splitters[0] == PrefixSpace()
    steps: list[Split | Digits] = []
    for step in spec.splitters[adds_prefix_space:-1]:
        if not isinstance(step, Split | Digits):
            raise UnsupportedError(
                f"a {type(step).__name__} step between other splitters is not supported."
            )
        steps.append(step)

    rule = scan_rule.recognize(steps)
    tables = {
        "adds_prefix_space": adds_prefix_space,
        **scan_rule.tables(rule or scan_rule.ScanRule()),
    }
    if rule is None:
        from toksmith._engine.general_split import splitter

        splitter(steps)  # refuses a pattern now, rather than at the first text
        tables["general_splitters"] = msgspec.msgpack.encode(steps)
    return tables


def _template(spec: Spec, tokens: vocabulary.Vocabulary) -> Tables:
    contents = [slot.content for slot in spec.template.single]
    ids = [content for content in contents if isinstance(content, int)]
    if contents.count("A") != 1 or "B" in contents:
        raise UnsupportedError("a template for one text must hold that text exactly once.")
    if unknown := [token_id for token_id in ids if token_id not in tokens]:
        raise FormatError(f"the template adds the id {unknown[0]}, which is not in the vocabulary.")
    text = contents.index("A")
    return {
        "template.before": array("I", ids[:text]).tobytes(),
        "template.after": array("I", ids[text:]).tobytes(),
    }
