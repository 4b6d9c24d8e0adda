"""Loops that take a text in blocks or tiles do the same wherever a character falls in them."""

import random
from functools import cache

import pytest
import sentencepiece
from normalizing import normalize
from samples import CHARACTERS, bytes_only, every_pair, huggingface, random_text
from sentencepiece import sentencepiece_model_pb2 as schema
from tokenizers import normalizers, pre_tokenizers

import toksmith
from toksmith import spec
from toksmith._core import inner

# What some normalizer changes, in each length of UTF-8, alone or only after its neighbour.
CHANGING = [
    "\t",
    "A",
    "É",
    "ﬁ",
    "中",
    "\U00010400",
    "\U0001d7d7",
    "e\u0301",
    "ｶﾞ",
    "가\u11ab",
    "   ",
]
PLACES = [*range(58, 66), *range(2040, 2051), *range(4090, 4100)]


@cache
def at_edges():
    texts = []
    for filler in ["x", "я", "あ", "😀"]:
        for place in PLACES:
            count, rest = divmod(place, len(filler.encode()))
            start = "x" * rest + filler * count
            texts += [start + changing + "z" * (place % 2) for changing in CHANGING[place % 2 :: 2]]
            texts += [start + changing * 2 + "z" for changing in CHANGING[1 - place % 2 :: 2]]
    return [*texts, *(changing * 2100 for changing in CHANGING)]


@cache
def normalizer_case(name):
    """The step, and what its library makes of the texts."""
    [t5] = toksmith.load("t5-small").spec.normalizers
    arguments = [t5.charsmap] * (name in ("Precompiled", "SentencePieceNormalizer"))
    if name == "SentencePieceNormalizer":
        model = schema.ModelProto(normalizer_spec={"precompiled_charsmap": t5.charsmap})
        model.pieces.add(piece="<unk>", type=schema.ModelProto.SentencePiece.UNKNOWN)
        model.pieces.add(piece="a")
        plain = sentencepiece.SentencePieceProcessor(
            model_proto=model.SerializeToString()
        ).normalize
    else:
        plain = getattr(normalizers, name)(*arguments).normalize_str
    return getattr(spec, name)(*arguments), list(map(plain, at_edges()))


@pytest.mark.parametrize(
    "name", ["NFC", "NFKD", "Lowercase", "BertNormalizer", "Precompiled", "SentencePieceNormalizer"]
)
def test_a_character_is_normalized_at_the_edge_of_a_block_or_a_tile(name, backend):
    step, expected = normalizer_case(name)
    assert normalize(step, at_edges()) == expected


@pytest.mark.parametrize("content", ["_", "é", "▁", "😀", "a  b", "12345"])
def test_a_byte_is_replaced_wherever_it_is(content, backend):
    rng = random.Random(content)
    texts = ["".join(rng.choices(" a\0é", [size % 7, 2, 1, 1], k=size)) for size in range(200)]
    texts.append(" " * 70_000)
    step = spec.Replace(spec.Pattern(" ", "literal"), content)
    assert normalize(step, texts) == [text.replace(" ", content) for text in texts]


@pytest.mark.parametrize("widest", ["\xff", "\uffff", "\U0010ffff"])
def test_a_str_of_each_width_is_read_as_utf16_would_be(widest, backend):
    rng, tok = random.Random(widest), bytes_only()
    edges = "\0a\x7f\x80\xff\u0100\u07ff\u0800\ud7ff\ud800\udbff\udc00\udfff\ue000\uffff\U00010000"
    characters = [c for c in [*edges, widest] if c <= widest]
    texts = [random_text(rng, characters) + widest for _ in range(150)]
    if widest > "\xff":
        texts += ["я" * size + "\ud83d\ude00" + "a" * 40 + widest for size in range(70)]
    for text in texts:
        expected = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")
        assert bytes(tok.encode(text)) == expected.encode(), ascii(text)


RUNS = {
    "bert": [pre_tokenizers.BertPreTokenizer()],
    "words and symbols": [pre_tokenizers.Whitespace()],
    "blanks": [pre_tokenizers.WhitespaceSplit()],
    "marker": [pre_tokenizers.Metaspace()],
    "wide marker": [pre_tokenizers.Metaspace("😀", "never")],
    "null marker": [pre_tokenizers.Metaspace("\0")],
    "marker in the tail": [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace()],
    "first marker": [pre_tokenizers.WhitespaceSplit(), pre_tokenizers.Metaspace("▁", "first")],
    "cutter in the tail": [pre_tokenizers.Whitespace(), pre_tokenizers.Digits(True)],
}


@cache
def runs_case(name):
    rng, characters = random.Random(name), [*CHARACTERS, "▁"]
    steps = [*RUNS[name], pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False)]
    tok, reference = huggingface(
        every_pair(characters), pre_tokenizer=pre_tokenizers.Sequence(steps)
    )
    texts = [random_text(rng, characters) for _ in range(150)]
    texts.append("".join(texts))
    assert len(texts[-1].encode()) > 16 << 10
    return tok, [(text, reference.encode(text)) for text in texts]


@pytest.mark.parametrize("name", RUNS)
def test_runs_of_classes_are_the_words_that_tokenizers_finds(name, backend):
    tok, cases = runs_case(name)
    tok = toksmith.Tokenizer(tok.spec)  # with an empty cache
    assert inner(tok).scanner == "vector"
    for text, expected in cases:
        tokens = tok.tokenize(text)
        assert tok.encode(text) == tokens.ids == expected.ids, ascii(text)
        assert (tokens.word_ids, tokens.offsets) == (expected.word_ids, expected.offsets)
