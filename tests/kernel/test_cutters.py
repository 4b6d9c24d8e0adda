import random

import pytest
import tiktoken
from samples import bytes_only, words_of
from tokenizers import Regex, pre_tokenizers

from toksmith.errors import ToksmithError
from toksmith.spec import (
    BertSplit,
    Digits,
    FixedLength,
    Pattern,
    Punctuation,
    Split,
    UnicodeScripts,
    Whitespace,
    WhitespaceSplit,
)

BEHAVIORS = ["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
PATTERNS = [
    *(Pattern(s, "literal") for s in [" ", "a.", "中", ""]),
    *(
        Pattern(s, "oniguruma")
        for s in [
            r"\s",
            r"\s+",
            "a*",
            "|a",
            "^.",
            ".$",
            "(?<=a).",
            "(?=b)",
            r"\d{1,2}",
            "aa",
            " {2,}",
            "(?m).",
        ]
    ),
]
LLAMA3 = (
    r"(?i:'s|'t|'re|'ve|'m|'ll|'d)|[^\r\n\p{L}\p{N}]?\p{L}+|\p{N}{1,3}"
    r"| ?[^\s\p{L}\p{N}]+[\r\n]*|\s*[\r\n]+|\s+(?!\S)|\s+"
)


def random_text(rng):
    return "".join(rng.choices("aaab.  \n12²é中😀\U00011de0", k=rng.randint(0, 12)))


def splitter(steps):
    return bytes_only(*steps)


def spans(tok, data):
    tokens = tok.tokenize(data)
    words = {}
    for word, (start, end) in zip(tokens.word_ids, tokens.byte_offsets, strict=True):
        words[word] = (words.get(word, (start,))[0], end)
    return list(words.values())


def as_pre_tokenizer(step):
    if isinstance(step, Digits):
        return pre_tokenizers.Digits(step.individual)
    source = step.pattern.source
    pattern = source if step.pattern.dialect == "literal" else Regex(source)
    return pre_tokenizers.Split(pattern, step.behavior, step.invert)


def assert_cuts_as_tokenizers(steps, rng):
    split = splitter(steps)
    reference = pre_tokenizers.Sequence([as_pre_tokenizer(step) for step in steps])
    for text in (random_text(rng) for _ in range(30)):
        expected = [
            (len(text[:start].encode()), len(text[:end].encode()))
            for _, (start, end) in reference.pre_tokenize_str(text)
        ]
        assert spans(split, text.encode()) == expected, (steps, text)


@pytest.mark.parametrize("invert", [False, True])
@pytest.mark.parametrize("behavior", BEHAVIORS)
def test_each_behavior_cuts_as_tokenizers_does(behavior, invert):
    rng = random.Random(0)
    for pattern in PATTERNS:
        assert_cuts_as_tokenizers([Split(pattern, behavior, invert)], rng)


@pytest.mark.parametrize("individual", [False, True])
def test_digits_cuts_as_tokenizers_does(individual):
    assert_cuts_as_tokenizers([Digits(individual)], random.Random(0))


@pytest.mark.parametrize(
    ("step", "reference"),
    [
        (Whitespace(), pre_tokenizers.Whitespace()),
        (WhitespaceSplit(), pre_tokenizers.WhitespaceSplit()),
        (BertSplit(), pre_tokenizers.BertPreTokenizer()),
        (UnicodeScripts(), pre_tokenizers.UnicodeScripts()),
        (FixedLength(3), pre_tokenizers.FixedLength(3)),
        *((Punctuation(behavior), pre_tokenizers.Punctuation(behavior)) for behavior in BEHAVIORS),
    ],
    ids=str,
)
def test_each_named_splitter_cuts_as_tokenizers_does(step, reference):
    rng = random.Random(0)
    tok = splitter([step])
    characters = "aab  \n\xa0_$.、«12²é\u0301\u200dя中あーｱ😀\u0378"
    for text in ("".join(rng.choices(characters, k=rng.randint(0, 12))) for _ in range(500)):
        assert words_of(tok, text) == [word for word, _ in reference.pre_tokenize_str(text)]


def test_each_step_sees_the_words_of_the_last_as_whole_texts():
    rng = random.Random(0)
    steps = [Split(p, b, invert) for p in PATTERNS for b in BEHAVIORS for invert in (False, True)]
    steps += [Digits(), Digits(True)] * 10
    for _ in range(150):
        assert_cuts_as_tokenizers(rng.choices(steps, k=rng.randint(2, 3)), rng)


def test_text_that_tiktokens_pattern_misses_is_dropped():
    source, text = r"\p{L}++|\d{1,2}+", "été, 12345 中!"
    words = ["été".encode(), b"12", b"34", b"5", "中".encode()]
    ranks = {word: rank for rank, word in enumerate(words)}
    encoding = tiktoken.Encoding("test", pat_str=source, mergeable_ranks=ranks, special_tokens={})
    split = splitter([Split(Pattern(source, "tiktoken"), "removed", invert=True)])
    data = text.encode()
    assert [ranks[data[start:end]] for start, end in spans(split, data)] == encoding.encode(text)


def test_no_steps_leave_one_word_and_no_text_leaves_none():
    assert spans(splitter([]), "é a".encode()) == [(0, 4)]
    assert spans(splitter([]), b"") == []


@pytest.mark.parametrize(
    ("data", "expected"),
    [
        (b"a\xffb", [(1, 2)]),
        (b"\xc3\xa9\xe4\xb8", [(2, 3), (3, 4)]),
        (b"\xed\xa0\x80\xef\xbf\xbd", [(0, 1), (1, 2), (2, 3), (3, 6)]),
    ],
)
def test_each_bad_byte_is_one_symbol(data, expected):
    symbols = splitter([Split(Pattern(r"\p{So}", "oniguruma"), "removed", invert=True)])
    assert spans(symbols, data) == expected


def test_a_bad_pattern_is_refused_before_any_text():
    with pytest.raises(ToksmithError):
        splitter([Split(Pattern("(", "oniguruma"))])


@pytest.mark.parametrize("unit", [" ", "a", "\n", "中"])
def test_a_megabyte_of_one_character_is_one_word(unit):
    data = unit.encode() * 1_000_000
    assert spans(splitter([Split(Pattern("x|" + LLAMA3, "oniguruma"))]), data) == [(0, len(data))]
