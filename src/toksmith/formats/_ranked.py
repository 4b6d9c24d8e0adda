"""tiktoken's kind of tokenizer, which rank files and tekken.json both describe."""

from collections.abc import Iterable

from toksmith.spec import AddedToken, ByteLevel, Pattern, RankBPE, Slot, Spec, Split, Template


def ranked_spec(
    pieces: tuple[str | None, ...],
    pattern: str,
    special_tokens: Iterable[tuple[str, int]],
    bos: int | None,
) -> Spec:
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
