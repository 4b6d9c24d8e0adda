"""Spot checks of the pinned tables. `tools/make_unicode_tables.py --check` is the full one."""

import random
import unicodedata
from itertools import pairwise

import pytest
from msgspec.structs import astuple
from tokenizers import Regex, decoders, normalizers, pre_tokenizers

from toksmith._engine import unicode

GROUPS = "CLMNPSZ"


def members(name):
    return {code_point for span in unicode.ranges(name) for code_point in range(*span)}


def near_edges(name):
    """The characters on both sides of each range's ends, and those of them that are members."""
    inside = {c for start, end in unicode.ranges(name) for c in (start, end - 1)}
    outside = {c for start, end in unicode.ranges(name) for c in (start - 1, end)}
    valid = (c for c in inside | outside if 0 <= c < 0xD800 or 0xE000 <= c < 0x110000)
    return "".join(map(chr, sorted(valid))), "".join(map(chr, sorted(inside)))


@pytest.mark.parametrize("name", [*GROUPS, "Lu", "Nd", "whitespace", "numeric", "word"])
def test_ranges_are_sorted_and_apart(name):
    edges = [edge for span in unicode.ranges(name) for edge in span]
    assert all(before < after for before, after in pairwise(edges))


def test_the_groups_hold_every_character_once():
    spans = sorted([(0xD800, 0xE000), *(span for name in GROUPS for span in unicode.ranges(name))])
    assert [0, *(end for _, end in spans)] == [*(start for start, _ in spans), 0x110000]


@pytest.mark.parametrize(
    ("name", "pattern"),
    [
        *((name, rf"\p{{{name}}}") for name in [*GROUPS, "Lu", "Ll", "Lt", "Lm", "Lo", "Nd"]),
        ("whitespace", r"\s"),
        ("oniguruma word", r"\w"),
        ("property han", r"\p{Han}"),
    ],
)
def test_classes_end_where_those_of_tokenizers_do(name, pattern):
    text, inside = near_edges(name)
    assert decoders.Replace(Regex(f"(?m:(?!{pattern}).)"), "").decode([text]) == inside


@pytest.mark.parametrize(
    ("name", "splitter"),
    [
        ("numeric", pre_tokenizers.Digits(True)),
        ("punctuation", pre_tokenizers.Punctuation()),
        ("punctuation", pre_tokenizers.BertPreTokenizer()),
    ],
)
def test_a_class_is_what_its_splitter_cuts_out(name, splitter):
    text, inside = near_edges(name)
    words = splitter.pre_tokenize_str("xx".join(["", *text, ""]))
    assert "".join(word for word, _ in words if len(word) == 1) == inside


def test_each_script_group_is_one_word_of_unicode_scripts():
    groups = [
        "".join(chr(start) + chr(end - 1) for start, end in ranges)
        for ranges in unicode.script_groups()
    ]
    words = pre_tokenizers.UnicodeScripts().pre_tokenize_str("".join(groups))
    assert [word for word, _ in words] == groups


def test_categories_are_those_of_unicode_16():
    letters = members("L")
    assert 0x10D4A in letters  # Garay, new in 16
    assert 0x10940 not in letters  # Sidetic, new in 17


def test_numeric_is_newer_than_the_categories():
    assert members("N") < members("numeric")


def test_an_unknown_class_is_a_key_error():
    with pytest.raises(KeyError):
        unicode.ranges("Xx")


def test_cases_join_long_s_with_s_but_not_dotless_i_with_i():
    variants, expansions = astuple(unicode.cases())
    assert variants[ord("s")] == tuple(map(ord, "Ssſ"))
    assert variants[ord("i")] == tuple(map(ord, "Ii"))
    assert expansions[ord("ß")] == tuple(b"ss")


def normalize(text):
    """NFC as Unicode Standard Annex 15 defines it, for text without Hangul."""
    classes, decompositions, compositions = astuple(unicode.nfc())
    ordered = []
    for part in (part for c in map(ord, text) for part in decompositions.get(c, [c])):
        place = len(ordered)
        while place and classes.get(ordered[place - 1], 0) > classes.get(part, 256):
            place -= 1
        ordered.insert(place, part)
    result, starter = [], None
    for part in ordered:
        if starter is not None and (result[starter], part) in compositions:
            adjacent = starter == len(result) - 1
            if adjacent or classes[result[-1]] < classes.get(part, 0):
                result[starter] = compositions[result[starter], part]
                continue
        if part not in classes:
            starter = len(result)
        result.append(part)
    return "".join(map(chr, result))


def test_the_nfc_tables_normalize_as_tokenizers_does():
    rng = random.Random(0)
    classes, decompositions, compositions = astuple(unicode.nfc())
    marks = [chr(mark) for mark in classes]
    stems = [*map(chr, decompositions), *(chr(a) + chr(b) for a, b in compositions)]
    for stem in stems:
        for text in (stem, "".join([*stem[:1], *rng.choices(marks, k=2), *stem[1:]])):
            assert normalize(text) == normalizers.NFC().normalize_str(text)


def test_nfc_leaves_out_what_came_after_unicode_9():
    assert unicodedata.combining("\u1df6")
    assert 0x1DF6 not in unicode.nfc().combining_classes
