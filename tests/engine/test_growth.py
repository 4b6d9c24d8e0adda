import random
import unicodedata

import pytest

from toksmith import Tokenizer, spec
from toksmith._engine import growth
from toksmith._engine.decoding.inputs import _rewriter
from toksmith.spec import Pattern, Replace

LETTERS = "ab é中\ufdfa"
PATTERNS = ["a", "[ab]+", "a|b ", r"\s", "(?<=a)", "b*", "^", "..", "e", r"\p{L}"]
OTHERS = [
    *(spec.NFC(), spec.NFKC(), spec.NFKD(), spec.Lowercase(), spec.ByteLevel()),
    *(spec.BertNormalizer(), spec.Prepend("a "), spec.SentencePieceNormalizer()),
]


def length(text):
    return len(unicodedata.normalize("NFKD", text))


def test_no_text_grows_past_the_bound():
    rng = random.Random(0)

    def text(most):
        return "".join(rng.choices(LETTERS, k=rng.randint(1, most)))

    def step():
        patterns = Pattern(text(2), "literal"), Pattern(rng.choice(PATTERNS), "oniguruma")
        return rng.choice([rng.choice(OTHERS), *(Replace(p, text(3)) for p in patterns)])

    for _ in range(300):
        steps = tuple(step() for _ in range(rng.randint(1, 4)))
        rewrite, bound = _rewriter(steps), growth.in_encoding(steps)
        for sample in [*LETTERS, text(8), text(8)]:
            grown = next(rewrite([sample.encode()])).decode()
            assert length(grown) <= bound * (length(sample) + 1), steps


@pytest.mark.parametrize("dialect", ["literal", "oniguruma"])
def test_replacements_that_cannot_feed_each_other_do_not_multiply(dialect):
    names = ["zero", "one", "two", "three", "four", "five", "six", "seven", "eight", "nine"]
    steps = tuple(Replace(Pattern(str(i), dialect), f" {name} ") for i, name in enumerate(names))
    assert growth.in_encoding(steps) == len(" three ")
    tok = Tokenizer(spec.Spec(normalizers=steps, model=spec.WholeWords((" one ",), None)))
    assert tok.encode("1") == [0]
