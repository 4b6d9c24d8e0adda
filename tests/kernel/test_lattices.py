"""Unigram's lattices and cached drafts give the paths that the libraries find one by one."""

import copy
import random

import pytest
import sentencepiece
import tokenizers
from samples import parts_between
from sentencepiece import sentencepiece_model_pb2 as schema
from tokenizers import pre_tokenizers as steps

import toksmith
from toksmith import formats
from toksmith._core import inner
from toksmith.spec import AddedToken, Relabeled, Spec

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


@pytest.mark.parametrize("seed", range(4))
def test_sentencepieces_sum_goes_on_across_safe_cuts(seed):
    rng = random.Random(seed)
    file = sentencepiece_file(rng, 9.3)
    text = random_text(rng, 12_000)
    reference = sentencepiece.SentencePieceProcessor(model_proto=file)
    expected = reference.encode(text)
    tok = toksmith.Tokenizer(formats.read(file, name="tied.model"))
    assert tok.encode(text, threads=3) == expected
    assert tok.encode_batch([text, "", text], threads=2).tolist() == [expected, [], expected]

    parts = list(inner(tok).parts(text[at : at + 2000] for at in range(0, len(text), 2000)))
    assert len(parts) > 30
    assert tok.encode_batch(parts, threads=3).ids.tolist() == expected

    counter = toksmith.Counter(tok)
    for at in range(0, len(text), 3000):
        counter.add(text[at : at + 3000])
        count, counter = counter.count, copy.deepcopy(counter)
    assert count == len(expected)

    last = tok.model_inputs(
        [text], padding=False, truncation=True, max_length=300, truncation_side="left"
    )
    assert list(last["input_ids"][0]) == expected[-300:]


@pytest.mark.parametrize("seed", range(4))
def test_a_relabeled_model_gives_the_ids_of_sentencepieces_pieces(seed):
    rng = random.Random(seed)
    file = sentencepiece_file(rng, 9.3)
    source = formats.read(file, name="tied.model")
    labels = ["<unk>", "<s>", *STRANGERS, "가나", *rng.sample(source.model.pieces[1:], 50)]
    model = Relabeled(tuple(labels), source.model, 0)
    start = AddedToken("<s>", 1, special=True)
    tok = toksmith.Tokenizer(
        Spec(model=model, normalizers=source.normalizers, added_tokens=(start,))
    )

    text = random_text(rng, 3000)
    pieces = sentencepiece.SentencePieceProcessor(model_proto=file).encode(text, out_type=str)
    expected = [labels.index(piece) if piece in labels else 0 for piece in pieces]
    assert tok.encode(f"{text}<s>{text}", parse_special=True) == [*expected, 1, *expected]
    parts = list(inner(tok).parts(text[at : at + 2000] for at in range(0, len(text), 2000)))
    assert len(parts) > 5
    assert tok.encode_batch(parts).ids.tolist() == expected


def assert_as_tokenizers(scores, texts, splitter=None, special=()):
    reference = tokenizers.Tokenizer(tokenizers.models.Unigram([("<unk>", 0), *scores.items()], 0))
    reference.pre_tokenizer = splitter or steps.Metaspace()
    reference.add_special_tokens(list(special))
    file = reference.to_str()
    tok = toksmith.Tokenizer(formats.read(file.encode(), name="tokenizer.json"))
    for text in texts:
        expected = tokenizers.Tokenizer.from_str(file).encode(text).ids
        assert tok.encode(text, parse_special=True) == expected
        assert tok.encode(text) == tok.tokenize(text).ids
        cuts = {inner(tok).engine.next_cut(text, at) for at in range(0, len(text), 30)}
        parts = parts_between(text, cuts)
        assert tok.encode_batch(parts, parse_special=True).ids.tolist() == expected


SPLITTERS = {
    "marks": steps.Metaspace(),
    "a mark only first": steps.Metaspace(prepend_scheme="first"),
    "blanks": steps.Sequence([steps.WhitespaceSplit(), steps.Metaspace()]),
    "none": steps.Metaspace(split=False),
}


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("splitter", SPLITTERS)
def test_ties_fall_as_in_tokenizers_across_the_seams_of_a_word(splitter, seed, backend):
    rng = random.Random(f"{seed} {backend}")
    scores = {letter: -rng.uniform(1, 9) for letter in "<ab.-0é中😀▁"[: rng.choice([9, 10, 10])]}
    for piece in ["..", "--", "00", "---", "中中", "▁a", "▁.", "ab", "aa", "<s>", "0▁"]:
        scores[piece] = -rng.uniform(1, 9)
    fragments = [*scores, *STRANGERS, " ", " ", "\n", "\u3000", "▁", "<unk>", "-" * 70]
    texts = ["".join(rng.choices(fragments, k=size)) for size in [1, 2, 3, 5, 30] * 3 + [6000]]
    assert_as_tokenizers(scores, texts, SPLITTERS[splitter], ["<s>"])


@pytest.mark.parametrize("seed", range(10))
def test_ties_fall_as_in_tokenizers(seed):
    rng = random.Random(seed)
    assert_as_tokenizers(nearly_tied(rng, rng.choice([1, 0.1])), [random_text(rng, 1500)])


@pytest.mark.parametrize("longest", [5, 6, 7, 200])
def test_a_word_at_or_past_the_limits_of_a_lattice_is_still_cut_right(longest):
    scores = {"a" * size: -1 - size % 3 for size in range(1, longest + 1)} | {"▁": -1}
    sizes = [250, 380, 381, 4091, 4092, 4093]
    assert_as_tokenizers(scores, ["a" * size + " aaa a" for size in sizes])
