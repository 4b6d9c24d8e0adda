import random
from functools import cache

import pytest
import tiktoken
from tokenizers import Regex, decoders, pre_tokenizers

from toksmith._engine import unicode
from toksmith._engine.patterns import compile_pattern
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


def assert_same_matches(source, dialect, texts=TEXTS):
    pattern = compile_pattern(Pattern(source, dialect))
    for text, expected in zip(texts, reference(source, dialect, texts), strict=True):
        found = [match[0] for match in pattern.finditer(text)]
        if dialect == "oniguruma":
            found = (pattern.sub("•", text), [word for word in found if word])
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
    \x61\u00e9|\x{1F600} \e[\b] \-\& [^a]|[^b]
    """.split(),  # noqa: SIM905
)
def test_each_construct_means_what_its_dialect_says(source, dialect):
    assert_same_matches(source, dialect)


@pytest.mark.parametrize("source", [r"\pL\PN", r"(?s).", r"\p{sc=Han}", r"\xe9|\u{4e2d}", "(?i)ß"])
def test_tiktokens_own_syntax_is_understood(source):
    assert_same_matches(source, "tiktoken")


@pytest.mark.parametrize("name", ["L", "Lu", "Cn", "Nd"])
def test_a_large_class_holds_exactly_its_pinned_members(name):
    spans = unicode.ranges(name)
    edges = sorted({c for a, b in spans for c in (a - 1, a, b - 1, b) if c < 0x110000})
    inside = {c for a, b in spans for c in (a, b - 1)}
    pattern = compile_pattern(Pattern(rf"\p{{{name}}}", "tiktoken"))
    assert {c for c in edges if pattern.match(chr(c))} == inside


def test_the_deepest_pattern_allowed_compiles():
    source = "(?>b|a" * 19 + r"\p{L}" + ")?+?+" * 19
    assert compile_pattern(Pattern(source, "oniguruma")).match("aab")[0] == "aab"


def test_a_literal_matches_only_itself():
    pattern = compile_pattern(Pattern(r"(a.\d", "literal"))
    assert pattern.findall(r"(ab1 (a.\d") == [r"(a.\d"]


def random_class(rng, depth=2):
    parts = ["a", "b", "B", "k", "a-z", "A-b", "é-ǅ", r"\s", r"\S", r"\h", r"\n", "[:^space:]"]
    inside = "".join(
        random_class(rng, depth - 1) if depth and rng.random() < 0.2 else rng.choice(parts)
        for _ in range(rng.randint(1, 3))
    )
    if depth and rng.random() < 0.2:
        inside += "&&" + random_class(rng, depth - 1)
    return f"[{rng.choice(['', '^'])}{inside}]"


def random_item(rng, depth):
    roll = rng.random()
    if roll < 0.08:
        return rng.choice(["^", "$", r"\A", r"\z", r"\Z", "(?i)", "(?m)", "(?-i)"])
    if depth and roll < 0.2:
        return f"(?{rng.choice(['=', '!', '<=', '<!'])}{random_pattern(rng, depth - 1)})"
    if depth and roll < 0.45:
        atom = f"({rng.choice(['', '?:', '?:', '?>', '?i:'])}{random_pattern(rng, depth - 1)})"
    elif roll < 0.55:
        atom = random_class(rng)
    else:
        atom = rng.choice([*"aaaabbbAs .", r"\s", r"\S", r"\d", r"\n", r"\p{Lt}"])
    if rng.random() < 0.5:
        return atom
    count = rng.choice([*"??**++", "{2}", "{1,2}", "{,2}", "{2,}", "{2,3}", "{1}"])
    return atom + count + rng.choice(["", "", "", "?", "+"])


def random_pattern(rng, depth=2):
    return "|".join(
        "".join(random_item(rng, depth) for _ in range(rng.choice([0, 1, 1, 1, 1, 2, 2, 2, 3, 4])))
        for _ in range(rng.choice([1, 1, 2, 3]))
    )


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
        (r"(a)\1", "tiktoken", "back-reference"),
        (r"\X", "oniguruma", r"escape \\X"),
        (r"\xc3\xa9", "oniguruma", "raw byte"),
        (r"\p{Klingon}", "oniguruma", "Klingon"),
        (r"\<a", "tiktoken", "word boundary"),
        ("(?x)a b", "tiktoken", r"flag \(\?x\)"),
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
        ("(?:a{1000}){1000}", "tiktoken", "ranges"),
    ],
)
def test_what_cannot_be_translated_is_refused_by_name(source, dialect, construct):
    with pytest.raises(UnsupportedError, match=f"has .*{construct}"):
        compile_pattern(Pattern(source, dialect))


@pytest.mark.parametrize("dialect", DIALECTS)
@pytest.mark.parametrize(
    "source", ["(a", "a)", "(?", "[a", "[]", "[b-a]", r"[a-\d]", "*a", "a|+", "a\\", r"\p{L"]
)
def test_a_malformed_pattern_is_a_format_error(source, dialect):
    with pytest.raises(Exception, match=r"(?i)error"):
        reference(source, dialect, ("a",))
    with pytest.raises(FormatError, match="position"):
        compile_pattern(Pattern(source, dialect))
