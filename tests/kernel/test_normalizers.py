"""The normalizers that rest on Unicode's tables, against tokenizers."""

from itertools import product

import pytest
from msgspec.structs import astuple
from normalizing import (
    EVERYTHING,
    assert_offsets_are_ordered,
    assert_same,
    count_safe_cuts,
    in_blocks,
    normalize,
    random_texts,
    sources,
)
from samples import bytes_only
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from toksmith import spec
from toksmith._engine import unicode

FORMS = [spec.NFC(), spec.NFD(), spec.NFKC(), spec.NFKD()]
STEPS = [*FORMS, spec.Lowercase(), spec.StripAccents(), spec.Nmt(), spec.BertNormalizer()]
BERTS = [spec.BertNormalizer(*flags) for flags in product([False, True], repeat=4)]
FRAGMENTS = [
    *"aeuAᾳώ=ếờ가각\u212b\u0958\u0915\u093c\u0bc6\u0bbe\u0f73\u0f71\u0344\u034f \U0001d15e",
    *"\u0300\u0301\u0302\u0307\u031b\u0323\u0338\u0345\u1100\u1161\u11a8\u11a7\u08d3\u302e",
    *"İΣǅﬁ½ｶ\uff9e\u3131\u314f\ufdfa\u1e9b´中\uf900\U0001d165\0\1\t\n\x85\xa0\u200b\ufffd",
]


def name(step):
    return type(step).__name__


def reference(step):
    settings = [getattr(step, field) for field in step.__struct_fields__]
    return getattr(normalizers, name(step))(*settings)


@pytest.mark.parametrize("step", STEPS, ids=name)
def test_every_character_gives_the_references_result(step):
    assert_same(step, reference(step).normalize_str, in_blocks("_", EVERYTHING))


@pytest.mark.parametrize("step", FORMS, ids=name)
def test_every_character_that_the_forms_know_is_right_beside_marks_and_jamo(step):
    classes, decompositions, compositions = astuple(unicode.nfc())
    known = [*classes, *decompositions, *unicode.decompositions(compatible=True)]
    singles = [*map(chr, [*known, *range(0x1100, 0x1200), 0xAC00, 0xAC01])]
    pairs = [chr(first) + chr(second) for first, second in compositions]
    texts = in_blocks("_ a_\u0323 _\u0301\u11a8 \u1100_ 가_ ｶ_ a\u0315_ ", singles + pairs)
    assert_same(step, reference(step).normalize_str, texts)


@pytest.mark.parametrize("step", FORMS, ids=name)
def test_a_change_is_found_at_every_offset_in_a_block(step, backend):
    texts = ["a" * offset + tail for offset in range(130) for tail in ["\u0301", "é", "½"]]
    assert_same(step, reference(step).normalize_str, texts)


@pytest.mark.parametrize("step", STEPS + BERTS, ids=repr)
def test_random_texts_give_the_references_result(step):
    assert_same(step, reference(step).normalize_str, random_texts(FRAGMENTS, 1500))


def test_a_million_marks_in_a_row_take_no_quadratic_time():
    [result] = normalize(spec.NFKC(), ["x" + "\u0301\u0316" * 500_000])
    assert result == "x" + "\u0316" * 500_000 + "\u0301" * 500_000


def test_stray_bytes_pass_through_and_nothing_composes_across_them():
    data = b"\xff\xcc\x81e\xcc\x81\xe4e\x80\xcc\x81"
    tok = bytes_only(normalizers=(spec.NFC(),))
    assert bytes(tok.encode(data)) == b"\xff\xcc\x81\xc3\xa9\xe4e\x80\xcc\x81"


def test_offsets_point_into_the_text_before_normalizing():
    tokens = bytes_only(normalizers=(spec.NFC(),)).tokenize("e\u0301 \u212b\u212bx")
    assert tokens.offsets == [(0, 2), (0, 2), (2, 3), (3, 4), (3, 4), (4, 5), (4, 5), (5, 6)]
    assert tokens.byte_offsets[:4] == [(0, 3), (0, 3), (3, 4), (4, 7)]


@pytest.mark.parametrize(
    ("step", "text", "expected"),
    [
        (spec.NFC(), "e\u0301\u20d0", [("é", "e\u0301"), ("\u20d0", "\u20d0")]),
        (spec.NFD(), "é\u20d0", [("e", "é"), ("\u0301", "é"), ("\u20d0", "\u20d0")]),
        (spec.NFKC(), "ﬁＡｶﾞ", [("f", "ﬁ"), ("i", "ﬁ"), ("A", "Ａ"), ("ガ", "ｶﾞ")]),
        (spec.Lowercase(), "İA", [("i", "İ"), ("\u0307", "İ"), ("a", "A")]),
        (spec.BertNormalizer(), "\0É中", [("e", "É"), (" ", "中"), ("中", "中"), (" ", "中")]),
    ],
)
def test_each_character_comes_from_as_little_as_possible(step, text, expected):
    assert sources(step, text) == expected


@pytest.mark.parametrize("step", STEPS, ids=name)
def test_offsets_in_ascii_are_the_references(step):
    tok = bytes_only(normalizers=(step,))
    expected = Tokenizer(models.WordLevel({"?": 0}, "?"))
    expected.normalizer = reference(step)
    expected.pre_tokenizer = pre_tokenizers.FixedLength(1)
    for text in random_texts(EVERYTHING[:128], 100):
        assert tok.tokenize(text).offsets == expected.encode(text).offsets


@pytest.mark.parametrize("step", STEPS, ids=name)
def test_offsets_are_ordered_and_in_range(step):
    assert_offsets_are_ordered(step, random_texts(FRAGMENTS, 300))


@pytest.mark.parametrize("step", STEPS, ids=name)
def test_the_parts_between_safe_cuts_are_normalized_as_the_whole(step):
    assert count_safe_cuts(step, "".join(random_texts(FRAGMENTS, 500))) > 100
