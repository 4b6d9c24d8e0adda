"""Lists share ints whose references are not counted, which must never free one."""

import gc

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


def test_offsets_go_on_past_the_shared_ints():
    offsets = toksmith.load("bytes").tokenize("a" * 70_000).offsets
    assert gc.is_tracked(offsets)
    assert offsets == [(at, at + 1) for at in range(70_000)]
