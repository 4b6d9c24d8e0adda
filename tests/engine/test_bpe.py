import math

import pytest
from bpe_samples import BYTE_PIECES

import toksmith
from toksmith._engine.bpe import can_take_bytes
from toksmith.spec import ByteLevel, MergeBPE, PieceKinds, RankBPE, ScoreBPE, Spec
from toksmith.spec._alphabet import ALPHABET

AB, SCORES = ("a", "b"), (0.0, 0.0)


@pytest.mark.parametrize("splitters", [(), (ByteLevel(),)])
@pytest.mark.parametrize(
    ("model", "message"),
    [
        (MergeBPE(AB, unknown=2), "unknown id, 2,"),
        (MergeBPE(tuple(ALPHABET), unknown=-1), "unknown id, -1,"),
        (MergeBPE(("a", None), unknown=1), "unknown id, 1,"),
        (MergeBPE(("a", "##b", "a##b"), (("a", "##b"),), continuing_prefix="##"), "piece 'ab'"),
        (MergeBPE(("a", "é"), (("a", "é"),), continuing_prefix="#"), "needs the piece"),
        (ScoreBPE(("a", "a"), SCORES, 0), "two ids"),
        (ScoreBPE(AB, (0.0,), 0), "2 pieces but 1 scores"),
        (ScoreBPE(AB, (0.0, math.nan), 0), "score"),
        (ScoreBPE(AB, SCORES, 7), "unknown id, 7,"),
        (ScoreBPE(AB, SCORES, 0, kinds=PieceKinds(unused=(-1,))), "unused id, -1,"),
        (ScoreBPE(AB, SCORES, 0, byte_fallback=True), "no piece <0x00>"),
    ],
)
def test_a_model_that_contradicts_itself_is_refused(model, message, splitters):
    with pytest.raises(toksmith.FormatError, match=message):
        toksmith.Tokenizer(Spec(model=model, splitters=splitters))


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (MergeBPE(AB, fuse_unknown=True), True),
        (MergeBPE(AB, byte_fallback=True), True),
        (MergeBPE((*ALPHABET[:0xF5], *BYTE_PIECES), unknown=0, byte_fallback=True), True),
        (MergeBPE(AB, unknown=0), False),
        (MergeBPE(BYTE_PIECES, byte_fallback=True), False),
        (MergeBPE(tuple(ALPHABET), end_suffix="</w>"), False),
    ],
)
def test_a_model_takes_bytes_unless_a_fallback_or_an_affix_can_matter(model, expected):
    assert can_take_bytes(model) == expected


@pytest.mark.parametrize("model", [MergeBPE(()), RankBPE(()), RankBPE(("", None))])
def test_a_model_with_no_characters_gives_no_ids(model):
    assert toksmith.Tokenizer(Spec(model=model)).encode("abc") == []


def test_one_huge_piece_takes_no_quadratic_time():
    model = ScoreBPE(("<unk>", "a", "a" * 1_000_000), (0.0,) * 3, 0)
    assert toksmith.Tokenizer(Spec(model=model)).encode("aa") == [1, 1]
