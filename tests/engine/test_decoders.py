import random
import subprocess
import sys

import msgspec
import pytest
import tokenizers
from decoder_samples import LLAMA, PIECES, both, holding, random_decoders, random_ids

import toksmith
from toksmith._core import inner
from toksmith._engine.decoding import FoldedDecoder, PlainDecoder
from toksmith._kernel import Decoder
from toksmith.spec import (
    CTC,
    AddedToken,
    ByteFallback,
    ByteLevel,
    Fuse,
    Metaspace,
    Pattern,
    Prepend,
    Replace,
    StripPieces,
    SuffixDecoder,
    WordPieceDecoder,
)

REAL = [
    (ByteLevel(),),
    LLAMA,
    LLAMA[:3],
    (Metaspace(),),
    (WordPieceDecoder(),),
    (SuffixDecoder(),),
]
UNFOLDED = (CTC(), *LLAMA)


@pytest.mark.parametrize("seed", range(4))
def test_random_decoders_give_the_text_of_tokenizers(seed):
    rng = random.Random(seed)
    for _ in range(100):
        steps = random_decoders(rng)
        tok, reference = both(steps)
        for _ in range(40):
            ids, skip = random_ids(rng, whole_characters=True), rng.random() < 0.3
            try:
                expected = reference.decode(ids, skip_special_tokens=skip)
            except BaseException as error:  # its Strip reads outside a piece that it uses up
                if type(error).__name__ != "PanicException":
                    raise
                continue
            assert tok.decode(ids, skip) == expected, (steps, ids, skip)


def test_the_tables_give_what_the_steps_give_one_by_one():
    rng = random.Random(0)
    folded = 0
    for _ in range(200):
        tok, _ = both(random_decoders(rng))
        if not isinstance(inner(tok).compiled.decoder, FoldedDecoder):
            continue
        folded += 1
        plain = PlainDecoder(Decoder(inner(tok).compiled.image), tok.spec)
        assert tok.token_bytes() == plain.token_bytes(), tok.spec.decoders
        for _ in range(40):
            ids, skip = random_ids(rng), rng.random() < 0.3
            assert tok.decode(ids, skip) == plain.decode(ids, skip, "replace")
            assert tok.decode_bytes(ids, skip) == plain.decode_bytes(ids, skip)
    assert folded > 50


@pytest.mark.parametrize("steps", REAL)
def test_the_decoders_of_real_files_run_in_the_kernel(steps):
    assert isinstance(inner(holding(PIECES, *steps)).compiled.decoder, FoldedDecoder)


@pytest.mark.parametrize("steps", [LLAMA, UNFOLDED])
def test_a_run_of_byte_pieces_keeps_its_valid_characters(steps):
    tok = holding(["▁a", "<0x0A>", "<0xE4>", "▁b", "<0xB8>"], *steps)
    assert tok.decode([0, 1, 2, 3]) == "a\n\ufffd b"
    assert tok.decode([2, 4, 3]) == "\ufffd\ufffd b"
    assert tok.decode([0, 1, 2, 3], errors="ignore") == "a\n b"
    assert tok.decode_bytes([0, 1, 2, 3]) == b"a\n\xe4 b"
    with pytest.raises(toksmith.DecodeError):
        tok.decode([0, 2], errors="strict")


def test_an_empty_piece_ends_a_run_of_byte_pieces():
    tok = holding(["<0xC3>", "y", "<0xA9>"], Replace(Pattern("y", "literal"), ""), ByteFallback())
    assert (tok.decode([0, 2]), tok.decode([0, 1, 2])) == ("é", "\ufffd\ufffd")


@pytest.mark.parametrize("before", [(), (Metaspace(),), (CTC(),)])
@pytest.mark.parametrize("pieces", [["a"], ["a", "mañana"]])
def test_an_added_token_is_not_read_as_spelled_bytes(before, pieces):
    tok = holding(pieces, *before, ByteLevel(), added_tokens=(AddedToken("mañana", 1),))
    assert tok.decode([0, 1]) == "amañana"


def test_a_normalized_added_token_gives_back_the_space_that_it_took():
    added = (AddedToken("<s>", 1, special=True, normalized=True),)
    spec = holding(["▁a"], *LLAMA, added_tokens=added).spec
    tok = toksmith.Tokenizer(msgspec.structs.replace(spec, normalizers=(Prepend("▁"),)))
    assert tok.decode([1, 0, 1]) == "<s> a <s>"
    assert tok.decode([1, 0, 1], skip_special=True) == "a"


def test_without_a_decoder_pieces_are_joined_by_spaces():
    reference = tokenizers.Tokenizer(tokenizers.models.BPE({"a": 0, "Ġb": 1}, []))
    tok = toksmith.Tokenizer(toksmith.formats.read(reference.to_str().encode(), name="a.json"))
    assert tok.decode([0, 1, 0]) == reference.decode([0, 1, 0]) == "a Ġb a"


@pytest.mark.parametrize(
    ("steps", "pieces", "expected"),
    [
        (LLAMA, ["▁a", None, "<0xE4>"], [b" a", None, b"\xe4"]),
        (UNFOLDED, ["▁a", None, "<0xE4>", "<pad>"], [b" a", None, b"\xe4", b""]),
        ((*LLAMA[:3], Replace(Pattern("^ ", "oniguruma"), "")), ["▁a"], [b" a"]),
        ((WordPieceDecoder(),), ["a", "##b", "."], [b" a", b"b", b"."]),
        ((SuffixDecoder(),), ["a", "b</w>"], [b"a", b"b "]),
    ],
)
def test_token_bytes_are_what_ids_add_in_the_middle(steps, pieces, expected):
    assert holding(pieces, *steps).token_bytes() == expected


@pytest.mark.parametrize("steps", [*REAL, UNFOLDED])
@pytest.mark.parametrize("position", range(3))
@pytest.mark.parametrize("bad", [1, 3, -1])
def test_an_unknown_id_is_named_wherever_it_is(steps, position, bad):
    ids = [0, 2]
    ids.insert(position, bad)
    with pytest.raises(toksmith.UnknownIdError, match=f"id {bad} at position {position}"):
        holding(["a", None, "b"], *steps).decode(ids)


def test_stripping_more_than_there_is_leaves_nothing():
    assert holding([" ", "a"], StripPieces(" ", 2, 2)).decode([0, 1]) == "a"
    assert holding([" "], Fuse(), StripPieces(" ", 2**40, 2**40)).decode([0, 0]) == ""


@pytest.mark.parametrize(
    ("steps", "message"),
    [
        ([Fuse()] * 101, "limit of 100"),
        ([Replace(Pattern("a", "literal"), "aa")] * 40, "times as long"),
        ([StripPieces("ab", 1)], "one character"),
        ([StripPieces("a", -1)], "from 0 up"),
        ([Metaspace("")], "one character"),
        ([Replace(Pattern("(", "oniguruma"), "")], "pattern"),
    ],
)
def test_decoders_that_cannot_run_are_refused_at_once(steps, message):
    with pytest.raises(toksmith.ToksmithError, match=message):
        holding(["a"], *steps)


def test_decoding_after_a_cached_load_imports_nothing_heavy(tmp_path):
    path = tmp_path / "tokenizer.json"
    both([{"type": "Metaspace", "replacement": "▁"}])[1].save(str(path))
    toksmith.load(path)
    code = f"""
import sys, toksmith
tok = toksmith.load({str(path)!r})
assert tok.decode([0, 1]) == "a" + tok.stream([0], stop="x").push(1)
assert not {{"msgspec", "numpy", "regex"}} & set(sys.modules)
"""
    subprocess.run([sys.executable, "-c", code], check=True)
