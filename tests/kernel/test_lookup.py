import math
import random
import signal

import pytest
import sentencepiece
import tokenizers
from reference import lookup
from samples import parts_between

import toksmith
from toksmith._core import inner
from toksmith._support.limits import LONGEST_PIECE
from toksmith.errors import ArgumentError, FormatError, UnsupportedError
from toksmith.formats import _sentencepiece
from toksmith.formats._sentencepiece.proto import ModelProto, ModelType, PieceType
from toksmith.spec import (
    AddedToken,
    Characters,
    LongestMatch,
    PieceKinds,
    Spec,
    Unigram,
    WholeWords,
    WordPiece,
)

LETTERS = "aaabb▁é語😀"
BYTES = [f"<0x{byte:02X}>" for byte in range(256)]
SEEDS = pytest.mark.parametrize("seed", range(40))


def tokenizer(model, **fields):
    """With no splitter, a whole text is one word."""
    return toksmith.Tokenizer(Spec(model=model, **fields))


def random_word(rng, longest, letters=LETTERS):
    return "".join(rng.choices(letters, k=rng.randint(1, longest)))


def random_pieces(rng):
    """Some characters are in longer pieces only."""
    pieces = [*rng.sample(LETTERS, 6), *(random_word(rng, 4) for _ in range(40))]
    return list(dict.fromkeys(pieces))


def random_words(rng, pieces):
    fragments = [*LETTERS, *pieces[:50], "x", "<unk>", "<0x61>", "<s>"]
    words = [random_word(rng, longest) for longest in [2, 5, 12, 60] * 8]
    return [*words, *(random_word(rng, 5, fragments) for _ in range(30)), "a" * 700]


def random_score(rng):
    """Many sums tie, or would but for rounding."""
    return rng.choice([-1.0, -2.0, -0.1, -0.2, -0.3, -30.0, rng.uniform(-9, 0)])


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("kind", [LongestMatch, Characters])
def test_a_greedy_model_that_takes_whole_texts_is_cut_safely(kind, seed):
    rng = random.Random(seed)
    pieces = random_pieces(rng)
    tok = tokenizer(kind(("<unk>", *pieces), unknown=0))
    text = "".join(random_words(rng, pieces)) * 2
    cuts = {inner(tok).engine.next_cut(text, at) for at in range(0, len(text), 20)}
    assert len(cuts) > 10
    assert tok.encode_batch(parts_between(text, cuts)).ids.tolist() == tok.encode(text)


def assert_agrees_with_tokenizers(model, theirs, words):
    tok, theirs = tokenizer(model), tokenizers.Tokenizer(theirs)
    for word in words:
        try:
            expected = theirs.encode(word)
        except Exception:  # it has no class of its own
            with pytest.raises(ArgumentError, match="no unknown token"):
                tok.encode(word)
            continue
        tokens = tok.tokenize(word)
        assert tok.encode(word) == list(tokens.ids) == expected.ids, word
        assert [tuple(pair) for pair in tokens.offsets] == expected.offsets, word


@SEEDS
def test_longest_match_gives_the_plain_rules_ids(seed):
    rng = random.Random(seed)
    model = LongestMatch(("<unk>", None, *random_pieces(rng)), unknown=0)
    tok = tokenizer(model)
    for word in random_words(rng, model.pieces[2:]):
        assert tok.encode(word) == lookup.longest_match(model, word)


@SEEDS
def test_word_piece_agrees_with_the_plain_rule_and_tokenizers(seed):
    rng = random.Random(seed)
    prefix, limit = rng.choice(["##", "##", "", "a", "é"]), rng.choice([0, 4, 12, 100, 100])
    continuations = [prefix + piece for piece in random_pieces(rng)]
    pieces = list(dict.fromkeys(["<unk>", *random_pieces(rng), *continuations, prefix]))
    model = WordPiece(tuple(pieces), 0, prefix, limit)
    theirs = tokenizers.models.WordPiece(
        {piece: i for i, piece in enumerate(pieces)},
        unk_token="<unk>",
        continuing_subword_prefix=prefix,
        max_input_chars_per_word=limit,
    )
    words = [*random_words(rng, pieces), *continuations]
    assert_agrees_with_tokenizers(model, theirs, filter(None, words))
    assert tokenizer(model).encode_batch(words).tolist() == [
        lookup.word_piece(model, word) for word in words
    ]


def test_whole_words_agree_with_tokenizers():
    rng = random.Random(0)
    pieces = ["<unk>", "a" * 5000, *random_pieces(rng)]
    theirs = tokenizers.models.WordLevel({p: i for i, p in enumerate(pieces)}, unk_token="<unk>")
    words = [*pieces, *random_words(rng, pieces)]
    assert_agrees_with_tokenizers(WholeWords(tuple(pieces), 0), theirs, words)


@SEEDS
def test_unigram_takes_the_best_of_all_segmentations(seed):
    rng = random.Random(seed)
    pieces = ("<unk>", *random_pieces(rng))
    model = Unigram(pieces, tuple(rng.uniform(-9, 0) for _ in pieces), 0)
    tok = tokenizer(model)
    for word in (random_word(rng, 8) for _ in range(30)):
        found = lookup.segmentations(model, word)
        highest = max(score for _, score in found)
        assert tok.encode(word) in [ids for ids, score in found if math.isclose(score, highest)]


@pytest.mark.parametrize("seed", range(120))
def test_unigram_agrees_with_tokenizers(seed):
    rng = random.Random(seed)
    pieces = ["<unk>", *random_pieces(rng)]
    pieces += [*rng.sample(pieces, 3), "", *rng.sample(BYTES, rng.choice([0, 240, 256]))]
    rng.shuffle(pieces)
    shift = rng.choice([0, 0, 0, 100])  # above 0, unknown characters can outscore their piece
    scores = [random_score(rng) + shift for _ in pieces]
    unknown = rng.choice([pieces.index("<unk>")] * 3 + [pieces.index(""), 0, None])
    byte_fallback = rng.random() < 0.5
    assert_agrees_with_tokenizers(
        Unigram(tuple(pieces), tuple(scores), unknown, byte_fallback),
        tokenizers.models.Unigram(list(zip(pieces, scores, strict=True)), unknown, byte_fallback),
        random_words(rng, pieces),
    )


def sentencepiece_pair(model_type, entries, byte_fallback=False):
    """Our tokenizer and theirs for pieces, scores and types, with nothing before the model."""
    file = ModelProto()
    file.trainer_spec.model_type = model_type
    file.trainer_spec.byte_fallback = byte_fallback
    file.normalizer_spec.add_dummy_prefix = False
    file.normalizer_spec.remove_extra_whitespaces = False
    reserved = [("<unk>", 0, PieceType.UNKNOWN), ("<s>", -99, PieceType.CONTROL)]
    reserved += [(piece, -99, PieceType.BYTE) for piece in BYTES if byte_fallback]
    for piece, score, kind in [*reserved, *entries]:
        file.pieces.add(piece=piece, score=score, type=kind)
    data = file.SerializeToString()
    theirs = sentencepiece.SentencePieceProcessor(model_proto=data)
    return tokenizer(_sentencepiece.read(data).model), theirs


@SEEDS
@pytest.mark.parametrize("model_type", [ModelType.UNIGRAM, ModelType.WORD, ModelType.CHAR])
def test_each_model_agrees_with_sentencepiece(model_type, seed):
    rng = random.Random(seed)
    pieces = random_pieces(rng)
    kinds = [PieceType.NORMAL] * 9 + [PieceType.USER_DEFINED, PieceType.UNUSED, PieceType.CONTROL]
    entries = [(piece, random_score(rng), rng.choice(kinds)) for piece in pieces]
    tok, theirs = sentencepiece_pair(model_type, entries, byte_fallback=rng.random() < 0.5)
    for word in random_words(rng, pieces):
        assert tok.encode(word) == list(tok.tokenize(word).ids) == theirs.encode(word), word


@pytest.mark.parametrize("seed", range(6))
@pytest.mark.parametrize("letters", ["ab", "aab▁x"])
def test_a_long_text_rounds_its_sums_as_sentencepiece_does(seed, letters):
    rng = random.Random(seed)
    pieces = {"a", "b", "▁", *(random_word(rng, 4, "ab") for _ in range(60))}
    entries = [
        (piece, -9 * len(piece) + rng.uniform(0, 0.01), PieceType.NORMAL)
        for piece in sorted(pieces)
    ]
    tok, theirs = sentencepiece_pair(ModelType.UNIGRAM, entries)
    text = "".join(rng.choices(letters, k=60_000))
    assert tok.encode(text) == theirs.encode(text)


def test_sentencepieces_characters_see_only_64_nested_user_pieces():
    entries = [("a" * length, 0, PieceType.USER_DEFINED) for length in range(2, 80)]
    tok, theirs = sentencepiece_pair(ModelType.CHAR, entries)
    assert tok.encode("a" * 200) == theirs.encode("a" * 200)


def test_a_byte_of_sentencepieces_stands_for_its_character():
    tok, _ = sentencepiece_pair(ModelType.UNIGRAM, [("a", -1, PieceType.NORMAL)], True)
    offsets = [tuple(pair) for pair in tok.tokenize("aéx").offsets]
    assert offsets == [(0, 1), (1, 2), (1, 2), (2, 3)]


@pytest.mark.parametrize(("fuse", "expected"), [(False, [1, 0, 0, 1]), (True, [1, 0, 1])])
def test_unknown_characters_fuse_only_if_asked(fuse, expected):
    assert tokenizer(Characters(("<unk>", "a", "xy"), 0, fuse)).encode("axya") == expected


def test_threads_cut_a_text_of_characters_without_changing_its_ids():
    text = "".join(random.Random(0).choices("ab x語", k=400_000))
    for fuse in (False, True):
        tok = tokenizer(Characters(("<unk>", "a", "b"), 0, fuse))
        assert tok.encode(text, threads=2) == tok.encode(text, threads=1)


def test_a_character_with_no_piece_and_no_unknown_id_is_named():
    with pytest.raises(ArgumentError, match=r"U\+00E9.*no unknown token"):
        tokenizer(LongestMatch(("a",))).encode("aé")


PIECES = ("<unk>", "</s>", "<", "/s", ">", "##/s", "##>")


@pytest.mark.parametrize(
    ("model", "expected"),
    [
        (Unigram(PIECES, (0, 0, -1, -1, -1, -1, -1), 0), [2, 3, 4]),
        (LongestMatch(PIECES), [2, 3, 4]),
        (WordPiece(PIECES, 0), [2, 5, 6]),
        (WholeWords(PIECES, 0), [0]),
        (Characters(PIECES, 0, kinds=PieceKinds(user_defined=(1,))), [2, 0, 0, 4]),
    ],
    ids=repr,
)
def test_a_special_token_that_is_a_piece_is_absent_unless_allowed(model, expected):
    tok = tokenizer(model, added_tokens=(AddedToken("</s>", 1, special=True),))
    for _ in range(2):
        assert tok.encode("</s>") == list(tok.tokenize("</s>").ids) == expected
        assert tok.encode("</s>", parse_special=True) == [1]


def test_a_ban_leaves_alone_a_word_that_gave_no_special_token():
    model = WordPiece(("<unk>", "ab", "a", "##bc"), 0)
    tok = tokenizer(model, added_tokens=(AddedToken("ab", 1, special=True),))
    assert tok.encode("abc") == list(tok.tokenize("abc").ids) == [0]


def test_a_special_token_is_not_given_for_want_of_another_piece():
    tok = tokenizer(LongestMatch(("a", "b")), added_tokens=(AddedToken("b", 1, special=True),))
    with pytest.raises(ArgumentError, match="no ordinary piece"):
        tok.encode("ab")


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (Unigram(("a", "b"), (0.0,), 0), "1 scores for 2 pieces"),
        (Unigram(("a", "b"), (0.0, math.nan), 0), "piece 1 is nan"),
        (Unigram(("a", "b"), (0.0, -math.inf), 0), "piece 1 is -inf"),
        (Unigram(("a", "b"), (0.0, 1e39), 0, kinds=PieceKinds()), "must be finite"),
        (Unigram(("a",), (0.0,), 0, kinds=PieceKinds(user_defined=(1,))), "user-defined id 1"),
        (Unigram(("a",), (0.0,), 1), "unknown id 1"),
        (WordPiece(("a",), -1), "unknown id -1"),
        (WordPiece(("a",), 0, max_characters=-1), "can't be negative"),
        (WholeWords(("a", None), 1), "unknown id 1"),
        (LongestMatch((), 2**40), "unknown id"),
        (Characters(("a",), 0, kinds=PieceKinds(control=(-1,))), "control id -1"),
    ],
)
def test_a_model_that_makes_no_sense_is_refused(model, message):
    with pytest.raises(FormatError, match=message):
        tokenizer(model)


def test_a_piece_that_would_make_a_search_slow_is_refused():
    pieces = ("a", "a" * LONGEST_PIECE + "b")
    for model in LongestMatch(pieces), Unigram(pieces, (0, 0), 0), WordPiece(pieces, 0, "", 10**12):
        with pytest.raises(UnsupportedError, match="piece 1 has 2,049 bytes"):
            tokenizer(model)
    assert tokenizer(WordPiece(pieces, 0)).encode("a") == [0]  # no word is long enough to reach it


def test_a_word_with_no_place_that_all_paths_share_is_encoded():
    tok = tokenizer(Unigram(("a", "aa", "aaa"), (-9, -1, -9), None))
    assert tok.encode("a" * 2_000_000) == [1] * 1_000_000


@pytest.mark.parametrize("kind", [LongestMatch, Unigram])
def test_a_signal_interrupts_one_long_word(kind):
    def interrupt(*_):
        raise TimeoutError

    pieces = ("a", "a" * (LONGEST_PIECE - 1) + "b")
    tok = tokenizer(Unigram(pieces, (0, 0), None) if kind is Unigram else LongestMatch(pieces))
    before = signal.signal(signal.SIGALRM, interrupt)
    try:
        signal.setitimer(signal.ITIMER_REAL, 0.2)
        with pytest.raises(TimeoutError):
            tok.count("a" * 50_000_000)  # minutes of work
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
