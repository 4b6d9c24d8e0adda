"""Random pipelines, built and trained by tokenizers, give the same results in toksmith.

To run more of them, set TOKSMITH_SEEDS to a range such as "1000:5000".
"""

import base64
import json
import os
import random
from functools import cache

import pytest
from samples import LLAMA3, O200K
from tokenizers import (
    AddedToken,
    Regex,
    Tokenizer,
    models,
    normalizers,
    pre_tokenizers,
    processors,
    trainers,
)

import toksmith
from toksmith import formats
from toksmith._loading import resolve
from toksmith.spec import ByteLevel, MergeBPE, Replace
from toksmith.spec._alphabet import ALPHABET

SEEDS = range(*map(int, os.environ.get("TOKSMITH_SEEDS", "0:200").split(":")))

PLAIN = [
    *["the", "The", "cat", "cats", "sat", "un", "able", "it's", "I'LL", "ab", "abab", "a", "b"],
    *["1", "23", "4567", " ", " ", " ", " ", "  ", "\n", "\n\n", ".", ",", "!?", "-", "_", "##"],
]
ODD = [
    *"éÉßİΣςǅﬁ²①Ａ＜＞中文かカ한글яЯשع▁Ġ€«\t\r\v\0\x1c\x85\xa0\xad\u200b\u200d\u3000\ufffd\ue000",
    *["e\u0301", "\u0323\u0302", "\u1112\u1161\u11ab", "ｶﾞ", "नमस्ते", "😀", "👩\u200d💻", "\r\n"],
]
ADDED = [
    "<s>",
    "</s>",
    "[MASK]",
    "<S>",
    "cat",
    "The",
    "ab",
    "a b",
    " the",
    "  ",
    "\n",
    "é",
    "ﬁ",
    "1.",
]
PATTERNS = [
    r"\s+",
    r"\d",
    r"\d{1,3}",
    r"\w+|[^\w\s]+",
    r" ?\p{L}+",
    r"[.,!?]",
    " {2,}",
    "a|ab",
    "b*",
]
LITERALS = [" ", "a", "ab", "  ", "▁", "Ġ", ".", "é", "\n"]
BEHAVIORS = ["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
BYTE_PIECES = [f"<0x{byte:02X}>" for byte in range(256)]
SCHEMES = ["always", "first", "never"]


@cache
def charsmap():
    file = json.loads(resolve("t5-small").path.read_bytes())
    return base64.b64decode(file["normalizer"]["precompiled_charsmap"])


def coin(rng, chance=0.5):
    return rng.random() < chance


def pattern(rng):
    return Regex(rng.choice(PATTERNS)) if coin(rng) else rng.choice(LITERALS)


NORMALIZERS = [
    lambda rng: normalizers.BertNormalizer(
        coin(rng), coin(rng), rng.choice([None, False, True]), coin(rng)
    ),
    lambda rng: normalizers.ByteLevel(),
    lambda rng: normalizers.Lowercase(),
    lambda rng: rng.choice([normalizers.NFC, normalizers.NFD])(),
    lambda rng: rng.choice([normalizers.NFKC, normalizers.NFKD])(),
    lambda rng: normalizers.Nmt(),
    lambda rng: normalizers.Precompiled(charsmap()),
    lambda rng: normalizers.Prepend(rng.choice(["▁", " ", "ab"])),
    lambda rng: normalizers.Replace(pattern(rng), rng.choice(["", " ", "▁", "xy", " a "])),
    lambda rng: normalizers.Strip(coin(rng), coin(rng)),
    lambda rng: normalizers.StripAccents(),
]
PRE_TOKENIZERS = [
    lambda rng: pre_tokenizers.BertPreTokenizer(),
    lambda rng: pre_tokenizers.ByteLevel(add_prefix_space=coin(rng), use_regex=coin(rng)),
    lambda rng: pre_tokenizers.Sequence(
        [
            pre_tokenizers.Split(Regex(rng.choice([LLAMA3, O200K])), "isolated"),
            pre_tokenizers.ByteLevel(add_prefix_space=coin(rng, 0.2), use_regex=False),
        ]
    ),
    lambda rng: pre_tokenizers.CharDelimiterSplit(rng.choice(" a.é")),
    lambda rng: pre_tokenizers.Digits(coin(rng)),
    lambda rng: pre_tokenizers.FixedLength(rng.randint(1, 6)),
    lambda rng: pre_tokenizers.Metaspace(rng.choice("▁▁_"), rng.choice(SCHEMES), coin(rng)),
    lambda rng: pre_tokenizers.Punctuation(rng.choice(BEHAVIORS)),
    lambda rng: pre_tokenizers.Split(pattern(rng), rng.choice(BEHAVIORS), coin(rng, 0.3)),
    lambda rng: pre_tokenizers.UnicodeScripts(),
    lambda rng: pre_tokenizers.Whitespace(),
    lambda rng: pre_tokenizers.WhitespaceSplit(),
]
POST_PROCESSORS = [
    lambda rng: processors.BertProcessing(("[SEP]", 2), ("[CLS]", 1)),
    lambda rng: processors.ByteLevel(add_prefix_space=coin(rng), trim_offsets=coin(rng)),
    lambda rng: processors.RobertaProcessing(("[SEP]", 2), ("[CLS]", 1), coin(rng), coin(rng)),
    lambda rng: processors.TemplateProcessing(
        single=rng.choice(["$A", "[CLS] $A", "$A [SEP]", "[CLS] [CLS] $A [SEP]"]),
        pair="$A [SEP] $B:1",
        special_tokens=[("[CLS]", 1), ("[SEP]", 2)],
    ),
]


def steps(rng, makers, most):
    return [make(rng) for make in rng.choices(makers, k=rng.randint(0, most))]


def random_text(rng, fragments):
    return "".join(rng.choices(fragments, k=rng.choice([0, 1, 2, 3, 5, 8, 20, 60])))


def bpe(rng, options):
    affixes = {"continuing_subword_prefix": "##"} if coin(rng, 0.25) else {}
    affixes |= {"end_of_word_suffix": "</w>"} if coin(rng, 0.25) else {}
    unknown = {"unk_token": "[UNK]"} if coin(rng, 0.8) else {}
    flags = {flag: coin(rng) for flag in ("fuse_unk", "byte_fallback", "ignore_merges")}
    if coin(rng):
        options |= {"initial_alphabet": list(ALPHABET), "vocab_size": 450}
    return models.BPE(**affixes, **unknown, **flags), trainers.BpeTrainer(**affixes, **options)


def word_piece(rng, options):
    prefix = {"continuing_subword_prefix": rng.choice(["##", "##", "", "▁"])}
    longest = rng.choice([3, 10, 100])
    model = models.WordPiece(unk_token="[UNK]", max_input_chars_per_word=longest, **prefix)
    return model, trainers.WordPieceTrainer(**prefix, **options)


def word_level(rng, options):
    return models.WordLevel(unk_token="[UNK]"), trainers.WordLevelTrainer(**options)


def unigram(rng, options):
    return models.Unigram(), trainers.UnigramTrainer(unk_token="[UNK]", **options)


def add_byte_pieces(rng, model):
    pieces = rng.sample(BYTE_PIECES, rng.choice([256, 256, 200]))
    if model["type"] == "Unigram":
        model["vocab"] += [[piece, -20.0] for piece in pieces]
    else:
        model["vocab"] |= {piece: i for i, piece in enumerate(pieces, len(model["vocab"]))}
    model["byte_fallback"] = True


def random_file(rng):
    options = {"vocab_size": 250, "special_tokens": ["[UNK]", "[CLS]", "[SEP]"]}
    make = rng.choice([bpe, bpe, word_piece, word_level, unigram])
    model, trainer = make(rng, options | {"show_progress": False})
    tokenizer = Tokenizer(model)
    tokenizer.normalizer = normalizers.Sequence(steps(rng, NORMALIZERS, 3))
    tokenizer.pre_tokenizer = pre_tokenizers.Sequence(steps(rng, PRE_TOKENIZERS, 3))
    tokenizer.post_processor = processors.Sequence(steps(rng, POST_PROCESSORS, 1))
    seen = PLAIN + rng.sample(ODD, 12)
    tokenizer.train_from_iterator([random_text(rng, seen) for _ in range(40)], trainer)

    # tokenizers panics on a token that is normalized to nothing, and of two that are normalized to
    # the same text it picks either.
    taken = {""}
    for text in rng.sample(ADDED, rng.randint(0, 4)):
        flags = {flag: coin(rng, 0.3) for flag in ("single_word", "lstrip", "rstrip", "special")}
        form = tokenizer.normalizer.normalize_str(text)
        tokenizer.add_tokens(
            [AddedToken(text, normalized=coin(rng) and form not in taken, **flags)]
        )
        taken.add(form)
    file = json.loads(tokenizer.to_str())
    if make in (bpe, unigram) and coin(rng, 0.4):
        add_byte_pieces(rng, file["model"])
    return json.dumps(file)


def has_sound_offsets(spec):
    """Whether tokenizers' own offsets are free of its known faults.

    Text put in at an empty match can cover nothing. Its BPE shifts offsets where it drops a
    character, falls back on an affix's bytes, or puts bytes before an earlier unknown token.
    """
    if any(isinstance(s, Replace) and s.pattern.source == "b*" for s in spec.normalizers):
        return False
    if not isinstance(model := spec.model, MergeBPE):
        return True
    has_affix = model.continuing_prefix or model.end_suffix
    if model.byte_fallback:
        return not has_affix and set(BYTE_PIECES) <= set(model.pieces)
    is_whole = spec.splitters[-1:] == (ByteLevel(),) and set(ALPHABET) <= set(model.pieces)
    return model.unknown is not None or (is_whole and not has_affix)


def encode_unless_it_panics(reference, text):
    """tokenizers panics where one added token strips the whitespace that another is made of."""
    try:
        return reference.encode(text)
    except BaseException as error:
        if "AddedVocabulary bad split" not in str(error):
            raise
    return None


def is_plain(text):
    return text.isascii() and text.replace("\n", " ").isprintable()


@pytest.mark.parametrize("seed", SEEDS)
def test_a_random_pipeline_gives_what_tokenizers_gives(seed):
    rng = random.Random(seed)
    file = random_file(rng)
    tok = toksmith.Tokenizer(formats.read(file.encode(), name="tokenizer.json"))
    reference = Tokenizer.from_str(file)
    for fragments in [PLAIN, PLAIN + ADDED, PLAIN + ADDED + ODD] * 10:
        text = random_text(rng, fragments)
        tokens = tok.tokenize(text, parse_special=True)
        if (expected := encode_unless_it_panics(reference, text)) is None:
            continue
        assert tok.encode(text, parse_special=True) == list(tokens.ids) == expected.ids, text
        assert list(tokens.word_ids) == expected.word_ids, text
        if is_plain(text) and has_sound_offsets(tok.spec):
            assert list(map(tuple, tokens.offsets)) == expected.offsets, text
