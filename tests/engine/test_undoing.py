"""Decoding gives text, even if the file's decoders don't undo what encoding wrote."""

import pytest
import tokenizers
from tokenizers import decoders, models, normalizers, pre_tokenizers, trainers

import toksmith
from toksmith import formats
from toksmith._core import inner
from toksmith._engine.decoding import FoldedDecoder

TEXT = "a photo of unbelievable café cats 猫"
CORPUS = ["a photo of a cat", "unable believe café 猫 cats"]
SUFFIX, PREFIX = {"end_of_word_suffix": "</w>"}, {"continuing_subword_prefix": "##"}
WORDS = pre_tokenizers.Whitespace()
BYTES = pre_tokenizers.ByteLevel(add_prefix_space=False)
WORDS_AS_BYTES = pre_tokenizers.Sequence([WORDS, BYTES])
LIKE_CLIP = pre_tokenizers.Sequence(
    [pre_tokenizers.Split(tokenizers.Regex(r"\S+"), "removed", invert=True), BYTES]
)


def trained(splitter, decoder, affixes, normalizer=None):
    reference = tokenizers.Tokenizer(models.BPE(**affixes))
    reference.pre_tokenizer, reference.decoder = splitter, decoder
    reference.normalizer = normalizer
    trainer = trainers.BpeTrainer(vocab_size=60, show_progress=False, **affixes)
    reference.train_from_iterator([*CORPUS, TEXT], trainer)
    return reference


def loaded(reference):
    return toksmith.Tokenizer(formats.read(reference.to_str().encode(), name="tokenizer.json"))


def assert_decodes(tok, text):
    ids = tok.encode(text, add_special=False)
    stream = tok.stream()
    assert tok.decode(ids) == text
    assert tok.decode_bytes(ids) == text.encode()
    assert tok.decode_batch([ids, ids]) == [text, text]
    assert "".join(map(stream.push, ids)) + stream.finish() == text
    assert b"".join(map(tok.token_bytes().__getitem__, ids)).strip() == text.encode()


@pytest.mark.parametrize("affixes", [SUFFIX, PREFIX, SUFFIX | PREFIX])
@pytest.mark.parametrize("splitter", [WORDS, BYTES, WORDS_AS_BYTES, LIKE_CLIP])
@pytest.mark.parametrize("decoder", [None, decoders.ByteLevel(), decoders.Fuse()])
def test_affixes_that_no_decoder_removes_are_undone(splitter, decoder, affixes):
    tok = loaded(trained(splitter, decoder, affixes))
    assert_decodes(tok, TEXT)
    assert isinstance(inner(tok).compiled.decoder, FoldedDecoder)


@pytest.mark.parametrize(
    ("steps", "affixes"),
    [
        ([decoders.BPEDecoder()], SUFFIX),
        ([decoders.BPEDecoder(), decoders.ByteLevel()], SUFFIX),
        ([decoders.ByteLevel(), decoders.BPEDecoder()], SUFFIX),
        ([decoders.WordPiece()], PREFIX),
        ([decoders.ByteLevel(), decoders.WordPiece()], PREFIX),
    ],
)
def test_bytes_are_undone_beside_a_decoder_for_the_affix(steps, affixes):
    assert_decodes(loaded(trained(WORDS_AS_BYTES, decoders.Sequence(steps), affixes)), TEXT)


@pytest.mark.parametrize("decoder", [None, decoders.Fuse(), decoders.Metaspace()])
def test_bytes_are_undone_whatever_other_decoder_the_file_has(decoder):
    assert_decodes(loaded(trained(BYTES, decoder, {})), TEXT)


def test_marked_spaces_are_undone_without_a_decoder():
    assert_decodes(loaded(trained(pre_tokenizers.Metaspace(), None, {})), TEXT)
    like_llama = normalizers.Sequence([normalizers.Prepend("▁"), normalizers.Replace(" ", "▁")])
    assert_decodes(loaded(trained(None, None, {}, like_llama)), TEXT)


def test_byte_pieces_are_undone_beside_a_decoder_for_spaces():
    pieces = ["▁", "a", "<0xC3>", "<0xA9>"]
    model = models.BPE({piece: i for i, piece in enumerate(pieces)}, [], byte_fallback=True)
    reference = tokenizers.Tokenizer(model)
    reference.pre_tokenizer, reference.decoder = pre_tokenizers.Metaspace(), decoders.Metaspace()
    assert_decodes(loaded(reference), "a é")


def test_an_added_word_is_followed_by_a_space_as_any_other():
    reference = trained(LIKE_CLIP, decoders.ByteLevel(), SUFFIX)
    reference.add_tokens(["<cat-toy>", "mañana"])
    assert_decodes(loaded(reference), "a <cat-toy> of mañana cats")


@pytest.mark.shared
@pytest.mark.parametrize("name", ["clip", "clip/tokenizer.json"])
def test_clip_gives_its_words_and_keeps_its_fingerprint(shared, name):
    pinned = "v1:2949ea145fc4a4d8ccfe71c3c74e18baad0757c54a7bd7bc2ce55b66f167f427"
    tok = toksmith.load(shared / "vocab" / name, fingerprint=pinned)
    assert_decodes(tok, "a photo of a cat")
    assert tok.decode(tok.encode("a naïve 😀"), skip_special=True) == "a naïve 😀"
