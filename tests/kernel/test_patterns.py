"""Whole texts through the automaton and the backtracker, and what the automaton proves."""

import random
from itertools import accumulate, islice, product

import pytest
from random_patterns import random_pattern
from samples import GPT2, O200K, bytes_only, every_pair, parts_between, random_text, words_of
from tokenizers import Regex, normalizers, pre_tokenizers

import toksmith
from toksmith._core import inner
from toksmith._engine.patterns.cutter import Verdict, cutter_for, matcher_for
from toksmith._engine.patterns.tables import find_matches
from toksmith.spec import ByteLevel, Pattern, Replace, Spec, Split

BEHAVIORS = ["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
LONG_SIGHTED = {
    "cased": "x|" + O200K,
    "gaps": r" ?\p{L}+|\p{N}{2}",
    "digits from the right": r"\p{N}{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\s+$",
    "empty matches": r"(?=(\d{3})+(?!\d))|\b",
    "resuming": r"\A\d{3}|\G\d{3}|\G\s",
    "echoes": r" ?(?<g>\S)\k<g>{3}|\w{1,16}|\s{0,4}\n",
    "rare": r"[ s]{2,}(?<!a  )",
    "never agrees": r"(?m).{7}",
    "references": r"(\w\w?)\1|(?<=\b.)'",
}


def split(source, behavior="isolated", invert=False):
    return Split(Pattern(source, "oniguruma"), behavior, invert)


def expected_words(steps, text):
    each = [pre_tokenizers.Split(Regex(s.pattern.source), s.behavior, s.invert) for s in steps]
    return [word for word, _ in pre_tokenizers.Sequence(each).pre_tokenize_str(text)]


def long_text(rng, size):
    text = ""
    while len(text) < size:
        text += random_text(rng)
    return text[:size]


@pytest.mark.parametrize("name", LONG_SIGHTED)
def test_a_text_of_any_length_is_cut_as_tokenizers_cuts_it(name, backend):
    rng = random.Random(name)
    for size in (1, 63, 64, 143, 144, 145, 1199, 1200, 1500, 20_000):
        steps = [split(LONG_SIGHTED[name], rng.choice(BEHAVIORS), rng.random() < 0.3)]
        text = long_text(rng, size)
        assert words_of(bytes_only(*steps), text) == expected_words(steps, text)


@pytest.mark.parametrize("seed", range(20))
def test_each_pattern_cuts_the_words_of_the_one_before(seed):
    rng = random.Random(seed)
    sources = rng.choices(list(LONG_SIGHTED.values()), k=3)
    steps = [split(source, rng.choice(BEHAVIORS), rng.random() < 0.3) for source in sources]
    text = long_text(rng, 3000)
    assert words_of(bytes_only(*steps), text) == expected_words(steps, text)


@pytest.mark.parametrize("name", LONG_SIGHTED)
def test_a_long_text_is_replaced_in_as_tokenizers_does(name):
    source, text = LONG_SIGHTED[name], long_text(random.Random(name), 30_000)
    tok = bytes_only(normalizers=(Replace(Pattern(source, "oniguruma"), "•"),))
    expected = normalizers.Replace(Regex(source), "•").normalize_str(text)
    assert bytes(tok.encode(text)).decode() == expected


@pytest.mark.parametrize(
    ("source", "unit"),
    [
        *((source, "It was 1234, or so.\n") for source in [*LONG_SIGHTED.values()][:-2]),
        (".", "ACGT"),
    ],
)
def test_a_text_has_safe_cuts_that_change_no_id(source, unit):
    model = every_pair(unit)
    steps = (split(source), split(r"\s+"), ByteLevel())
    tok, text = toksmith.Tokenizer(Spec(model=model, splitters=steps)), unit * 500
    cuts = [inner(tok).engine.next_cut(text, start) for start in range(0, 1000, 97)]
    assert max(cuts) < 1600
    assert [i for part in parts_between(text, cuts) for i in tok.encode(part)] == tok.encode(text)


def random_steps(rng):
    """Yield steps that have an automaton, and that tokenizers takes."""
    while True:
        step = split(random_pattern(rng, 1), rng.choice(BEHAVIORS), rng.random() < 0.3)
        try:
            Regex(step.pattern.source)
            if cutter_for(step).matcher.automaton:
                yield step
        except Exception:  # tokenizers has no narrower type
            continue


def short_texts(rng):
    return ["".join(rng.choices("aaabbAs1 \n", k=rng.randint(2, 8))) for _ in range(40)]


@pytest.mark.parametrize("seed", range(10))
def test_the_sides_of_a_place_that_is_not_unsafe_are_cut_alike_apart(seed):
    rng, claims = random.Random(seed), 0
    for step in islice(random_steps(rng), 10):
        cutter = cutter_for(step)
        for text in short_texts(rng):
            at = rng.randrange(1, len(text))
            left, right = (cutter.matcher.alphabet.symbol(ord(c)) for c in text[at - 1 : at + 1])
            if (verdict := cutter.verdicts[left][right]) == Verdict.UNSAFE:
                continue
            whole, before, after = (expected_words([step], t) for t in (text, text[:at], text[at:]))
            joined = [*before[:-1], "".join(before[-1:] + after[:1]), *after[1:]]
            assert whole in [before + after, joined][: 3 - verdict], (step, text, at)
            claims += 1
    assert claims > 20


@pytest.mark.parametrize("seed", range(10))
def test_a_word_may_hold_each_of_its_parts_and_little_else(seed):
    rng, ruled_out = random.Random(seed), 0
    for step in islice(random_steps(rng), 10):
        for text in short_texts(rng):
            for word in expected_words([step], text):
                assert cutter_for(step).may_hold(word[rng.randrange(len(word)) :][:3]), (step, text)
            ruled_out += not cutter_for(step).may_hold(text)
    assert ruled_out > 20


def test_cutters_are_called_the_same_only_if_their_words_are():
    rng = random.Random(0)
    steps = random_steps(rng)
    texts = ["".join(text) for size in (1, 2, 3) for text in product("ab1 \n", repeat=size)]
    cutters = {step: cutter_for(step) for step in islice(steps, 40)}
    words = {step: [expected_words([step], text) for text in texts] for step in cutters}
    same = [(a, b) for a, b in product(words, words) if cutters[a].is_same_as(cutters[b])]
    assert len(same) > len(words)
    assert [(a, b) for a, b in same if words[a] != words[b]] == []


@pytest.mark.parametrize(
    ("source", "unit", "size"),
    [
        (r"(?:a|aa)+b|[\s\S]", "a", 1),
        (r"(?:a+)+b|a", "a", 1),
        (r"a(?=a*$)", "a", 1),
        (r"\d{1,3}(?=(?:\d{3})*(?!\d))", "7", 3),
        (r"\s*\n|\s", " ", 1),
    ],
)
def test_a_pattern_that_would_backtrack_for_ever_takes_a_long_run(source, unit, size):
    found = find_matches(Pattern(source, "oniguruma"), unit.encode() * 150_000)
    assert [end for _, end in found] == list(accumulate([size] * (150_000 // size)))


@pytest.mark.parametrize("text", ["a" * 60 + "!b", ("a" * 30 + "!b ") * 300])
def test_a_back_reference_may_backtrack_only_so_far(text):
    tok = bytes_only(split(" "), split(r"(a|aa){1,99}\1b"))
    assert words_of(tok, "aaab c") == ["aaab", " ", "c"]
    with pytest.raises(toksmith.UnsupportedError, match="over 1000 steps a character"):
        tok.encode(text)


def test_backtracking_may_keep_only_so_many_choices_open():
    text = '"' + "a" * 50_000 + '"'
    assert words_of(bytes_only(split(r"""(["'])(?:\\.|(?!\1).)*\1""")), text) == [text]
    with pytest.raises(toksmith.UnsupportedError, match="over 10 a character"):
        bytes_only(split("(?:" + "(?:|x)" * 50 + r"(a))*\1")).encode(text)


@pytest.mark.parametrize("source", [*[*LONG_SIGHTED.values()][:-1], GPT2, r"(?<=^|ab|\s)c"])
def test_only_a_true_back_reference_or_a_nested_look_behind_needs_the_backtracker(source):
    assert matcher_for(Pattern(source, "oniguruma")).automaton


def test_a_pattern_with_too_large_an_automaton_is_searched_for_if_each_search_is_short():
    source = r"[\w.%+-]{1,64}@[a-z0-9.-]{1,255}\.[a-z]{2,24}\b\S*"
    steps, text = [split(source)], f"to a.b@c-d.example.org/x, {'a' * 5000}@b.cc @{'b.' * 500}"
    assert not matcher_for(steps[0].pattern).automaton
    assert words_of(bytes_only(*steps), text) == expected_words(steps, text)


def test_a_list_of_words_has_an_automaton():
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdefghijklmnopqrstuvwxyz", k=7)) for _ in range(150)]
    steps, text = [split("|".join(words))], " ".join(words).replace("e", "")
    assert words_of(bytes_only(*steps), text) == expected_words(steps, text)
