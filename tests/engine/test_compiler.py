import pytest

import toksmith
from toksmith import FormatError, UnsupportedError
from toksmith.spec import (
    MAX_ID,
    AddedToken,
    ByteLevel,
    Digits,
    FixedLength,
    MergeBPE,
    Metaspace,
    Pattern,
    RankBPE,
    Slot,
    Spec,
    Split,
    Template,
)


@pytest.mark.parametrize(
    ("fields", "error", "message"),
    [
        ({"model": RankBPE(("a", "b", "a"))}, FormatError, "'a' has two ids"),
        ({"model": MergeBPE(("a", "b"), (("a", "b"),))}, FormatError, "needs the piece 'ab'"),
        ({"model": MergeBPE(("a", "ab"), (("a", "b"),))}, FormatError, "needs the piece 'b'"),
        ({"model": RankBPE(("a", 1))}, FormatError, r"model\.pieces\[1\]"),
        ({"model": RankBPE(("\ud800",))}, FormatError, "wrong field"),
        ({"model": "gpt2"}, FormatError, r"got `str` - at `\$\.model`"),
        ({"added_tokens": (AddedToken("", 2),)}, FormatError, "is empty"),
        ({"added_tokens": (AddedToken("x", -1),)}, FormatError, "ids start at 0"),
        ({"added_tokens": (AddedToken("x", MAX_ID + 1),)}, UnsupportedError, "limit"),
        ({"added_tokens": (AddedToken("x" * 1025, 2),)}, UnsupportedError, "limit"),
        ({"template": Template((Slot(7), Slot("A")))}, FormatError, "adds the id 7"),
        ({"template": Template((Slot("A"), Slot("A")))}, UnsupportedError, "exactly once"),
        ({"splitters": (Digits(),) * 101}, UnsupportedError, "101 steps"),
        ({"splitters": (FixedLength(0),)}, FormatError, "1 or more"),
        ({"splitters": (Metaspace("ab"),)}, FormatError, "one character"),
        ({"splitters": (Split(Pattern("(", "tiktoken")), ByteLevel())}, FormatError, "pattern"),
    ],
)
def test_a_spec_that_cannot_run_is_refused_with_its_cause(fields, error, message):
    spec = Spec(**{"model": RankBPE(("a", "b")), "splitters": (ByteLevel(),), **fields})
    with pytest.raises(error, match=message):
        toksmith.Tokenizer(spec)


def test_the_largest_id_works():
    added = (AddedToken("<last>", MAX_ID),)
    tok = toksmith.Tokenizer(
        Spec(model=RankBPE(("a",)), splitters=(ByteLevel(),), added_tokens=added)
    )
    assert tok.encode("a<last>") == [0, MAX_ID]
    assert tok.decode([MAX_ID]) == "<last>"


def test_a_model_with_no_pieces_gives_no_ids():
    assert toksmith.Tokenizer(Spec(model=MergeBPE(()), splitters=(ByteLevel(),))).encode("a") == []
