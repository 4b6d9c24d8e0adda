import random
from functools import cache

import tokenizers
from samples import bytes_only, random_text

from toksmith._engine import unicode
from toksmith.spec import NFC

REFERENCE = tokenizers.normalizers.NFC()


@cache
def normalizer():
    return bytes_only(normalizers=(NFC(),))


def normalize(text):
    return bytes(normalizer().encode(text)).decode()


def test_every_character_that_nfc_knows_gives_the_references_result(backend):
    classes, decompositions, compositions = unicode.nfc()
    singles = [*map(chr, [*classes, *decompositions, *range(0x1100, 0x1200), 0xAC00, 0xAC01])]
    pairs = [chr(first) + chr(second) for first, second in compositions]
    text = "".join(f"{c} a{c}\u0323 {c}\u0301\u11a8 \u1100{c} 가{c} " for c in singles + pairs)
    assert normalize(text) == REFERENCE.normalize_str(text)


def test_random_marks_are_ordered_and_composed_as_the_reference_does():
    rng = random.Random(0)
    marks = [*"aeuAᾳώ=ếờ가\u212b\u0958\u0915\u093c\u0bc6\u0bbe\u0f73\u0f71\u0344\u034f \U0001d15e"]
    marks += [*"\u0300\u0301\u0302\u0307\u031b\u0323\u0338\u0345\u1100\u1161\u11a8\u08d3"]
    for _ in range(3000):
        text = random_text(rng, marks, 12)
        assert normalize(text) == REFERENCE.normalize_str(text)


def test_stray_bytes_pass_through_and_nothing_composes_across_them():
    data = b"\xff\xcc\x81e\xcc\x81\xe4e\x80\xcc\x81"
    assert bytes(normalizer().encode(data)) == b"\xff\xcc\x81\xc3\xa9\xe4e\x80\xcc\x81"


def test_offsets_point_into_the_text_before_normalizing():
    tokens = normalizer().tokenize("e\u0301 \u212b\u212bx")
    assert tokens.offsets == [(0, 2), (0, 2), (2, 3), (3, 4), (3, 4), (4, 5), (4, 5), (5, 6)]
    assert tokens.byte_offsets[:4] == [(0, 3), (0, 3), (3, 4), (4, 7)]
