import pytest
from samples import CL100K, DEEPSEEK, GPT2, LLAMA3, bytes_only, splits, words_of

from toksmith._core import inner
from toksmith._engine.patterns.scan_rule import recognize
from toksmith.spec import Digits, Pattern, Split


@pytest.mark.parametrize(
    "steps",
    [
        [Split(Pattern(CL100K, "oniguruma"))],
        [Split(Pattern(GPT2, "literal"))],
        [Split(Pattern(GPT2, "oniguruma"), "removed")],
        [Split(Pattern(GPT2, "oniguruma"), "contiguous")],
        [Split(Pattern(r"\p{N}", "oniguruma"), "removed", invert=True), *splits([GPT2])],
        [Digits(), *splits([GPT2])],
        splits([LLAMA3.replace("'ll", "'lx")]),
        splits([LLAMA3.replace("{1,3}", "{1,3}?")]),
        splits([LLAMA3.replace(r"\p{L}+", r"[\p{L}\p{M}]+")]),
        splits([LLAMA3 + "|x"]),
        splits([r"\p{N}", LLAMA3]),
        splits([DEEPSEEK]),
        splits([r"\p{N}{1,3}", "[\u3000-\u30ff]+", DEEPSEEK]),
    ],
)
def test_a_near_miss_is_not_taken_for_a_known_pattern(steps):
    assert recognize(steps) is None


def test_one_source_splits_as_its_own_dialect_says():
    possessive = bytes_only(Split(Pattern(CL100K, "tiktoken")))
    repeated = bytes_only(Split(Pattern(CL100K, "oniguruma")))
    assert (inner(possessive).scanner, inner(repeated).scanner) == ("vector", "regex")
    assert words_of(possessive, "1234567") == ["123", "456", "7"]
    assert words_of(repeated, "1234567") == ["1234567"]
