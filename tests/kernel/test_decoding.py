"""The kernel reads ints and writes a str by itself, and must do both as Python does."""

import itertools
import random
import sys

import pytest

import toksmith

EDGES = (
    b"\x00\x7f\x80\x8f\x90\x9f\xa0\xbf\xc0\xc1\xc2\xc3\xc4\xdf\xe0\xe1\xed\xef\xf0\xf1\xf4\xf5\xff"
)


@pytest.fixture(scope="module")
def tok():
    return toksmith.load("bytes")


def assert_as_python(tok, data):
    got, expected = tok.decode(list(data)), data.decode(errors="replace")
    # A str that is wider than it need be has another size, and compares unequal.
    assert (got, sys.getsizeof(got)) == (expected, sys.getsizeof(expected)), data


def test_every_sequence_of_edge_bytes_decodes_as_in_python(tok):
    for sequence in itertools.product(EDGES, repeat=4):
        assert_as_python(tok, b"a" + bytes(sequence))


@pytest.mark.parametrize("limit", [0x80, 0x100, 0x800, 0x10000, 0x110000])
def test_every_character_decodes_to_itself(tok, limit):
    codes = (code for code in range(limit) if not 0xD800 <= code < 0xE000)
    assert_as_python(tok, "".join(map(chr, codes)).encode())


@pytest.mark.parametrize("character", "éя中🎉")
def test_a_character_whole_or_damaged_decodes_at_any_place_in_a_block(tok, character):
    data = character.encode()
    for before, after in itertools.product(range(135), (0, 1, 2, 3, 64)):
        for middle in data, data[:-1], data[1:]:
            assert_as_python(tok, b"a" * before + middle + b"b" * after)


def test_long_pieces_decode_among_short_ones(gpt2):
    rng = random.Random(0)
    pieces = gpt2.token_bytes()
    long = [i for i, piece in enumerate(pieces) if len(piece) > 15]
    for share in 0.01, 0.5, 1:
        ids = [rng.choice(long if rng.random() < share else range(999)) for _ in range(2000)]
        assert gpt2.decode_bytes(ids) == b"".join(pieces[i] for i in ids)


@pytest.mark.parametrize("bad", [-1, -(2**30), 2**30 - 1, 2**30 + 97, 2**32 + 97, 2**64 + 97])
def test_an_int_of_any_size_is_not_taken_for_a_smaller_one(tok, bad):
    with pytest.raises(toksmith.UnknownIdError, match=f"id {bad} at position 1"):
        tok.decode([0, bad])


@pytest.mark.parametrize("change", [list.clear, lambda ids: ids.extend([98] * 10_000)])
def test_an_id_that_changes_its_list_does_no_harm(tok, change):
    class Meddler:
        def __index__(self):
            change(ids)
            return 97

    ids = [97, Meddler(), *[97] * 100]
    assert tok.decode(ids) in ("aa", "a" * 102)
