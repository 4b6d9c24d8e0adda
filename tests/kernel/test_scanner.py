import random
from functools import cache
from itertools import product

import pytest
import tokenizers
from reference.split import isolate
from samples import GPT2, LLAMA3, O200K, SCANNED, bytes_only, random_text, splits, words_of

from toksmith._core import inner
from toksmith.spec import Digits


@cache
def scanner(name):
    tok = bytes_only(*splits(SCANNED[name]))
    assert inner(tok).scanner == "vector"
    return tok


def expected_words(name, text):
    return isolate([pattern.replace("+$", r"+\Z") for pattern in SCANNED[name]], text)


@cache
def random_cases(name):
    rng = random.Random(name)
    texts = [random_text(rng) for _ in range(400)]
    texts.append("".join(texts))  # many tiles
    return [(text, expected_words(name, text)) for text in texts]


@pytest.mark.parametrize("name", SCANNED)
def test_words_are_the_patterns_matches(name, backend):
    for text, words in random_cases(name):
        assert words_of(scanner(name), text) == words


@pytest.mark.parametrize("name", ["gpt2", "smollm", "cl100k", "o200k", "deepseek"])
def test_every_short_string_of_classes_is_split_right_across_a_block_edge(name):
    for i, classes in enumerate(product("sS中\u0301'/ \u3000\n1\0", repeat=4)):
        text = "x" * (55 + i % 10) + "".join(classes)
        assert words_of(scanner(name), text) == expected_words(name, text)


@pytest.mark.parametrize(
    "text",
    [
        "it's中Ab it's中A it'sA we'll's's",
        "!!\u0301\n/!\u0301a !\u0301 \u0301!\u0301\u0301!!\u0301's",
        "a;\n/\u0301b;\n//!\u0301c",
        "中ABC 中A中B aB中C 中A's",
        "a\n  \n  b\n\u3000\u3000c\n  ",
        "12345１２３４\U0001d7d7\U0001d7d7 1",
        "1" * 140 + " 12 1234.12345678,1234５6789 " + "1" * 70 + "５" + "1" * 70,
    ],
)
@pytest.mark.parametrize("name", ["cl100k", "o200k", "deepseek"])
def test_the_rare_rules_hold_at_every_offset_in_a_block(name, text, backend):
    for offset in range(65):
        shifted = "-" * offset + " " + text
        assert words_of(scanner(name), shifted) == expected_words(name, shifted)


@pytest.mark.parametrize("pattern", [GPT2, LLAMA3, O200K])
def test_only_the_references_letters_make_contractions(pattern):
    text = "".join(f"a'{chr(c)}a a'{chr(c)}ea a'l{chr(c)}a " for c in range(0x2200))
    reference = tokenizers.pre_tokenizers.Split(tokenizers.Regex(pattern), "isolated")
    expected = [word for word, _ in reference.pre_tokenize_str(text)]
    assert words_of(bytes_only(*splits([pattern])), text) == expected


def test_the_digits_step_knows_newer_digits_than_patterns_do():
    tok = bytes_only(Digits(individual=True), *splits([GPT2]))
    assert inner(tok).scanner == "vector"
    assert words_of(tok, "  \U00011de0\U00011de1!") == ["  ", "\U00011de0", "\U00011de1", "!"]


@pytest.mark.parametrize("name", ["gpt2", "llama3", "o200k", "deepseek"])
def test_a_byte_that_is_not_utf8_splits_as_a_replacement_character_does(name, backend):
    rng = random.Random(name)
    fragments = [
        b"a",
        b" ",
        b"\n",
        b"1",
        b"\xff",
        b"\x80",
        b"\xe4\xb8",
        b"\xad",
        b"\xc3",
        b"\xcc\x81",
    ]
    fragments += [b"\xed\xa0\x80", b"\xc0\x80", b"\xf4\x90\x80\x80", b"\xf0\x9f", b"\xe0\x80"]
    for _ in range(200):
        data = b"".join(rng.choices(fragments, k=rng.randint(1, 90)))
        characters = data.decode(errors="surrogateescape")
        replaced = "".join("\ufffd" if "\udc80" <= c <= "\udcff" else c for c in characters)
        tokens = scanner(name).tokenize(data)
        word_at = {
            start: word for (start, _), word in zip(tokens.offsets, tokens.word_ids, strict=True)
        }
        expected = [i for i, word in enumerate(expected_words(name, replaced)) for _ in word]
        assert bytes(tokens.ids) == data
        assert list(word_at.values()) == expected
