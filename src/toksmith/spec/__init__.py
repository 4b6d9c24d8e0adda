"""What a tokenizer is: plain frozen data, made of a closed set of steps.

Every file format is read into a `Spec`, and the engine is compiled from nothing else.
"""

from toksmith.spec._models import MAX_ID, MergeBPE, Model, RankBPE
from toksmith.spec._spec import AddedToken, Slot, Spec, Template, TrimOffsets
from toksmith.spec._steps import (
    NFC,
    ByteLevel,
    Decoder,
    Digits,
    Normalizer,
    Pattern,
    PrefixSpace,
    Split,
    Splitter,
)

__all__ = [
    "MAX_ID",
    "NFC",
    "AddedToken",
    "ByteLevel",
    "Decoder",
    "Digits",
    "MergeBPE",
    "Model",
    "Normalizer",
    "Pattern",
    "PrefixSpace",
    "RankBPE",
    "Slot",
    "Spec",
    "Split",
    "Splitter",
    "Template",
    "TrimOffsets",
]
