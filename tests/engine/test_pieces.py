"""The kernel's operations on whole vocabularies, against the plain loops that they stand for."""

import random
from array import array

import msgspec
import pytest

from toksmith import _kernel
from toksmith._kernel import CodeTable, PieceIndex, Pieces
from toksmith.spec import (
    ALPHABET,
    PackedMerges,
    PackedPieces,
    PackedScores,
    spell,
    unspell,
)

LETTERS = ["a", "b", "ab", "Ġ", "▁", "#", "\0", "😀"]


def text(rng, sizes=(0, 1, 1, 2, 3, 5, 16, 70)):
    return "".join(rng.choices(LETTERS, k=rng.choice(sizes)))


def vocabularies():
    for seed in range(150):
        rng = random.Random(seed)
        yield rng, [text(rng) if rng.random() < 0.9 else None for _ in range(rng.randrange(40))]


def texts(pieces):
    return [None if piece is None else piece.decode() for piece in pieces]


def each(change, pieces):
    return [None if piece is None else change(piece) for piece in pieces]


def where(holds, pieces):
    return [i for i, piece in enumerate(pieces) if piece is not None and holds(piece)]


def test_searches_find_the_ids_that_a_loop_finds():
    for rng, plain in vocabularies():
        pieces, part, wanted = Pieces(plain), text(rng, [1, 2]), [text(rng), *plain[:9:2]]
        wanted = [piece for piece in wanted if piece is not None]
        ids = {piece: i for i, piece in enumerate(plain) if piece is not None}
        assert pieces.ids_of(wanted) == where(wanted.__contains__, plain)
        assert pieces.containing(part) == [i for i, p in enumerate(plain) if part in (p or "")]
        assert pieces.longer_than(3) == where(lambda piece: len(piece.encode()) > 3, plain)
        assert pieces.gaps() == [i for i, piece in enumerate(plain) if piece is None]
        assert sorted(pieces.repeats()) == [i for i, p in enumerate(plain) if ids.get(p, i) > i]
        assert list(map(PieceIndex(pieces).get, wanted)) == list(map(ids.get, wanted))


def test_changes_are_those_of_each_piece_alone():
    def check(plain, old, new):
        pieces = Pieces(plain)
        assert texts(pieces.replaced(old, new)) == each(lambda p: p.replace(old, new), plain)
        rests = each(lambda p: p[len(old) :] if p.startswith(old) else new + p, plain)
        assert texts(pieces.without_prefix(old, new)) == rests
        rests = each(lambda p: p[len(old) :] if p.startswith(old) else None, plain)
        assert texts(pieces.without_prefix(old, None)) == rests
        middles = each(lambda p: p[1] if len(p) == 3 and p[::2] == "a#" else None, plain)
        assert texts(pieces.characters("a", "#")) == middles
        assert texts(pieces.spelled(ALPHABET)) == each(lambda p: spell(p.encode()), plain)
        assert list(pieces.unspelled(ALPHABET, False)) == each(unspell, plain)
        kept = each(lambda p: unspell(p) or p.encode(), plain)
        assert list(pieces.unspelled(ALPHABET, True)) == kept

    for rng, plain in vocabularies():
        check([*plain, "a▁#"], text(rng, [1, 2]), text(rng))


def test_an_update_may_reach_past_the_end():
    for rng, plain in vocabularies():
        changes = {rng.randrange(50): rng.choice([None, text(rng)]) for _ in range(4)}
        expected = dict(enumerate(plain)) | changes
        found = texts(Pieces(plain).updated(changes))
        assert found == [expected.get(i) for i in range(max(expected) + 1)]


@pytest.mark.parametrize("count", [0, 15, 16, 65_535, 65_536])
def test_packed_sequences_read_and_encode_as_their_tuples(count):
    rng = random.Random(count)
    sizes = (0, 1, 31, 32, 255, 256, 65_535, 65_536)
    plain = (*("x" * size for size in sizes), "▁é", None, *map(str, range(count)))[:count]
    pieces = PackedPieces(Pieces(plain))
    ids = array("I", rng.choices([0, 1, 2, 3, 8], k=2 * count))
    merges = tuple((plain[a], plain[b]) for a, b in zip(ids[::2], ids[1::2], strict=True))
    scores = tuple(rng.choices([-0.0, 1.0, -3.25, 1e-300], k=count))
    for packed, expected in [
        (pieces, plain),
        (PackedMerges(pieces, ids.tobytes()), merges),
        (PackedScores(array("d", scores).tobytes()), scores),
    ]:
        assert packed.in_message_pack() == msgspec.msgpack.encode(expected)
        assert packed == expected
        assert packed[-9::2] == expected[-9::2]
        assert not count or packed[-1] == expected[-1]


def test_a_code_table_holds_what_was_written_last():
    rng = random.Random(0)
    table, plain = CodeTable(3), bytearray([3]) * 0x110000
    for _ in range(200):
        start = rng.randrange(rng.choice([200, 5000, 0x100000]))
        end, value = start + rng.choice([0, 1, 63, 64, 300]), rng.randrange(256)
        if rng.random() < 0.5:
            table.set([(start, end)], value)
            plain[start:end] = [value] * (end - start)
        else:
            table.add_bit([(start, end)], value)
            plain[start:end] = [old | value for old in plain[start:end]]
    index, blocks = table.tables("t").values()
    assert b"".join(blocks[64 * i : 64 * i + 64] for i in array("H", index)) == plain
    assert blocks[:128] == plain[:128]


def test_a_merge_of_an_id_with_no_piece_is_refused():
    for ids in ([0, 1], [0, 2], [0]):
        with pytest.raises(ValueError, match="not two pieces"):
            _kernel.check_merges(Pieces(["a", None]), array("I", ids), 0)
