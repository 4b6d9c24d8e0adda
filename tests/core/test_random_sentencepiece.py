"""Small models, trained by sentencepiece with random options, give its ids and its text."""

import io
import random

import pytest
import sentencepiece
from sentencepiece import sentencepiece_model_pb2 as schema

import toksmith
from toksmith import formats

MODEL_TYPES = ["unigram", "bpe", "word", "char"]
Piece = schema.ModelProto.SentencePiece

SYLLABLES = [*"aabeilnost", "th", "ing", "er", "A", "B", "1", "2", ".", ",", "é", "中", "文", "я"]
SYMBOLS = ["<a>", "<ab>", "[X]", "ab", "th", "e", "▁▁", "▁t", "s▁", "\n", "\t", "中文", "Ａ", "a▁b"]
CONTROLS = ["<cls>", "<sep>", "[M]", "no", "§"]
ODD = [
    *" ▁\t\n\r\0\x7f\xa0\xad\u200b\u2003\u3000\ufeff\ufffd",
    *"ZßİΣﬁ①Ａ㍿¨´한😀\u0301\u0323",
    *(
        "  ",
        "   ",
        "e\u0301",
        "ｶﾞ",
        "\u1112\u1161\u11ab",
        "<unk>",
        "<s>",
        "</s>",
        "＜/s＞",
        "<0x41>",
    ),
]
RULE_SOURCES = [
    "a",
    "ab",
    "abe",
    "th",
    "A",
    "é",
    "中",
    "中文",
    " ",
    "  ",
    ". ",
    "\t",
    "😀",
    "<",
    "▁",
]
RULE_TARGETS = ["", "b", "aa", " ", "  ", " e", "e ", "t  t", "文", "▁", "<a>", "Z"]


def random_word(rng):
    return "".join(rng.choices(SYLLABLES, k=rng.randint(1, 4)))


def write_rules(rng, path):
    def code_points(text):
        return " ".join(f"{ord(character):X}" for character in text)

    with path.open("w") as file:
        for source in rng.sample(RULE_SOURCES, rng.randint(1, 6)):
            target = rng.choice([target for target in RULE_TARGETS if target != source])
            print(code_points(source), code_points(target), sep="\t", file=file)
    return str(path)


def random_options(rng, folder):
    def chance(probability):
        return rng.random() < probability

    unk, bos, eos, pad = rng.sample(range(4), 4)
    options = {
        "byte_fallback": chance(0.4),
        "add_dummy_prefix": chance(0.7),
        "remove_extra_whitespaces": chance(0.5),
        "treat_whitespace_as_suffix": chance(0.25),
        "split_by_whitespace": chance(0.7),
        "split_by_unicode_script": chance(0.5),
        "split_digits": chance(0.3),
        "allow_whitespace_only_pieces": chance(0.5),
        "character_coverage": rng.choice([0.98, 1.0]),
        "user_defined_symbols": rng.sample(SYMBOLS, rng.choice([0, 0, 2, 5])),
        "control_symbols": rng.sample(CONTROLS, rng.choice([0, 2])),
        "unk_surface": rng.choice([" ⁇ ", "?", "▁?"]),
        "unk_id": unk,
        "bos_id": bos if chance(0.7) else -1,
        "eos_id": eos if chance(0.7) else -1,
        "pad_id": pad if chance(0.3) else -1,
    }
    if chance(0.35):
        options["normalization_rule_tsv"] = write_rules(rng, folder / "rules.tsv")
    else:
        names = ["identity", "nmt_nfkc", "nfkc", "nmt_nfkc_cf", "nfkc_cf"]
        options["normalization_rule_name"] = rng.choice(names)
    if chance(0.25):
        options["denormalization_rule_tsv"] = write_rules(rng, folder / "back.tsv")
    return options


def edit(rng, model):
    """Change what training never does, but people who adapt a model do."""
    ordinary = [piece for piece in model.pieces if piece.type == Piece.NORMAL]
    if rng.random() < 0.35:
        for piece in rng.sample(ordinary, len(ordinary) // 4):
            piece.type = Piece.UNUSED
    if rng.random() < 0.15:
        rng.choice(ordinary).type = rng.choice([Piece.USER_DEFINED, Piece.CONTROL])
    if rng.random() < 0.3:  # many ties
        for piece in ordinary:
            piece.score = rng.choice([-1.0, -2.0, -2.1, -3.0, -0.1])
    if rng.random() < 0.1:
        model.normalizer_spec.escape_whitespaces = False


def random_model(rng, model_type, folder):
    """The file's content, and the words that it was trained on."""
    words = [random_word(rng) for _ in range(60)]
    sentences = [rng.choice([" ", " ", "  "]).join(rng.choices(words, k=8)) for _ in range(60)]
    options = random_options(rng, folder)
    file = io.BytesIO()
    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(sentences),
        model_writer=file,
        model_type=model_type,
        vocab_size=rng.randint(60, 120) + 256 * options["byte_fallback"],
        hard_vocab_limit=False,
        num_threads=1,
        minloglevel=2,
        **options,
    )
    model = schema.ModelProto.FromString(file.getvalue())
    edit(rng, model)
    return model.SerializeToString(), words


def random_text(rng, words):
    groups = [words, [" "], SYLLABLES, SYMBOLS + CONTROLS, RULE_SOURCES, ODD]
    weights = [rng.random() ** 2 for _ in groups]
    size = rng.choice([0, 1, 2, 3, 5, 10, 10, 30, 300])
    return "".join(rng.choice(group) for group in rng.choices(groups, weights, k=size))


@pytest.mark.parametrize("seed", range(12))
@pytest.mark.parametrize("model_type", MODEL_TYPES)
def test_a_random_model_gives_sentencepieces_ids_and_text(model_type, seed, tmp_path):
    rng = random.Random(f"{model_type} {seed}")
    data, words = random_model(rng, model_type, tmp_path)
    reference = sentencepiece.SentencePieceProcessor(model_proto=data)
    tok = toksmith.Tokenizer(formats.read(data, name="random.model"))

    assert tok.vocab_size == len(reference)
    for _ in range(100):
        text = random_text(rng, words)
        ids = reference.encode(text)
        assert tok.encode(text) == ids, ascii(text)
        assert tok.decode(ids) == reference.decode(ids), ascii(text)

    # Any ids but bytes, which at random are not UTF-8.
    pool = [i for i in range(len(reference)) if not reference.is_byte(i)]
    for _ in range(50):
        ids = rng.choices(pool, k=rng.randint(0, 5))
        assert tok.decode(ids, skip_special=True) == reference.decode(ids), ids
