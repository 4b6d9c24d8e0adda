import random
from itertools import islice

import pytest

from fuzz import target as harness
from toksmith.errors import FormatError

TARGETS = harness.all_targets()


@pytest.mark.parametrize("name", TARGETS)
def test_a_target_takes_its_seeds_and_survives_their_mutations(name):
    target = TARGETS[name]
    for seed in target.seeds():
        target.run(seed)
    for data in islice(target.inputs(random.Random(name)), 40):
        target.check(data)


def check(run):
    harness.Target(run, list, None).check(b"")


def test_a_refusal_is_the_one_error_that_is_no_find():
    def refuse(data):
        raise FormatError("damaged")

    check(refuse)
    with pytest.raises(IndexError):
        check(lambda data: data[0])


def test_a_hang_is_a_find(monkeypatch):
    monkeypatch.setattr(harness, "CPU_SECONDS", 0.01)
    with pytest.raises(harness.OutOfProportion, match="no end"):
        check(lambda data: [None for _ in iter(int, 1) if data])


def test_much_memory_is_a_find(monkeypatch):
    monkeypatch.setattr(harness, "_peak_megabytes", iter([100, 700]).__next__)
    with pytest.raises(harness.OutOfProportion, match="600 MB"):
        check(len)
