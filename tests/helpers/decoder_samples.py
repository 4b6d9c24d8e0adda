"""Random rows of decoders, and pieces chosen to trip them."""

import json

import tokenizers

import toksmith
from toksmith import formats
from toksmith.spec import (
    ByteFallback,
    Fuse,
    MergeBPE,
    Pattern,
    Replace,
    Spec,
    StripPieces,
)

LLAMA = (Replace(Pattern("▁", "literal"), " "), ByteFallback(), Fuse(), StripPieces(" ", 1))

BYTE_PIECES = [f"<0x{byte:02X}>" for byte in " \né中😀▁".encode()]
TEXT_PIECES = [
    *("a", "b", "ab", "aa", "▁", "▁▁", "▁a", "a▁b", "▁<0x41>", " ", "  ", " a ", "中", "\ufffd"),
    *("##", "##a", "##.", ".", "n't", "'s", "do not", "' ", "</w>", "a</w>", "a</w>b", "|", "a|"),
    *("<pad>", "a<pad>", "Ġa", "Ġ", "Ã", "©", "ä¸", "Ń", "ðŁ", "ĺĢ", "<0x+A>", "<0x6a>", "<0xZZ>"),
    "a piece that is longer than a slot▁</w>",
]
PIECES = list(dict.fromkeys([*TEXT_PIECES, *BYTE_PIECES]))
SPECIAL = len(PIECES)


def holding(pieces, *decoders, added_tokens=()):
    model = MergeBPE(tuple(pieces))
    return toksmith.Tokenizer(Spec(added_tokens=added_tokens, model=model, decoders=decoders))


def random_decoder(rng):
    pick = rng.choice
    literal = {"String": pick(["▁", "▁", "a", "aa", "ab", " ", "</w>", "\ufffd", ""])}
    regex = {"Regex": pick(["^ ", " +", "a|b", "a*", r"\s$", "(?<=a)b"])}
    return pick(
        [
            {"type": "ByteLevel", "add_prefix_space": True, "trim_offsets": True},
            {"type": "ByteFallback"},
            {"type": "Fuse"},
            {"type": "Replace", "pattern": literal, "content": pick([" ", " ", "", "ab"])},
            {"type": "Replace", "pattern": regex, "content": pick([" ", "", "é"])},
            {
                "type": "Metaspace",
                "replacement": pick("▁▁a"),
                "prepend_scheme": pick(["always", "first", "never"]),
            },
            {
                "type": "Strip",
                "content": pick("  a▁"),
                "start": pick([0, 1, 1, 3]),
                "stop": pick([0, 0, 0, 1, 2]),
            },
            {"type": "WordPiece", "prefix": pick(["##", "##", ""]), "cleanup": rng.random() < 0.7},
            {"type": "BPEDecoder", "suffix": pick(["</w>", "</w>", "a", ""])},
            {
                "type": "CTC",
                "pad_token": pick(["<pad>", ""]),
                "word_delimiter_token": pick(["|", "|", ""]),
                "cleanup": rng.random() < 0.7,
            },
        ]
    )


def random_decoders(rng):
    """Often with an ending that real files have, since those rows are folded into tables."""
    steps = [random_decoder(rng) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3, 4]))]
    strip = {"type": "Strip", "content": " ", "start": 1, "stop": 0}
    ending = [{"type": "ByteFallback"}, {"type": "Fuse"}, strip]
    return steps + rng.choice([[], [], [], ending, ending[:2], ending[1:]])


def both(decoders):
    """toksmith's tokenizer and the reference's, for PIECES and a special token."""
    flags = dict.fromkeys(["single_word", "lstrip", "rstrip", "normalized"], False)
    file = {
        "added_tokens": [{"id": SPECIAL, "content": "<s>", "special": True, **flags}],
        "model": {"type": "BPE", "vocab": {p: i for i, p in enumerate(PIECES)}, "merges": []},
        "decoder": {"type": "Sequence", "decoders": decoders},
    }
    data = json.dumps(file).encode()
    spec = formats.read(data, name="tokenizer.json")
    return toksmith.Tokenizer(spec), tokenizers.Tokenizer.from_buffer(data)


def random_ids(rng, *, whole_characters=False):
    """A few of the pieces at a time, so that they meet often."""
    units = [[i] for i in range(len(TEXT_PIECES))] + [[SPECIAL]] * 5
    units += [[PIECES.index(f"<0x{byte:02X}>") for byte in c.encode()] for c in " \né中😀▁"]
    if not whole_characters:
        units += [[PIECES.index(piece)] for piece in BYTE_PIECES]
    few = rng.sample(units, rng.choice([2, 4, 20]))
    return [i for unit in rng.choices(few, k=rng.randint(0, 7)) for i in unit]
