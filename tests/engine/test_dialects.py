import random
from functools import cache
from itertools import chain, pairwise

import pytest
import tiktoken
from random_patterns import random_pattern
from tokenizers import Regex, decoders, pre_tokenizers

from toksmith._engine import unicode
from toksmith._engine.patterns.cutter import matcher_for
from toksmith._engine.patterns.tables import find_matches
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import Pattern

DIALECTS = ["oniguruma", "tiktoken"]
CONTRACTIONS = "(?i:'s|'t|'re|'ve|'m|'ll|'d)"
UPPER, LOWER = r"[\p{Lu}\p{Lt}\p{Lm}\p{Lo}\p{M}]", r"[\p{Ll}\p{Lm}\p{Lo}\p{M}]"
SPACES = r"\s*[\r\n]+|\s+(?!\S)|\s+"


def cased_words(upper, lower, suffix):
    prefix = r"[^\r\n\p{L}\p{N}]?"
    return f"{prefix}{upper}*{lower}+{suffix}|{prefix}{upper}+{lower}*{suffix}"


REAL = {
    "bloom": " ?[^(\\s|[.,!?…。，、।۔،])]+",
    "falcon": "[0-9][0-9][0-9]",
    "clip": r"<\|startoftext\|>|'s|'t|'re|'ve|'m|'ll|'d|[\p{L}]+|[\p{N}]|[^\s\p{L}\p{N}]+",
    "deepseek": r"""[!"#$%&'()*+,\-./:;<=>?@\[\\\]^_`{|}~][A-Za-z]+"""
    rf"|[^\r\n\p{{L}}\p{{P}}\p{{S}}]?[\p{{L}}\p{{M}}]+| ?[\p{{P}}\p{{S}}]+[\r\n]*|{SPACES}",
    "deepseek-llm": r"\s?[!-/:-~！-／：-～‘-‟　-。]+|\s+$|[一-龥ࠀ-一가-퟿]+",
    "cl100k": r"'(?i:[sdmt]|ll|ve|re)|[^\r\n\p{L}\p{N}]?+\p{L}++|\p{N}{1,3}+"
    r"| ?[^\s\p{L}\p{N}]++[\r\n]*+|\s++$|\s*[\r\n]|\s+(?!\S)|\s",
    "gpt-4o": cased_words(UPPER, LOWER, CONTRACTIONS + "?")
    + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n/]*|"
    + SPACES,
    "tekken": cased_words(UPPER, LOWER, "") + r"|\p{N}| ?[^\s\p{L}\p{N}]+[\r\n/]*|" + SPACES,
    "kimi-k2": r"[\p{Han}]+|"
    + cased_words(*(c[:-1] + r"&&[^\p{Han}]]" for c in (UPPER, LOWER)), CONTRACTIONS + "?")
    + r"|\p{N}{1,3}| ?[^\s\p{L}\p{N}]+[\r\n]*|"
    + SPACES,
    "digits from the right": r"\d{1,3}(?=(?:\d{3})*\b)",
    "spaced words": r" ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+",
}


def random_texts(characters, count, length):
    rng = random.Random(0)
    return ["".join(rng.choices(characters, k=rng.randint(1, length))) for _ in range(count)]


TEXTS = (
    "He'S  we'LL it'ſ 1234567\r\n\n",
    "中文、HTTPServer नमस्ते. ",
    "a{,}a{2}a{ ]-&<a>\x1b\x08\n\n",
    *random_texts("aab", 12, 8),
    *random_texts("aaabbAB1 \n", 25, 10),
    *random_texts("absStkK\u212aſßéÉǅ1٣²_-'$。中 \n\r\x1c\x85\u0301\u200d😀\U00010940", 40, 10),
)


@cache
def substrings(texts):
    """A vocabulary in which every match is one token."""
    found = {t[i:j] for t in texts for j in range(len(t) + 1) for i in range(j + 1)}
    return sorted(piece.encode() for piece in found)


def reference(source, dialect, texts):
    """The matches in each text. tokenizers shows its empty ones only by replacing them."""
    if dialect == "oniguruma":
        mark = decoders.Replace(Regex(source), "•")
        keep = pre_tokenizers.Split(Regex(source), "removed", invert=True)
        return [(mark.decode([t]), [word for word, _ in keep.pre_tokenize_str(t)]) for t in texts]
    pieces = substrings(texts)
    ranks = {piece: rank for rank, piece in enumerate(pieces)}
    encoding = tiktoken.Encoding("test", pat_str=source, mergeable_ranks=ranks, special_tokens={})
    return [[pieces[rank].decode() for rank in encoding.encode_ordinary(t)] for t in texts]


def matches(source, dialect, text):
    data = text.encode()
    return [data[start:end].decode() for start, end in find_matches(Pattern(source, dialect), data)]


def assert_same_matches(source, dialect, texts=TEXTS):
    for text, expected in zip(texts, reference(source, dialect, texts), strict=True):
        found = matches(source, dialect, text)
        if dialect == "oniguruma":
            data = text.encode()
            edges = [0, *chain(*find_matches(Pattern(source, dialect), data)), len(data)]
            marked = "•".join(data[start:end].decode() for start, end in [*pairwise(edges)][::2])
            found = (marked, [word for word in found if word])
        assert found == expected, (source, text)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize("name", REAL)
def test_real_patterns_match_as_in_their_library(name, dialect):
    assert_same_matches(REAL[name], dialect)


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "source",
    r"""
    a{1,2}+ a{2}? a{2}?b a?+a a+b?a* a{1}{2} a{,2} a{,} a{ a* |a (?:a|ab)(?:b|) (?>a|ab)b
    ^ $ \n^ .\Z .\z \A. (?m)^. (?m).$ (?m). .\b \B. (?<=^|\s). (?<!a|bb)b (?<name>a)b
    (?i)'s a(?i)b|a (a(?i)b)a (?:a(?i)b)a (?i)a(?-i:b) (?i)[j-l] (?i)[^k] (?i)[[^a]&&[a-cA-C]]
    (?i)\p{Lu} (?i)\P{Lu} (?i)[^\p{Lu}] (?i)[^\P{Lu}] (?i)[a&&A] (?i)[^[:^upper:]]
    \w [\w] \W [\W] \d \s \h+ \H \p{^L} \P{^L} \p{Uppercase_Letter} \p{Latn} \p{Emoji}
    [[:alpha:]] [[:^punct:]] [:alpha:] []a] [^]a] [a-] [-a] [a-c-e] [\s-] [^a-c&&b] [^\s\S]
    \G. \Ga|b (.)\1 (a|ab)\1 (?<g>.)\k<g>{1,2}? (a+)b\1 (a)?b\1 (.)(?!\1). (?:(a)|b)+\1 (?=(a+))\1b
    (?<=\ba). (?<=(?:ab|ba)a). (?<!a[ab]{2})b (?>a+)a (?>a*?)b (?>(?>a|ab)b?|b)a
    \R \R\n \R+ \N+ \N{2} (?m)\N a(?#\))b a(?#)+ a+(?#)? a+(?#)+a
    \x61\u00e9|\x{1F600} \e[\b] \-\& [^a]|[^b]
    """.split(),  # noqa: SIM905
)
def test_each_construct_means_what_its_dialect_says(source, dialect):
    assert_same_matches(source, dialect)


@pytest.mark.parametrize("source", [r"\pL\PN", r"(?s).", r"\p{sc=Han}", r"\xe9|\u{4e2d}", "(?i)ß"])
def test_tiktokens_own_syntax_is_understood(source):
    assert_same_matches(source, "tiktoken")


@pytest.mark.parametrize(
    "source",
    [
        r"\p{Alnum}",
        r"\P{Blank}",
        r"\p{Graph}",
        r"\p{Print}",
        r"\p{XDigit}",
        r"\p{Word}",
        r"[\p{Word}]",
        r"\012",
    ],
)
def test_onigurumas_own_syntax_is_understood(source):
    assert_same_matches(source, "oniguruma")


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "source",
    [
        "a b # c\n | \\ 1 # d",
        "a + ?",
        "a+ +a",
        "a {2} ?b",
        "[a #]+",
        "a\fb",
        "(?-x:a )b",
        "( a ) \\1",
    ],
)
def test_a_pattern_may_be_spaced_out(source, dialect):
    assert_same_matches("(?x)" + source, dialect)


@pytest.mark.parametrize("name", ["L", "Lu", "Cn", "Nd"])
def test_a_large_class_holds_exactly_its_pinned_members(name):
    spans = unicode.ranges(name)
    edges = sorted({c for a, b in spans for c in (a - 1, a, b - 1, b) if c < 0x110000})
    inside = {c for a, b in spans for c in (a, b - 1)}
    text = "".join(chr(c) for c in edges if not 0xD800 <= c < 0xE000)
    assert set(map(ord, matches(rf"\p{{{name}}}", "tiktoken", text))) == inside


def test_the_deepest_pattern_allowed_compiles():
    source = "(?>b|a" * 19 + r"\p{L}" + ")?+?+" * 19
    assert matches(source, "oniguruma", "aab")[0] == "aab"


def test_a_literal_matches_only_itself():
    assert matches(r"(a.\d", "literal", r"(ab1 (a.\d") == [r"(a.\d"]


def compare_if_both_take(source, dialect):
    try:
        reference(source, dialect, ("a",))
    except Exception:  # tokenizers has no narrower type
        return False
    try:
        # On a long text, a random pattern can backtrack for hours.
        assert_same_matches(source, dialect, tuple(text[:10] for text in TEXTS))
    except UnsupportedError:
        return False
    return True


@pytest.mark.parametrize("dialect", DIALECTS)
def test_random_patterns_match_exactly_or_are_refused(dialect):
    rng = random.Random(0)
    assert sum(compare_if_both_take(random_pattern(rng), dialect) for _ in range(250)) > 100


@pytest.mark.parametrize(
    ("source", "dialect", "construct"),
    [
        (r"\1(a)", "tiktoken", "back-reference to 1"),
        (r"(?i)(a)\1", "tiktoken", "case-insensitive back-reference"),
        (r"\101", "oniguruma", "octal"),
        (r"\Ga*", "oniguruma", "can be empty"),
        ("[ab]{20}a.*c", "oniguruma", "more than 4,000 states"),
        ("(?:[ab]{1,40}c?){1,80}d", "oniguruma", "steps to build"),
        pytest.param("".join(map(chr, range(256, 600))), "tiktoken", "kinds", id="many kinds"),
        (r"\X", "oniguruma", r"escape \\X"),
        (r"\xc3\xa9", "oniguruma", "raw byte"),
        (r"\p{Klingon}", "oniguruma", "Klingon"),
        (r"\<a", "tiktoken", "word boundary"),
        ("(?U)a+", "tiktoken", r"flag \(\?U\)"),
        ("(?x)a{1, 2}", "tiktoken", "inside a repeat's braces"),
        ("(?~a)", "oniguruma", r"opens with \(\?~"),
        ("[a-c--b]", "tiktoken", "operator --"),
        ("(?<=a+)b", "oniguruma", "look-behind"),
        ("(?:a|)*", "tiktoken", "can match nothing"),
        ("a+a|a+b", "tiktoken", "ambiguous"),
        ("a+b?a+", "tiktoken", "both sides"),
        ("(?:a+(?:ba+)?)+", "tiktoken", "starts and ends"),
        ("(?:a+?)*", "oniguruma", "lazy"),
        (r"[[^\x00-é]]", "oniguruma", "nested negated"),
        ("[^[^[:^ascii:]]]", "oniguruma", "doubly negated"),
        ("(?i)ß", "oniguruma", "'ß'"),
        ("(?i)'St", "oniguruma", "'St'"),
        (r"(?i)[\p{L}]", "oniguruma", "'ß'"),
        pytest.param("a" * 10_001, "literal", "10,000 characters", id="long"),
        pytest.param("(" * 5000, "tiktoken", "nesting", id="deep groups"),
        pytest.param("[" * 5000, "oniguruma", "nesting", id="deep brackets"),
        pytest.param("(?i)" + "[ -\uffff]" * 1000, "tiktoken", "ranges", id="many folds"),
        ("a{2}{2}{2}", "oniguruma", "three quantifiers"),
        pytest.param("a{" + "9" * 5000 + "}", "tiktoken", "count", id="huge count"),
        pytest.param(r"\w" * 5000, "tiktoken", "ranges", id="many classes"),
        ("a{1001}", "oniguruma", "count"),
        ("(?:a{1000}){1000}", "tiktoken", "repeats that come to"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(source, dialect, construct):
    with pytest.raises(UnsupportedError, match=f"has .*{construct}"):
        matcher_for(Pattern(source, dialect))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "source", ["(a", "a)", "(?", "[a", "[]", "[b-a]", r"[a-\d]", "*a", "a|+", "a\\", r"\p{L"]
)
def test_a_malformed_pattern_is_a_format_error(source, dialect):
    with pytest.raises(Exception, match=r"(?i)error"):
        reference(source, dialect, ("a",))
    with pytest.raises(FormatError, match="position"):
        matcher_for(Pattern(source, dialect))
