import random

import pytest
from fitting import NAMES, PARTS, boundaries, check_truncate, tokenizer
from samples import random_text

import toksmith
from toksmith import _kernel, truncate
from toksmith._engine import break_tables

KEEPS = ["start", "end", "ends"]
FAMILY = "👩‍👩‍👧‍👦"


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("name", NAMES)
def test_what_is_kept_fits_and_one_more_grapheme_would_not(name, keep):
    rng = random.Random(0)
    for _ in range(60):
        text = random_text(rng, PARTS, rng.choice([10, 300]))
        check_truncate(tokenizer(name), text, rng.choice([2, 3, 10, 100]), keep)


def test_graphemes_are_those_of_the_standard():
    rng = random.Random(0)
    parts = [*"a\r\n\0\u0301\u200d\u200c\ufe0f\u0600\u0903🇫🇷👩🏽©क\u1112\u1161\u11ab가각"]
    parts.append("क्")  # Unicode 18, which `regex` may have, differs on a virama with no consonant
    for _ in range(2000):
        text = "".join(rng.choices(rng.sample(parts, 5), k=12))
        graphemes, cuts = _kernel.Graphemes(break_tables(), text), boundaries(text)
        assert [graphemes.end(cut) for cut in cuts[:-1]] == cuts[1:]
        assert sorted({graphemes.last(0, at) for at in range(len(text) + 1)}) == cuts


def test_a_word_is_kept_although_its_first_letters_cost_more(gpt2):
    assert gpt2.count("Hello wonderf") > 2
    assert truncate(gpt2, "Hello wonderful world " * 100, 2) == "Hello wonderful"


def test_a_text_that_fits_is_kept_although_its_start_alone_would_not():
    bert = tokenizer("bert-base-uncased")
    text = "a " * 20 + "xq" * 500  # a word of over 100 characters is one [UNK]
    for spaces in range(0, 200, 10):
        assert truncate(bert, " " * spaces + text, 23) == " " * spaces + text


@pytest.mark.parametrize("keep", ["start", "end"])
@pytest.mark.parametrize("grapheme", [FAMILY, "🇫🇷", "\r\n", "e\u0301", "\ud83d\ude00"])
def test_a_grapheme_is_kept_or_dropped_whole(grapheme, keep):
    tok = toksmith.load("bytes")
    size = tok.count(grapheme)
    assert truncate(tok, grapheme * 9, 3 * size - 1, keep) == grapheme * 2


def test_both_ends_share_the_tokens_with_the_marker(gpt2):
    text = "one two three four five six seven eight nine ten"
    assert truncate(gpt2, text, 4, "ends") == "one two nine ten"
    assert truncate(gpt2, text, 5, "ends", marker=" ...") == "one two ... nine ten"
    assert truncate(gpt2, text, 3, marker=" ...") == "one two ..."
    assert truncate(gpt2, text, 3, "end", marker="...") == "... nine ten"
    assert truncate(gpt2, text, 10, marker="...") == text


def test_tokens_are_counted_as_count_does(gpt2):
    bert = tokenizer("bert-base-uncased")
    assert truncate(bert, "a,b,c", 4) == "a,"
    assert truncate(bert, "a,b,c", 4, add_special=False) == "a,b,"
    text = "<|endoftext|>" * 2
    assert truncate(gpt2, text, 1) == "<"
    assert truncate(gpt2, text, 1, parse_special=iter(["<|endoftext|>"])) == "<|endoftext|>"


@pytest.mark.parametrize("keep", KEEPS)
@pytest.mark.parametrize("unit", ["word ", "a", "中"])
@pytest.mark.parametrize("name", ["gpt2", "one word", "own pattern"])
def test_only_about_the_part_kept_is_encoded(name, unit, keep, monkeypatch):
    tok, sizes = tokenizer(name), []
    for call in (tok.count, tok.tokenize):

        def spy(text, call=call, **options):
            sizes.append(len(text))
            return call(text, **options)

        monkeypatch.setattr(tok, call.__name__, spy)
    assert truncate(tok, unit * 500_000, 16, keep)
    assert sum(sizes) < 5000


@pytest.mark.parametrize(
    ("arguments", "error", "named"),
    [
        ({"max_tokens": -1}, ValueError, "negative"),
        ({"max_tokens": 1}, ValueError, "add_special=False"),
        ({"max_tokens": 2.5}, TypeError, "max_tokens must be an int"),
        ({"keep": "middle"}, ValueError, '"ends"'),
        ({"text": b"a"}, TypeError, "decode it"),
        ({"tok": "gpt2"}, TypeError, "toksmith.load"),
        ({"marker": "a b c d"}, ValueError, "marker"),
    ],
)
def test_a_bad_argument_is_named(arguments, error, named):
    usual = {"tok": tokenizer("bert-base-uncased"), "text": "a " * 9, "max_tokens": 5}
    with pytest.raises(error, match=named) as caught:
        truncate(**usual | arguments)
    assert isinstance(caught.value, toksmith.ToksmithError)
