"""Unigram's lattices and cached drafts give the paths that the libraries find one by one."""

import random

import pytest
import sentencepiece
import tokenizers
from sentencepiece import sentencepiece_model_pb2 as schema

import toksmith
from toksmith import formats

Piece = schema.ModelProto.SentencePiece
LETTERS = "aabbé中😀▁"
STRANGERS = "?가나ก丁"  # in no piece, and the last starts with the same byte as one that is


def nearly_tied(rng, scale):
    """Pieces whose scores follow their lengths, but for amounts around a rounding error."""
    longer = ("".join(rng.choices(LETTERS, k=rng.randint(2, 4))) for _ in range(120))
    pieces = dict.fromkeys([*LETTERS, *longer])
    if rng.random() < 0.3:
        del pieces[rng.choice(LETTERS)]
    errors = [0, *(10.0**-digits for digits in range(8))]
    return {piece: -scale * len(piece) - rng.choice(errors) * rng.random() for piece in pieces}


def random_text(rng, size):
    words = ["".join(rng.choices(LETTERS + STRANGERS, k=rng.randint(1, 9))) for _ in range(150)]
    words += ["\0", "ab" * 150, "中a" * 1100]
    return " ".join(rng.choices(words, [100] * 151 + [10, 1], k=size))


def sentencepiece_file(rng, scale):
    model = schema.ModelProto()
    model.normalizer_spec.remove_extra_whitespaces = rng.random() < 0.5
    model.pieces.add(piece="<unk>", type=Piece.UNKNOWN)
    if rng.random() < 0.3:
        model.trainer_spec.byte_fallback = True
        for byte in range(256):
            model.pieces.add(piece=f"<0x{byte:02X}>", type=Piece.BYTE)
    for piece, score in nearly_tied(rng, scale).items():
        [kind] = rng.choices([Piece.NORMAL, Piece.USER_DEFINED, Piece.UNUSED], [60, 1, 1])
        model.pieces.add(piece=piece, score=score, type=kind)
    return model.SerializeToString()


@pytest.mark.parametrize("seed", range(8))
@pytest.mark.parametrize("scale", [0.37, 9.3, 4321.7])
def test_near_ties_fall_as_in_sentencepiece_however_large_its_sum(scale, seed):
    rng = random.Random(f"{scale} {seed}")
    file = sentencepiece_file(rng, scale)
    reference = sentencepiece.SentencePieceProcessor(model_proto=file)
    tok = toksmith.Tokenizer(formats.read(file, name="tied.model"))
    for size in [1, 10, 5000, 100]:
        text = random_text(rng, size)
        assert tok.encode(text) == tok.tokenize(text).ids == reference.encode(text)


def test_no_cut_restarts_sentencepieces_sum():
    rng = random.Random(0)
    file = sentencepiece_file(rng, 9.3)
    text = random_text(rng, 50_000)
    expected = sentencepiece.SentencePieceProcessor(model_proto=file).encode(text)
    tok = toksmith.Tokenizer(formats.read(file, name="tied.model"))
    assert tok.encode(text, threads=2) == expected


def assert_as_tokenizers(scores, texts):
    reference = tokenizers.Tokenizer(tokenizers.models.Unigram([("<unk>", 0), *scores.items()], 0))
    reference.pre_tokenizer = tokenizers.pre_tokenizers.Metaspace()
    file = reference.to_str()
    tok = toksmith.Tokenizer(formats.read(file.encode(), name="tokenizer.json"))
    for text in texts:
        assert tok.encode(text) == tokenizers.Tokenizer.from_str(file).encode(text).ids


@pytest.mark.parametrize("seed", range(10))
def test_ties_fall_as_in_tokenizers(seed):
    rng = random.Random(seed)
    assert_as_tokenizers(nearly_tied(rng, rng.choice([1, 0.1])), [random_text(rng, 1500)])


@pytest.mark.parametrize("longest", [5, 6, 7, 200])
def test_a_word_at_or_past_the_limits_of_a_lattice_is_still_cut_right(longest):
    scores = {"a" * size: -1 - size % 3 for size in range(1, longest + 1)} | {"▁": -1}
    sizes = [250, 380, 381, 4091, 4092, 4093]
    assert_as_tokenizers(scores, ["a" * size + " aaa a" for size in sizes])
