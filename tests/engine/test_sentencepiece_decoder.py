import random

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2 as schema

import toksmith
from toksmith import formats
from toksmith._core import inner
from toksmith._engine.decoding import FoldedDecoder

Piece = schema.ModelProto.SentencePiece
PIECES = {
    "<unk>": Piece.UNKNOWN,
    "<s>": Piece.CONTROL,
    **dict.fromkeys(["▁", "▁▁", "▁a", "a", "a▁b", "b▁", " c", "Ａ"], Piece.NORMAL),
    "▁u": Piece.USER_DEFINED,
    "▁x": Piece.UNUSED,
}
BYTE_PIECES = {f"<0x{byte:02X}>": Piece.BYTE for byte in range(256)}
BOS, A = 1, 4


def both(*, byte_fallback=True, unk_surface=" ⁇ ", denormalizer=b"", **whitespace):
    model = schema.ModelProto()
    for piece, kind in (PIECES | BYTE_PIECES if byte_fallback else PIECES).items():
        model.pieces.add(piece=piece, type=kind)
    model.trainer_spec.byte_fallback = byte_fallback
    model.trainer_spec.unk_surface = unk_surface
    model.normalizer_spec.MergeFrom(schema.NormalizerSpec(**whitespace))
    if denormalizer:
        model.denormalizer_spec.ParseFromString(denormalizer)
    data = model.SerializeToString()
    tok = toksmith.Tokenizer(formats.read(data, name="a.model"))
    return tok, sentencepiece.SentencePieceProcessor(model_proto=data)


@pytest.mark.parametrize("seed", range(40))
def test_any_ids_give_the_text_of_sentencepiece(seed):
    rng = random.Random(seed)
    byte_fallback, prefix, squeeze, denormalizes = (rng.random() < p for p in (0.7, 0.5, 0.5, 0.2))
    nfkc = sentencepiece.SentencePieceNormalizer(rule_name="nfkc", add_dummy_prefix=prefix)
    tok, reference = both(
        byte_fallback=byte_fallback,
        unk_surface=rng.choice([" ⁇ ", "▁?", ""]),
        denormalizer=nfkc.serialized_normalizer_spec() if denormalizes else b"",
        add_dummy_prefix=prefix,
        remove_extra_whitespaces=squeeze,
    )
    units = [[i] for i in range(len(PIECES)) if i != BOS]
    if byte_fallback:
        runs = [b" ", "▁".encode(), "😀".encode(), b"\xe4\xb8", b"\xad", b"\xed\xa0\x80"]
        units += [[len(PIECES) + byte for byte in run] for run in runs]
    for _ in range(200):
        ids = [i for unit in rng.choices(units, k=rng.randint(0, 5)) for i in unit]
        assert tok.decode([BOS, *ids], skip_special=True) == reference.decode([BOS, *ids]), ids
        stream = tok.stream()
        assert "".join(map(stream.push, ids)) + stream.finish() == reference.decode(ids), ids


def test_a_control_piece_is_written_but_does_not_start_the_text():
    tok, _ = both()
    assert tok.decode([BOS, A, BOS, A]) == "<s>a<s> a"
    assert tok.stream([BOS]).push(A) == "a"


def test_it_runs_in_the_kernel():
    tok, _ = both()
    assert isinstance(inner(tok).compiled.decoder, FoldedDecoder)
    assert tok.token_bytes()[:5] == [" ⁇ ".encode(), b"<s>", b" ", b"  ", b" a"]
