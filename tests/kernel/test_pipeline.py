"""Random pipelines against tokenizers, and safe cuts against the uncut text."""

import random
from itertools import takewhile

import pytest
from samples import (
    DEEPSEEK,
    LLAMA3,
    O200K,
    bytes_only,
    every_pair,
    huggingface,
    parts_between,
    random_text,
)
from tokenizers import AddedToken, Regex, normalizers, processors
from tokenizers import pre_tokenizers as pre

from toksmith import spec
from toksmith._core import inner

TOKENS = ["<s>", "<s>x", "s>", "  ", "    ", "x", "a b", "é", "e\u0301!", "\n", "中", "1,", "!"]
FRAGMENTS = [*TOKENS, *"aAe  \t'_=\u3000\u0301\u0338\u212b", "'s", "123", "word "]
MODEL = every_pair(FRAGMENTS)


def random_splitter(rng):
    byte_level = pre.ByteLevel(add_prefix_space=False, use_regex=False)
    choices = [
        [pre.ByteLevel(add_prefix_space=False)],
        [pre.ByteLevel(add_prefix_space=True)],
        [pre.ByteLevel(add_prefix_space=True, use_regex=False)],
        [pre.Digits(individual_digits=True), pre.ByteLevel(add_prefix_space=False)],
        [pre.Digits(individual_digits=False), pre.ByteLevel(add_prefix_space=False)],
        [pre.Split(Regex(LLAMA3), "isolated"), byte_level],
        [pre.Split(Regex(O200K), "removed", invert=True), byte_level],
        [
            *(pre.Split(Regex(p), "isolated") for p in [r"\p{N}{1,3}", "[一-龥]+", DEEPSEEK]),
            byte_level,
        ],
        [pre.Split(Regex(r" ?\w+"), "removed", invert=True), byte_level],
    ]
    return pre.Sequence(rng.choice(choices))


def random_pipeline(rng):
    def added(text):
        flags = ["special", "normalized", "single_word", "lstrip", "rstrip"]
        chosen = {flag: rng.random() < 0.3 for flag in flags}
        if text.isspace():  # the reference panics where two tokens claim the same whitespace
            chosen["lstrip"] = False
        if text in MODEL.pieces:  # there toksmith avoids the id, where the reference gives it
            chosen["special"] = False
        return AddedToken(text, **chosen)

    trimming = {"trim_offsets": rng.random() < 0.5, "add_prefix_space": rng.random() < 0.5}
    return huggingface(
        MODEL,
        normalizer=normalizers.Sequence([normalizers.NFC()] * rng.randint(0, 1)),
        pre_tokenizer=random_splitter(rng),
        post_processor=processors.RobertaProcessing(("b", 98), ("c", 99), **trimming),
        added_tokens=[added(text) for text in rng.sample(TOKENS, rng.randint(0, 5))],
    )


def is_trimmed_wrongly(text, piece, ours, theirs):
    """The reference trims a space that it put before a word, and so the word's first character."""
    start = theirs[0] - 1
    end = start if piece == "Ġ" else theirs[1]
    return piece.startswith("Ġ") and text[start] != " " and ours == (start, end)


@pytest.mark.parametrize("seed", range(120))
def test_ids_words_and_offsets_are_the_references(seed):
    rng = random.Random(seed)
    tok, reference = random_pipeline(rng)
    for _ in range(40):
        text = random_text(rng, FRAGMENTS, 30)
        parse_special = rng.random() < 0.5
        reference.encode_special_tokens = not parse_special
        expected = reference.encode(text)
        tokens = tok.tokenize(text, parse_special=parse_special)
        assert tok.encode(text, parse_special=parse_special) == tokens.ids == expected.ids
        assert tokens.word_ids == expected.word_ids
        if normalizers.NFC().normalize_str(text) == text:
            for ours, theirs, piece in zip(
                tokens.offsets, expected.offsets, expected.tokens, strict=True
            ):
                assert ours == theirs or is_trimmed_wrongly(text, piece, ours, theirs)


@pytest.mark.parametrize("seed", range(120))
def test_the_parts_between_safe_cuts_give_the_ids_of_the_whole(seed):
    rng = random.Random(seed)
    tok, _ = random_pipeline(rng)
    text = "".join(random_text(rng, FRAGMENTS, 20) for _ in range(600))
    found = (inner(tok).engine.next_cut(text, start) for start in range(0, len(text), 3))
    cuts = set(takewhile(lambda cut: cut < len(text), found))
    parts = parts_between(text, cuts)
    for parse_special in (False, True):
        how = {"add_special": False, "parse_special": parse_special}
        assert tok.encode_batch(parts, **how).ids.tolist() == tok.encode(text, **how)


@pytest.mark.parametrize(
    "unit",
    [
        "some words, ",
        "中文句子，",
        '{"a":12}',
        "e\u0301te\u0301 ",
        "हिन्दी भाषा ",
        "line\n",
        "-----\n",
    ],
)
def test_ordinary_text_in_any_script_has_safe_cuts(unit):
    tok, _ = huggingface(
        MODEL,
        normalizer=normalizers.NFC(),
        pre_tokenizer=pre.ByteLevel(add_prefix_space=False),
        added_tokens=[AddedToken("  ", normalized=True), AddedToken("<s>", special=True)],
    )
    assert 1000 < inner(tok).engine.next_cut(unit * 1000, 1000) < 1200


def test_added_tokens_are_found_at_every_offset_in_a_block(backend):
    for tokens in (["<s>"], ["x"], [f"{c}{c}!" for c in "bcdfghijklm"]):
        splitter = pre.ByteLevel(add_prefix_space=False)
        tok, reference = huggingface(MODEL, pre_tokenizer=splitter, added_tokens=tokens)
        for offset in range(130):
            text = "a" * offset + tokens[0]
            assert tok.encode(text) == reference.encode(text).ids


def test_a_special_token_that_is_not_allowed_hides_none_that_is():
    added = (spec.AddedToken("<a>", 256, special=True), spec.AddedToken("x<a>", 257, special=True))
    assert bytes_only(added_tokens=added).encode("x<a>", parse_special={"<a>"}) == [120, 256]
