"""Lists share one ordinary int for each id."""

import gc
import sys

import toksmith
from toksmith.spec import AddedToken, RankBPE, Spec

TOK = toksmith.Tokenizer(Spec(model=RankBPE(("a",)), added_tokens=(AddedToken("b", 70_000),)))


def test_an_id_outlives_every_list_that_held_it():
    for _ in range(3):
        ids = TOK.encode("ab" * 10_000)
        assert ids == [0, 70_000] * 10_000
        ids[:] = range(100_000, 120_000)  # these would take the place of a freed int
        gc.collect()


def test_a_list_counts_its_references_to_an_id():
    [shared] = TOK.encode("b")
    before, ids = sys.getrefcount(shared), TOK.encode("b" * 1000)
    assert sys.getrefcount(shared) == before + 1000
    del ids
    assert sys.getrefcount(shared) == before < 1000


def test_offsets_go_on_past_the_shared_ints():
    offsets = toksmith.load("bytes").tokenize("a" * 70_000).offsets
    assert gc.is_tracked(offsets)
    assert offsets == [(at, at + 1) for at in range(70_000)]
