import random
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import pytest
from fitting import NAMES, PARTS, check_chunks, tokenizer
from samples import GPT2, every_pair, random_text, splits

import toksmith
from toksmith import spec

WORDS = ["the", "wonderful", "river", "of", "tokenisation", "runs", "past", "a", "quiet", "mill"]
CODE = "```python\n# a comment\n\ndef f(x):\n    return x. y\n\n\nprint(f(1))\n```"


def sentence(rng):
    return " ".join(rng.choices(WORDS, k=rng.randint(4, 9))).capitalize() + ". "


def line(rng):
    return sentence(rng) + sentence(rng).rstrip() + "\n"


def paragraph(rng):
    return "".join(line(rng) for _ in range(rng.randint(1, 4))) + "\n"


def section(rng):
    title = rng.choice(["# Title\n", "### Title\n\n", "Title\n=====\n\n"])
    return title + paragraph(rng) + paragraph(rng)


def texts(text, limit, name="bytes"):
    return [chunk.text for chunk in check_chunks(tokenizer(name), text, limit)]


@pytest.mark.parametrize("name", NAMES)
def test_chunks_are_slices_that_fit_and_lose_nothing(name):
    rng = random.Random(0)
    for _ in range(80):
        text, limit = random_text(rng, PARTS, 200), rng.choice([8, 12, 40, 200])
        check_chunks(tokenizer(name), text, limit)
        check_chunks(tokenizer(name), text, limit, overlap=rng.randint(1, limit // 2))


@pytest.mark.parametrize("parse_special", [False, True])
@pytest.mark.parametrize(
    "fields",
    [
        {},
        {"normalizers": (spec.StripAccents(),)},
        {"normalizers": (spec.Prepend("a"),)},
        {"normalizers": (spec.NFKC(), spec.Nmt()), "splitters": (spec.BertSplit(),)},
        {"added_tokens": (spec.AddedToken("a. a", 999),)},
        {"added_tokens": (spec.AddedToken("a. a", 999, special=True),)},
        {"added_tokens": (spec.AddedToken(".", 999, special=True, rstrip=True),)},
    ],
)
def test_counts_are_exact_whether_or_not_a_space_is_a_safe_cut(fields, parse_special):
    words = fields.get("splitters", splits([GPT2]))
    fields = fields | {"splitters": (*words, spec.ByteLevel())}
    tok, rng = toksmith.Tokenizer(spec.Spec(model=every_pair("a .\n"), **fields)), random.Random(0)
    text = "".join(rng.choices(["a", "a. ", " ", "\u0301 ", "\xa8", "\n"], k=30_000))
    chunks = toksmith.chunk(tok, text, 150, 40, parse_special=parse_special)
    counts = tok.count_batch([chunk.text for chunk in chunks], parse_special=parse_special)
    assert [chunk.tokens for chunk in chunks] == list(counts)


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small"])
@pytest.mark.parametrize("make", [section, paragraph, line])
@pytest.mark.parametrize("newline", ["\n", "\r\n", "\r"])
def test_a_section_paragraph_or_line_that_fits_stays_whole(name, make, newline):
    tok, rng = tokenizer(name), random.Random(0)
    for _ in range(10):
        units = [make(rng).replace("\n", newline) for _ in range(12)]
        limit = max(map(tok.count, units)) + rng.choice([0, 0, 3, 40])
        ends = {len("".join(units[:n]).rstrip()) for n in range(13)}
        text = "".join(units)
        assert {len(text[: c.end].rstrip()) for c in check_chunks(tok, text, limit)} <= ends


@pytest.mark.parametrize(
    "units",
    [
        ["It cost 3.50, e.g. here. ", 'He said "stop it." ', "Is that all of it, then? "],
        ["今日は、晴れです。", "「明日は雨、かな？」", "分からないが、多分。"],
        ["यह एक वाक्य है। ", "वह भी एक है। ", "और यह तीसरा। "],
        ["هل هذا سؤال؟ ", "نعم إنه كذلك. ", "وهذا هو الثالث. "],
        ["wonderful ", "tokenisation ", "everywhere "],
        ["今天天气好，", "我们去公园、", "还有博物馆"],
        ["example.", "computers/", "directory"],
    ],
)
def test_sentences_then_words_then_punctuation_are_found_in_any_script(units):
    limit = max(len(unit.encode()) for unit in units) + 2
    assert texts("".join(units), limit) == units


def test_a_heading_stays_with_its_text():
    text = "Some text.\n\n# Part\n\n## Title\n\nA first sentence. A second sentence."
    assert texts(text, 40) == [
        "Some text.\n\n",
        "# Part\n\n## Title\n\nA first sentence. ",
        "A second sentence.",
    ]


def test_a_comment_is_no_heading():
    assert texts("a = 1\n# one\n# two\nb = 2\nc = 3\n", 25)[0] == "a = 1\n# one\n# two\nb = 2\n"


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small"])
@pytest.mark.parametrize("overlap", [0, 10])
@pytest.mark.parametrize(
    "block",
    [
        CODE,
        CODE.replace("\n", "\r\n"),
        CODE.replace("`", "~"),
        f"````\n{CODE}\n````",
        "> " + CODE.replace("\n", "\n> "),
        "1. " + CODE.replace("\n", "\n   "),
    ],
)
def test_a_code_block_that_fits_stays_whole(name, overlap, block):
    tok, rng = tokenizer(name), random.Random(0)
    for spare in range(0, 40, 3):
        before = rng.choice(["", "# Title\n\n", line(rng), paragraph(rng)])
        chunks = check_chunks(
            tok, f"{before}{block}\n{line(rng)}", tok.count(block) + spare, overlap
        )
        assert any(block in chunk.text for chunk in chunks)


def test_a_code_block_that_does_not_fit_is_cut_between_lines():
    assert all(text.endswith("\n") for text in texts(CODE + "\n", 30))


def test_the_overlap_is_in_tokens_and_starts_at_a_word(gpt2):
    text = " ".join(random.Random(0).choices(WORDS, k=500))
    chunks = check_chunks(gpt2, text, 40, overlap=10)
    for before, after in pairwise(chunks):
        assert 8 <= gpt2.count(text[after.start : before.end]) <= 10
        assert " " in text[after.start - 1 : after.start + 1]


@pytest.mark.parametrize("grapheme", ["中", "🇫🇷", "e\u0301"])
def test_without_words_the_overlap_is_as_many_graphemes_as_fit(grapheme):
    size = len(grapheme.encode())
    chunks = check_chunks(tokenizer("bytes"), grapheme * 100, 10 * size, overlap=4 * size - 1)
    assert {a.end - b.start for a, b in pairwise(chunks)} == {3 * len(grapheme)}


def test_threads_chunk_long_texts_with_a_pattern_that_has_no_safe_cuts():
    tok, text = tokenizer("own pattern"), "".join(line(random.Random(n)) for n in range(100))
    with ThreadPoolExecutor(3) as pool:
        found = list(pool.map(lambda _: toksmith.chunk(tok, text, 200, 20), range(3)))
    assert found == [check_chunks(tok, text, 200, 20)] * 3


def test_a_grapheme_that_does_not_fit_is_cut_between_characters():
    assert texts("a👩‍👧b🇫🇷", 8) == ["a", "👩‍", "👧", "b", "🇫🇷"]


def test_a_character_that_does_not_fit_is_an_error():
    with pytest.raises(toksmith.ArgumentError, match=r"U\+4E2D at position 2 takes 3 tokens"):
        texts("ab中", 2)


def test_an_empty_text_has_no_chunks_and_any_limit_is_taken(gpt2):
    assert toksmith.chunk(gpt2, "", 5) == []
    assert toksmith.chunk(gpt2, " \n", 10**30) == [(" \n", 0, 2, 2)]


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small", "one word"])
@pytest.mark.parametrize(
    "unit", ["a", " ", "\n", "中", "\u0301", "🇫", ")", ".", "```\n", "# a\n\n"]
)
def test_a_long_run_makes_few_chunks(name, unit):
    tok, text = tokenizer(name), unit * 20_000 + "end"
    chunks = toksmith.chunk(tok, text, 100)
    assert "".join(chunk.text for chunk in chunks) == text
    assert max(tok.count_batch([chunk.text for chunk in chunks])) <= 100
    assert len(chunks) <= len(text.encode()) / 40


@pytest.mark.parametrize(
    ("limit", "overlap", "named"),
    [(2, 0, "no room"), (1, 0, "add_special"), (10, 8, "from 0 to 7"), (10, -1, "from 0 to 7")],
)
def test_a_limit_that_leaves_no_room_is_an_error(limit, overlap, named):
    with pytest.raises(toksmith.ArgumentError, match=named):
        toksmith.chunk(tokenizer("bert-base-uncased"), "text", limit, overlap)


def test_special_tokens_are_counted_as_count_does(gpt2):
    text = "<|endoftext|> " * 2
    assert len(toksmith.chunk(gpt2, text, 4)) > 1
    assert toksmith.chunk(gpt2, text, 4, parse_special={"<|endoftext|>"}) == [(text, 0, 28, 4)]
