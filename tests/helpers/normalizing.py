"""What the tests of normalizers share."""

import random
from itertools import pairwise

from samples import bytes_only, parts_between, random_text

from toksmith import _kernel
from toksmith._core import inner
from toksmith._engine import image, stages
from toksmith.spec import Pattern, Split

EVERYTHING = "".join(map(chr, [*range(0xD800), *range(0xE000, 0x110000)]))
# The other planes hold only ideographs, private use and unassigned code points.
VARIED = "".join(c for c in EVERYTHING if ord(c) >> 16 in (0, 1, 14))


def rewrite(step, texts):
    compiled = _kernel.Image(image.pack_image(stages.tables(stages._normalizer(step))))
    return _kernel.rewrite(compiled, texts)


def normalize(step, texts):
    return [data.decode() for data in rewrite(step, [text.encode() for text in texts])]


def assert_same(step, reference, texts):
    for text, result in zip(texts, normalize(step, texts), strict=True):
        assert result == reference(text), ascii(text)


def in_blocks(template, characters):
    """Texts that hold each character in the template, short enough to read when one fails."""
    starts = range(0, len(characters), 64)
    return [
        "".join([template.replace("_", c) for c in characters[start : start + 64]])
        for start in starts
    ]


def random_texts(fragments, count, size=12):
    rng = random.Random(0)
    return [random_text(rng, fragments, size) for _ in range(count)]


def sources(step, text):
    """Each character of the normalized text, and the part of the original that it came from."""
    tokens = bytes_only(normalizers=(step,)).tokenize(text)
    firsts = [
        text[start:end]
        for byte, (start, end) in zip(tokens.ids, tokens.offsets, strict=True)
        if byte & 0xC0 != 0x80
    ]
    return list(zip(bytes(tokens.ids).decode(), firsts, strict=True))


def assert_offsets_are_ordered(step, texts):
    tok = bytes_only(normalizers=(step,))
    for text in texts:
        offsets = tok.tokenize(text).offsets
        assert all(0 <= start < end <= len(text) for start, end in offsets), ascii(text)
        assert all(a[0] <= b[0] and a[1] <= b[1] for a, b in pairwise(offsets)), ascii(text)


def count_safe_cuts(step, text):
    """Checks that the parts give the whole. Each character is a word, so only `step` is judged."""
    tok = bytes_only(Split(Pattern(r"[\s\S]", "tiktoken")), normalizers=(step,))
    cuts = {inner(tok).engine.next_cut(text, start) for start in range(0, len(text), 2)}
    parts = parts_between(text, cuts)
    assert tok.encode_batch(parts).ids.tolist() == tok.encode(text)
    return len(parts) - 1
