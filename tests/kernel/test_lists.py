"""Lists share ordinary ints."""

import gc
import random
import sys

import numpy as np
import pytest

import toksmith
from toksmith import _kernel
from toksmith.spec import AddedToken, RankBPE, Spec

TOK = toksmith.Tokenizer(Spec(model=RankBPE(("a",)), added_tokens=(AddedToken("b", 70_000),)))


def test_an_id_outlives_every_list_that_held_it():
    for _ in range(3):
        ids = TOK.encode("ab" * 10_000)
        assert ids == [0, 70_000] * 10_000
        ids[:] = range(100_000, 120_000)  # these would take the place of a freed int
        gc.collect()


@pytest.mark.parametrize("size", [100, 200_000])
def test_a_list_counts_its_references_to_an_id(size):
    shared = TOK.encode("b" * size)[0]
    before, ids = sys.getrefcount(shared), TOK.encode("b" * size)
    assert sys.getrefcount(shared) == before + size
    del ids
    assert sys.getrefcount(shared) == before < 10


@pytest.mark.parametrize("size", [1, 127, 129, 255, 200_000])
def test_ids_that_share_a_slot_keep_their_values(size):
    values = [0, 1, 4096, 4097, 8192, 2**21 - 2, 2**21 - 1, 2**21, 2**32 - 1]
    ids = np.array(random.Random(size).choices(values, k=size), np.uint32)
    assert _kernel.to_lists(ids, np.array([0, size])) == [ids.tolist()]


def test_offsets_go_on_past_the_shared_ints():
    offsets = toksmith.load("bytes").tokenize("a" * 70_000).offsets
    assert gc.is_tracked(offsets)
    assert offsets == [(at, at + 1) for at in range(70_000)]
