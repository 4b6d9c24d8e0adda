"""Texts that are odd in the ways that the kernel's loops care about."""

from collections.abc import Sequence

from fuzz.choices import Choices

# Each kind of character that some step tells apart, in each length that UTF-8 gives it.
FRAGMENTS = [
    *"aabeslLS'/!.#`_1   \t\n\r\0\x7f",
    *"éſİß\u0301\u0323\xa0\x85²\xadĠ",
    *"▁▁中文あ한\u1112\u1161\u11abक\u094d\u200d\u200b\u3000。ﬁＡ\ufdfa\ufffd\uffff",
    *"\U00010400\U0001d7d7😀🇦\U000e0100\U0010ffff",
    *["ab", "'s", "'LL", "123", "##", "</w>", "<s>", "<0x41>", "\r\n", "\n\n", "\n# ", "\n```"],
]
_SURROGATES = ["\ud83d", "\ude00"]
_STRAY_BYTES = [b"\x80", b"\xbf", b"\xc0", b"\xc3", b"\xe2\x96", b"\xe4", b"\xf0\x9f", b"\xf4\x90"]

# Around the sizes of a cache key, a block, the longest cached word, and the kernel's tiles.
_RUNS = [2, 3, 7, 15, 16, 63, 64, 65, 256, 257, 700, 2047, 4097, 16_385]


def text(rng: Choices, fragments: Sequence[str], longest: int = 20_000) -> str:
    """A few of the fragments, so that they meet often, and now and then in long runs."""
    few = [rng.choice(fragments), *rng.some(fragments, rng.choice([2, 6, 30]))]
    few += rng.some([*FRAGMENTS, *_SURROGATES], 2)
    parts = list(rng.some(few, rng.choice([3, 30, 300])))
    for _ in range(rng.choice([0, 0, 1, 2])):
        start = rng.randint(0, len(parts))
        parts.insert(start, "".join(rng.some(few, 3)) * rng.choice(_RUNS))
    return "".join(parts)[:longest]


def text_or_bytes(rng: Choices, fragments: Sequence[str], longest: int = 20_000) -> str | bytes:
    """The bytes are seldom UTF-8."""
    drawn = text(rng, fragments, longest)
    if rng.coin(0.7):
        return drawn
    data = bytearray(drawn.encode(errors="surrogatepass"))
    for stray in rng.some([*_STRAY_BYTES, b"\xff", b""], 4):
        at = rng.randint(0, len(data))
        data[at : at + rng.randint(0, 1)] = stray * rng.choice([1, 1, 70])
    return bytes(data)
