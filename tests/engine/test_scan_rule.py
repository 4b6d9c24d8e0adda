import pytest
from samples import CL100K, DEEPSEEK, GPT2, LLAMA3, O200K, R50K, bytes_only, splits, words_of

from toksmith._core import inner
from toksmith._engine.patterns.scan_rule import recognize
from toksmith.spec import Digits, Pattern, Split


@pytest.mark.parametrize(
    "steps",
    [
        splits([LLAMA3.replace(r"[\r\n]*", "")]),
        splits([LLAMA3.replace("{1,3}", r"{1,3}(?=(?:\p{N}{3})*(?!\p{N}))|\p{N}")]),
        splits([GPT2.replace(r"\p{L}+", r"\p{L}{1,400}")]),
        splits([GPT2.replace(r"\p{L}+", r"[\p{L}&&[^\x{1F88}]]+")]),
        [Split(Pattern(GPT2.removesuffix(r"|\s+"), "oniguruma"), "removed", invert=True)],
        [Split(Pattern(GPT2, "literal"))],
        [Split(Pattern(GPT2, "oniguruma"), "removed")],
        [Split(Pattern(GPT2, "oniguruma"), "contiguous")],
        [Split(Pattern(r"\p{N}", "oniguruma"), "removed", invert=True), *splits([GPT2])],
        [Digits(), *splits([GPT2])],
        splits([LLAMA3.replace("'ll", "'lx")]),
        splits([LLAMA3.replace(r"\p{L}+", r"[\p{L}\p{M}]+")]),
        splits(["x|" + LLAMA3]),
        splits([r"\p{N}", LLAMA3]),
        splits([DEEPSEEK]),
        splits([r"\p{N}{1,3}", "[\u3000-\u30ff]+", DEEPSEEK]),
    ],
)
def test_a_near_miss_is_not_taken_for_a_known_pattern(steps):
    assert recognize(steps) is None


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        (GPT2, GPT2.removesuffix(r"|\s+")),
        (GPT2, R50K),
        (GPT2, r" ?\pN+| ?\p{Letter}+|'(?:[tsmd]|l{2}|[rv]e)| ?[\S&&\PL&&\PN]+|\s+(?=\s|$)|\s"),
        (LLAMA3, LLAMA3.replace("{1,3}", r"\p{N}?\p{N}?") + "|x"),
        (LLAMA3.replace("{1,3}", ""), LLAMA3.replace("{1,3}", "{1,3}?")),
        (O200K, "(?:" + O200K.replace(r"\p{Lu}\p{Lt}", r"\p{Lt}\p{Lu}") + ")"),
    ],
)
def test_a_known_pattern_is_recognized_in_any_spelling(usual, other):
    assert recognize(splits([other])) == recognize(splits([usual])) is not None


def test_each_of_several_steps_is_recognized_in_any_spelling():
    usual = recognize(splits([r"\p{N}{1,3}", "[一-龥぀-ヿ]+", DEEPSEEK]))
    other = [r"[\pN]{1,3}+", r"[\u3040-\u30ff\u4e00-\u9fa5]+", DEEPSEEK.removesuffix("+")]
    assert recognize(splits(other)) == usual is not None


def test_one_source_splits_as_its_own_dialect_says():
    possessive = bytes_only(Split(Pattern(CL100K, "tiktoken")))
    repeated = bytes_only(Split(Pattern(CL100K, "oniguruma")))
    assert (inner(possessive).scanner, inner(repeated).scanner) == ("vector", "vector")
    assert words_of(possessive, "1234567") == ["123", "456", "7"]
    assert words_of(repeated, "1234567") == ["1234567"]
