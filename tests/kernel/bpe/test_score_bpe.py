import random

import pytest
import sentencepiece
from bpe_samples import BYTE_PIECES, random_merges, random_word
from reference import bpe
from sentencepiece.sentencepiece_model_pb2 import ModelProto

import toksmith
from toksmith.spec import AddedToken, PieceKinds, ScoreBPE, Spec

LETTERS = "abé中"


def tokenizer(model, **fields):
    return toksmith.Tokenizer(Spec(model=model, **fields))


def in_order(*pieces, unknown=0, **kinds):
    """A model whose earlier pieces score higher."""
    scores = tuple(-float(i) for i in range(len(pieces)))
    return ScoreBPE(pieces, scores, unknown, kinds=PieceKinds(**kinds))


def reference_for(model):
    file = ModelProto(
        trainer_spec={"model_type": "BPE", "byte_fallback": model.byte_fallback},
        normalizer_spec={"add_dummy_prefix": False},
    )
    types = {model.unknown: "UNKNOWN"}
    for kind in ("control", "user_defined", "unused"):
        types.update(dict.fromkeys(getattr(model.kinds, kind), kind.upper()))
    for i, (piece, score) in enumerate(zip(model.pieces, model.scores, strict=True)):
        kind = "BYTE" if piece in BYTE_PIECES else types.get(i, "NORMAL")
        file.pieces.add(piece=piece, score=score, type=kind)
    return sentencepiece.SentencePieceProcessor(model_proto=file.SerializeToString())


def random_model(rng):
    """Pieces of every kind, some characters with none, and scores that often tie."""
    pieces = [piece for piece in random_merges(rng, LETTERS)[0] if rng.random() < 0.9]
    weights = rng.choice([(1, 0, 0, 0), (20, 1, 1, 4), (3, 0, 0, 3)])
    kinds = ["n", *rng.choices("ncdu", weights, k=len(pieces) - 1)]
    ids = [tuple(i for i, kind in enumerate(kinds) if kind == wanted) for wanted in "cdu"]
    byte_fallback = rng.random() < 0.5
    pieces += BYTE_PIECES * byte_fallback
    levels = rng.choice([[0.0], [-1.0, -0.0, 0.0, 1.0], range(-40, 10)])
    scores = tuple(float(rng.choice(levels)) for _ in pieces)
    return ScoreBPE(tuple(pieces), scores, 0, byte_fallback, PieceKinds(*ids))


@pytest.mark.parametrize("seed", range(60))
def test_any_vocabulary_gives_the_ids_of_sentencepiece_and_of_the_plain_rule(seed):
    rng = random.Random(seed)
    model = random_model(rng)
    tok, reference = tokenizer(model), reference_for(model)
    words = [random_word(rng, size, LETTERS * 3 + "x😀") for size in [3, 9, 30, 90] * 4]
    for word in [*model.pieces[:40], *words]:
        assert tok.encode(word) == reference.encode(word) == bpe.by_scores(model, word)
    word = random_word(rng, 5000, LETTERS)
    assert tok.encode(word) == list(tok.tokenize(word).ids) == reference.encode(word)


@pytest.mark.parametrize("seed", range(10))
def test_the_tokens_ranges_tile_the_word(seed):
    rng = random.Random(seed)
    word = random_word(rng, 500, LETTERS + "x")
    starts, ends = zip(*tokenizer(random_model(rng)).tokenize(word).byte_offsets, strict=True)
    assert (*starts, len(word.encode())) == (0, *ends)


def test_characters_with_no_piece_merge_and_those_left_over_fuse():
    tokens = tokenizer(in_order("<unk>", "xy")).tokenize("yxyx?x")
    assert list(tokens.ids) == [0, 1, 0]
    assert tokens.offsets == [(0, 1), (1, 3), (3, 6)]


def test_scores_that_differ_only_as_64_bit_floats_tie():
    model = ScoreBPE(("<unk>", "a", "b", "ab", "ba"), (0.0, 0.0, 0.0, 1.0, 1 + 1e-9), 0)
    assert tokenizer(model).encode("aba") == reference_for(model).encode("aba") == [3, 1]


def test_an_unused_piece_is_split_only_as_deep_as_sentencepiece_does():
    word = "".join(map(chr, range(0x4E00, 0x4E00 + 110)))
    chain = [word[:end] for end in range(2, len(word) + 1)]
    model = in_order("<unk>", *chain, *word, unused=tuple(range(1, len(chain) + 1)))
    tok, reference = tokenizer(model), reference_for(model)
    for end in range(99, 106):
        assert tok.encode(word[:end]) == reference.encode(word[:end])


def test_only_as_many_user_defined_pieces_are_seen_as_sentencepiece_sees():
    model = in_order("<unk>", *("a" * n for n in range(1, 71)), user_defined=tuple(range(1, 71)))
    assert tokenizer(model).encode("a" * 70) == reference_for(model).encode("a" * 70) == [64, 6]


def test_a_character_that_nothing_can_stand_for_is_an_error():
    with pytest.raises(toksmith.ArgumentError, match=r"no piece for U\+00E9"):
        tokenizer(in_order("a", unknown=None)).encode("aé")


def test_bytes_need_no_unknown():
    model = ScoreBPE(BYTE_PIECES, (0.0,) * 256, None, byte_fallback=True)
    assert tokenizer(model).encode("aé") == list("aé".encode())


@pytest.mark.parametrize("kind", ["control", "user_defined", None])
@pytest.mark.parametrize(("special", "ids"), [(4, [1, 2, 3]), (3, [4, 0])])
def test_text_yields_no_special_token_whatever_its_kind(kind, special, ids):
    model = in_order("<unk>", "a", "b", "c", "ab", **({kind: (special,)} if kind else {}))
    added = (AddedToken(model.pieces[special], special, special=True),)
    tok = tokenizer(model, added_tokens=added)
    assert tok.encode("abc") == list(tok.tokenize("abc").ids) == ids


def test_a_word_of_megabytes_encodes_with_seams_or_without():
    tok = tokenizer(in_order("<unk>", "a", "b", "aa", "aaaa"))
    assert tok.encode("aaaab" * 400_000) == [4, 2] * 400_000
    assert tok.encode("a" * 2_000_001) == [4] * 500_000 + [1]
    assert tok.encode("?" * 2_000_000) == [0]
