"""The tokenizer that needs no file."""

from toksmith.spec import ALPHABET, ByteLevel, RankBPE, Spec


def bytes_spec() -> Spec:
    """The built-in `bytes`: each byte's id is its value, and there are no other ids."""
    return Spec(splitters=(ByteLevel(),), model=RankBPE(tuple(ALPHABET)), decoders=(ByteLevel(),))
