"""The settings that change a whole tokenizer's steps, obeyed as its class obeys them.

Only what tokenizer_config.json states counts. A class's defaults never replace a file's steps.
"""

from msgspec.structs import replace

from toksmith.formats._tokenizer_json.steps import GPT2_SPLIT
from toksmith.formats._transformers.families import Family
from toksmith.formats._transformers.settings import Settings
from toksmith.spec import (
    MARKER,
    BertNormalizer,
    ByteLevel,
    Metaspace,
    PrefixSpace,
    Prepend,
    SentencePieceDecoder,
    SentencePieceNormalizer,
    Spec,
    StripPieces,
    TrimOffsets,
)


def with_stated_steps(spec: Spec, settings: Settings, family: Family) -> Spec:
    stated, keys = spec, "add_prefix_space"
    if family.pipeline in ("bert", "mpnet"):
        steps = (
            _bert(s, settings) if isinstance(s, BertNormalizer) else s for s in spec.normalizers
        )
        stated = replace(spec, normalizers=tuple(steps))
        keys = "do_lower_case, strip_accents or tokenize_chinese_chars"
    elif family.pipeline in ("gpt2", "roberta", "neox"):
        stated = _byte_level(spec, settings.get("add_prefix_space", bool, None))
    elif family.pipeline in ("llama", "generic"):
        is_llama = family.pipeline == "llama"
        prefix = settings.get("add_prefix_space", bool, None) if is_llama else None
        if any(isinstance(step, SentencePieceDecoder) for step in spec.decoders):
            stated = _sentencepiece(spec, prefix, settings.get("legacy", bool, True))
            keys = "add_prefix_space or legacy"
        elif prefix is False:
            stated = _without_marker(spec)
    if stated != spec:
        settings.corrected(f"what its tokenizer_config.json says of {keys} is obeyed")
    return stated


def _bert(step: BertNormalizer, settings: Settings) -> BertNormalizer:
    lowercase = settings.get("do_lower_case", bool, step.lowercase)
    # Accents go with the case, unless they were set apart from it.
    strip_accents = lowercase if step.strip_accents == step.lowercase else step.strip_accents
    return replace(
        step,
        lowercase=lowercase,
        strip_accents=settings.get("strip_accents", bool, strip_accents),
        space_chinese=settings.get("tokenize_chinese_chars", bool, step.space_chinese),
    )


def _byte_level(spec: Spec, prefix: bool | None) -> Spec:
    """A file with a split of its own is not the class's work, and is left as it is."""
    others = tuple(step for step in spec.splitters if step != PrefixSpace())
    if prefix in (None, others != spec.splitters) or others != (GPT2_SPLIT, ByteLevel()):
        return spec
    return replace(
        spec,
        splitters=(PrefixSpace(), *others) if prefix else others,
        trim_offsets=spec.trim_offsets and TrimOffsets(keep_prefix_space=bool(prefix)),
    )


def _sentencepiece(spec: Spec, prefix: bool | None, legacy: bool) -> Spec:
    """Without `legacy`, only a text's start gets a prefix, and not if it is a space already."""
    match spec.normalizers, spec.decoders:
        case [SentencePieceNormalizer(whitespace_as_suffix=False) as normalizer], [decoder]:
            prefix = normalizer.add_dummy_prefix if prefix is None else prefix
            keeps_spaces = normalizer.escape_whitespaces and not normalizer.remove_extra_whitespaces
            only_first = prefix and keeps_spaces and not legacy
            return replace(
                spec,
                normalizers=(replace(normalizer, add_dummy_prefix=prefix and not only_first),),
                splitters=(Metaspace(prepend="first", split=False),)
                if only_first
                else spec.splitters,
                decoders=(replace(decoder, add_dummy_prefix=prefix),),
            )
    return spec


def _without_marker(spec: Spec) -> Spec:
    """Llama's tokenizer.json has its prefix as a normalizer, or in a later form, in a splitter."""
    normalizers = tuple(step for step in spec.normalizers if step != Prepend(MARKER))
    splitters = tuple(
        replace(step, prepend="never") if isinstance(step, Metaspace) else step
        for step in spec.splitters
    )
    if (normalizers, splitters) == (spec.normalizers, spec.splitters):
        return spec
    decoders = tuple(
        replace(step, prepend="never") if isinstance(step, Metaspace) else step
        for step in spec.decoders
        if step != StripPieces(" ", start=1)
    )
    return replace(spec, normalizers=normalizers, splitters=splitters, decoders=decoders)
