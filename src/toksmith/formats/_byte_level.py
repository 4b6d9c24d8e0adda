"""What the byte-level formats share: their split patterns, and the steps around ranked pieces.

Each pattern is spelled exactly as its makers spell it.
"""

from collections.abc import Iterable

from toksmith.spec import (
    ALPHABET,
    AddedToken,
    ByteLevel,
    Pattern,
    RankBPE,
    Slot,
    Spec,
    Split,
    Template,
)

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
QWEN2 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)
O200K = (
    r"[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]*[\p{Ll}\p{Lm}\p{Lo}\p{M}]+"
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|[^\r\n\p{L}\p{N}]?[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]+[\p{Ll}\p{Lm}\p{Lo}\p{M}]*"
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)?"
    r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


GPT2_SPLIT = Split(Pattern(GPT2, "oniguruma"))
"""GPT-2's split, which is built into tokenizers' ByteLevel pre-tokenizer."""


def bytes_spec() -> Spec:
    """Make the Spec of the built-in "bytes": each byte's id is its value, and there are no others.

    >>> toksmith.Tokenizer(toksmith.formats.bytes_spec()).encode("hi")
    [104, 105]
    """
    return Spec(splitters=(ByteLevel(),), model=RankBPE(tuple(ALPHABET)), decoders=(ByteLevel(),))


def ranked_spec(
    pieces: tuple[str | None, ...],
    pattern: str,
    special_tokens: Iterable[tuple[str, int]],
    bos: int | None,
) -> Spec:
    """Make tiktoken's kind of tokenizer, which rank files and tekken.json both describe."""
    template = Template()
    if bos is not None:
        single = (Slot(bos), Slot("A"))
        template = Template(single, (*single, Slot(bos, 1), Slot("B", 1)))
    return Spec(
        added_tokens=tuple(AddedToken(text, i, special=True) for text, i in special_tokens),
        splitters=(Split(Pattern(pattern, "tiktoken"), "removed", invert=True), ByteLevel()),
        model=RankBPE(pieces),
        template=template,
        decoders=(ByteLevel(),),
    )
