"""Precompiled against tokenizers, and SentencePieceNormalizer against sentencepiece."""

import random
import struct
from functools import cache
from itertools import product

import pytest
import sentencepiece
from normalizing import (
    EVERYTHING,
    VARIED,
    assert_offsets_are_ordered,
    assert_same,
    count_safe_cuts,
    in_blocks,
    normalize,
    random_texts,
    rewrite,
    sources,
)
from samples import bytes_only
from sentencepiece.sentencepiece_model_pb2 import ModelProto, NormalizerSpec
from tokenizers import Tokenizer, models, normalizers, pre_tokenizers

from fuzz.charsmaps import written
from toksmith._engine import unicode
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import Metaspace, Precompiled, SentencePieceNormalizer

BUILT_IN = ["nmt_nfkc", "nfkc", "nmt_nfkc_cf", "nfkc_cf"]
CUSTOM = (
    *[("a", "b"), ("ab", " x  y "), ("abc", ""), ("c d", "▁"), ("q", "  "), ("\t", " ")],
    *[("e\u0301", "é"), ("\u0301", "'"), ("中", "zhong"), ("\r\n", "\n"), ("\1", "")],
)
KEPT = ("<Ａ>", "bc", "  ", " d", "▁▁", "ﬁx")
FRAGMENTS = [
    *"aabcdeqx   \t\r\n\0\1▁\u3000\u200b\ufffd\u0301\u0323\u0302ﬁＡ´ｶﾞ中가\u1100\u1161\u11a8",
    *["ab", "abc", "c d", "\r\n", "\u0600", "\u200d", "™", "😀", *KEPT],
]
FLAGS = list(product([False, True], repeat=4))


@cache
def charsmap(rules):
    if not rules:
        return b""
    source = {"rule_name": rules} if isinstance(rules, str) else {"norm_map": list(rules)}
    serialized = sentencepiece.SentencePieceNormalizer(**source).serialized_normalizer_spec()
    return NormalizerSpec.FromString(serialized).precompiled_charsmap


def by_tokenizers(step):
    return normalizers.Precompiled(step.charsmap).normalize_str


def by_sentencepiece(step):
    model = ModelProto()
    model.pieces.add(piece="<unk>", type="UNKNOWN")
    model.pieces.add(piece="normal")
    for piece in step.kept:
        model.pieces.add(piece=piece, type="USER_DEFINED")
    model.trainer_spec.treat_whitespace_as_suffix = step.whitespace_as_suffix
    model.normalizer_spec.precompiled_charsmap = step.charsmap
    for flag in ["add_dummy_prefix", "remove_extra_whitespaces", "escape_whitespaces"]:
        setattr(model.normalizer_spec, flag, getattr(step, flag))
    return sentencepiece.SentencePieceProcessor(model_proto=model.SerializeToString()).normalize


KINDS = {Precompiled: by_tokenizers, SentencePieceNormalizer: by_sentencepiece}


@pytest.mark.parametrize("kind", KINDS)
def test_every_character_gives_the_references_result(kind):
    step = kind(charsmap("nmt_nfkc_cf"))
    assert_same(step, KINDS[kind](step), in_blocks("_", EVERYTHING))


@pytest.mark.parametrize("rules", [*BUILT_IN, CUSTOM], ids=[*BUILT_IN, "custom"])
@pytest.mark.parametrize("kind", KINDS)
def test_random_texts_give_the_references_result(kind, rules):
    step = kind(charsmap(rules))
    assert_same(step, KINDS[kind](step), random_texts(FRAGMENTS, 2000))


@pytest.mark.parametrize(
    "other", [("x", "\n"), ("\n\t", "y"), ("a\n", "y"), ("\r\n", "y"), (" ", "y"), ("  ", "y")]
)
@pytest.mark.parametrize("kind", KINDS)
def test_blanks_give_the_references_result_when_another_rule_has_them(kind, other):
    step = kind(charsmap((("\t", " "), ("\n", " "), other)))
    assert_same(step, KINDS[kind](step), random_texts("ax  \t\r\n\u0301", 300))


@pytest.mark.parametrize("rules", ["", "nmt_nfkc", CUSTOM], ids=["none", "nmt_nfkc", "custom"])
@pytest.mark.parametrize("flags", FLAGS, ids=str)
def test_every_flag_and_kept_pieces_act_as_in_sentencepiece(flags, rules):
    step = SentencePieceNormalizer(charsmap(rules), *flags, KEPT)
    assert_same(step, by_sentencepiece(step), random_texts(FRAGMENTS, 600, size=7))


def test_only_the_64_shortest_kept_pieces_count_as_in_sentencepiece():
    kept = tuple("a" * size for size in range(2, 80))
    step = SentencePieceNormalizer(charsmap(CUSTOM), kept=kept)
    assert_same(step, by_sentencepiece(step), ["a" * size for size in range(60, 80)])


def test_stray_bytes_become_replacement_characters_as_in_sentencepiece():
    step = SentencePieceNormalizer(charsmap("nmt_nfkc"))
    data = b"a\xff \xe4\xb8 \xed\xa0\x80\xcc"
    assert rewrite(step, [data]) == [by_sentencepiece(step)(data)]


@pytest.mark.parametrize("start", ["", "a", "abc"])
@pytest.mark.parametrize("kind", KINDS)
def test_a_key_that_ends_inside_a_character_gives_the_references_result(kind, start):
    step = kind(written({start.encode() + b"\xe4": b"x", b"\xad": b"y", b"q": b"z"}))
    assert_same(step, KINDS[kind](step), random_texts([start, *"中丁q e"], 300))


def test_precompiled_loses_the_mark_that_sentencepiece_keeps():
    assert normalize(Precompiled(charsmap("nmt_nfkc")), ["Vie\u0323\u0302t"]) == ["Viẹt"]
    assert normalize(SentencePieceNormalizer(charsmap("nmt_nfkc")), ["Vie\u0323\u0302t"]) == [
        "▁Việt"
    ]


def revealing_clusters(characters):
    """With a rule for each character, a short cluster gives one letter and a long one several."""
    return Precompiled(charsmap(tuple((c, "!") for c in sorted(set(characters) - {"\0"}))))


def test_every_character_joins_a_cluster_as_in_tokenizers():
    step = revealing_clusters("x©क\u0301")
    assert_same(step, by_tokenizers(step), in_blocks("x_\u0301\u0300 _x\u0300 ", VARIED))


def test_random_clusters_end_where_those_of_tokenizers_do():
    kinds = unicode.grapheme_kinds().values()
    ends = [chr(code) for ranges in kinds for code in (ranges[0][0], ranges[-1][1] - 1)]
    characters = [*ends, *"x \u0300\u094d\u200d\u200d\u200c©™🇦🇧"]
    step = revealing_clusters(characters)
    texts = random_texts(characters, 10_000)
    texts += random_texts([*"©™😀\u200d\u200cक\u094d\u0903\u0300\u0600"], 10_000)
    assert_same(step, by_tokenizers(step), texts)


def test_offsets_in_ascii_are_those_of_tokenizers():
    step = Precompiled(charsmap("nmt_nfkc_cf"))
    tok = bytes_only(normalizers=(step,))
    expected = Tokenizer(models.WordLevel({"?": 0}, "?"))
    expected.normalizer = normalizers.Precompiled(step.charsmap)
    expected.pre_tokenizer = pre_tokenizers.FixedLength(1)
    for text in random_texts([*"aB. \t\n\r", "\r\n", "x\1"], 300):
        assert tok.tokenize(text).offsets == expected.encode(text).offsets


@pytest.mark.parametrize("text", ["\1a", "\1\2ﬁ", "\1\1a\u0301\u20d0\u20d0"])
def test_metaspace_marks_the_first_word_after_dropped_characters_as_tokenizers_does(text):
    step = Precompiled(charsmap("nmt_nfkc"))
    tok = bytes_only(Metaspace(prepend="first"), normalizers=(step,))
    expected = Tokenizer(models.BPE({c: ord(c) for c in "▁afi\u0301\u20d0"}, []))
    expected.normalizer = normalizers.Precompiled(step.charsmap)
    expected.pre_tokenizer = pre_tokenizers.Metaspace(prepend_scheme="first")
    assert bytes(tok.encode(text)).decode() == "".join(expected.encode(text).tokens)


def test_a_dummy_space_comes_from_its_neighbour_and_extra_spaces_from_nothing():
    rules = charsmap("nmt_nfkc")
    words = [("f", "ﬁ"), ("i", "ﬁ"), ("▁", "\t"), ("é", "e\u0301")]
    text = " \1ﬁ\t e\u0301\n "
    assert sources(SentencePieceNormalizer(rules), text) == [("▁", "ﬁ"), *words]
    suffixing = SentencePieceNormalizer(rules, whitespace_as_suffix=True)
    assert sources(suffixing, text) == [*words, ("▁", "\n")]


def every_setting():
    rules = charsmap(CUSTOM)
    return [Precompiled(rules), *(SentencePieceNormalizer(rules, *flags, KEPT) for flags in FLAGS)]


@pytest.mark.parametrize("step", every_setting(), ids=repr)
def test_offsets_are_ordered_and_in_range(step):
    assert_offsets_are_ordered(step, random_texts(FRAGMENTS, 200))


@pytest.mark.parametrize("step", every_setting(), ids=repr)
def test_the_parts_between_safe_cuts_are_normalized_as_the_whole(step):
    count_safe_cuts(step, "".join(random_texts([*FRAGMENTS, "x x", ". x"], 400)))


@pytest.mark.parametrize("unit", ["some words, ", "中文 句子，", "हिन्दी भाषा "])
@pytest.mark.parametrize("kind", KINDS)
def test_ordinary_text_has_safe_cuts(kind, unit):
    assert count_safe_cuts(kind(charsmap("nmt_nfkc")), unit * 100) > 20


def one_rule(offset=1, value=0, texts=b"x\0"):
    """A charsmap made unit by unit. With the defaults, it turns "a" into "x"."""
    units = [0] * 512
    units[0] = 256 << 10
    units[256 ^ ord("a")] = offset << 10 | 0x100 | ord("a")
    if (leaf := 256 ^ ord("a") ^ offset) < len(units):
        units[leaf] = 1 << 31 | value
    return struct.pack("<513I", 4 * len(units), *units) + texts


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"\1", "size"),
        (one_rule()[:100], "size"),
        (one_rule(offset=ord("a")), "loops"),
        (one_rule(offset=5000), "outside"),
        (one_rule(value=9), "outside"),
        (one_rule(texts=b"\xff\0"), "UTF-8"),
        (one_rule(value=1, texts="é\0".encode()), "inside a character"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_a_damaged_charsmap_is_refused_with_the_cause(kind, data, cause):
    assert normalize(kind(one_rule()), ["a"])[0].endswith("x")
    with pytest.raises(FormatError, match=cause):
        normalize(kind(data), ["a"])


def test_a_huge_replacement_is_refused():
    with pytest.raises(UnsupportedError, match="limit"):
        normalize(Precompiled(one_rule(texts=b"x" * 2000)), ["a"])


@pytest.mark.parametrize("kind", KINDS)
def test_random_damage_is_refused_or_gives_valid_text(kind):
    rng = random.Random(0)
    texts = random_texts(FRAGMENTS, 30)
    refused = 0
    for _ in range(500):
        data = bytearray(charsmap(CUSTOM))
        for _ in range(rng.choice([1, 10, 100])):
            data[rng.randrange(len(data))] ^= 1 << rng.randrange(8)
        try:
            normalize(kind(bytes(data)), texts)
        except FormatError:
            refused += 1
    assert 0 < refused < 500
