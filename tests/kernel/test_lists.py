"""Lists share ints whose references are not counted, which must never free one."""

import gc
import sys

import toksmith
from toksmith.spec import AddedToken, RankBPE, Spec


def test_an_id_outlives_every_list_that_held_it():
    added = (AddedToken("b", 70_000),)
    tok = toksmith.Tokenizer(Spec(model=RankBPE(("a",)), added_tokens=added))
    for _ in range(3):
        ids = tok.encode("ab" * 10_000)
        assert ids == [0, 70_000] * 10_000
        ids[:] = range(100_000, 120_000)  # these would take the place of a freed int
        gc.collect()


def test_ids_that_are_taken_out_of_lists_never_wear_their_count_down():
    tok = toksmith.Tokenizer(Spec(model=RankBPE(("a",)), added_tokens=(AddedToken("b", 70_000),)))
    [shared] = tok.encode("b")
    before, ids = sys.getrefcount(shared), tok.encode("b" * 1000)
    while ids:
        ids.pop()
    # Python 3.11 has no immortal objects, and gets a count that would last for centuries.
    assert sys.getrefcount(shared) >= (before if sys.version_info >= (3, 12) else 2**61)


def test_offsets_go_on_past_the_shared_ints():
    offsets = toksmith.load("bytes").tokenize("a" * 70_000).offsets
    assert gc.is_tracked(offsets)
    assert offsets == [(at, at + 1) for at in range(70_000)]
