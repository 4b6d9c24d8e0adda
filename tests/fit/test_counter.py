import copy
import pickle
import random

import pytest
from fitting import NAMES, PARTS, check_counter, tokenizer
from samples import random_text

import toksmith
from toksmith._core import inner


@pytest.mark.parametrize("options", [{}, {"add_special": False, "parse_special": True}])
@pytest.mark.parametrize("name", NAMES)
def test_the_count_is_that_of_the_whole_text(name, options):
    rng = random.Random(0)
    for _ in range(10):
        text = "".join(random_text(rng, PARTS) for _ in range(15))
        check_counter(tokenizer(name), text, rng, **options)


def test_additions_can_lower_the_count(gpt2):
    counter = toksmith.Counter(gpt2, " wonderf")
    assert counter.count == 2
    counter.add("ul")
    assert counter.count == 1


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "t5-small"])
def test_only_the_end_is_encoded_again(name, monkeypatch):
    tok, sizes = tokenizer(name), []
    count_part = inner(tok).count_part

    def spy(text, **options):
        sizes.append(len(text))
        return count_part(text, **options)

    monkeypatch.setattr(inner(tok), "count_part", spy)
    counter, counts = toksmith.Counter(tok), []
    for _ in range(2000):
        counter.add("Some more words. ")
        counts.append(counter.count)
    assert counts[-1] == tok.count("Some more words. " * 2000)
    assert max(sizes) < 2000


def test_bytes_are_refused(gpt2):
    with pytest.raises(toksmith.ArgumentTypeError, match="decode it"):
        toksmith.Counter(gpt2).add(b"a")


@pytest.mark.parametrize(
    "duplicate", [copy.copy, copy.deepcopy, lambda counter: pickle.loads(pickle.dumps(counter))]
)
def test_a_copy_counts_by_itself(gpt2, duplicate):
    counter = toksmith.Counter(gpt2, " wonderf")
    other = duplicate(counter)
    counter.add("ul")
    other.add(" a b")
    assert (counter.count, other.count) == (1, 4)
