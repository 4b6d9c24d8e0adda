import random
from itertools import pairwise

import pytest
import tokenizers
from bpe_samples import BYTE_PIECES, random_merges, random_word, words_for
from reference import bpe

import toksmith
from toksmith.spec import AddedToken, Lowercase, MergeBPE, RankBPE, Spec

LETTERS = "aé中"
STRANGERS = "xü😀"


def tokenizer(model, **fields):
    return toksmith.Tokenizer(Spec(model=model, **fields))


def reference_for(model):
    return tokenizers.Tokenizer(
        tokenizers.models.BPE(
            {piece: i for i, piece in enumerate(model.pieces)},
            list(model.merges),
            ignore_merges=model.whole_words,
            fuse_unk=model.fuse_unknown,
            byte_fallback=model.byte_fallback,
            continuing_subword_prefix=model.continuing_prefix,
            end_of_word_suffix=model.end_suffix,
            **({} if model.unknown is None else {"unk_token": model.pieces[model.unknown]}),
        )
    )


def random_model(rng, keep=0.9):
    """Any settings, with some characters and bytes missing, and merges that take any piece."""
    prefix, suffix = rng.choice(["", "", "##"]), rng.choice(["", "", "</w>"])
    spelled = {a + letter + z for a in ("", prefix) for letter in LETTERS for z in ("", suffix)}
    spelled.update(BYTE_PIECES[byte] for byte in f"{STRANGERS}é{prefix}{suffix}".encode())
    pieces = ["<unk>", *(piece for piece in sorted(spelled) if rng.random() < keep)]
    merges = []
    for _ in range(60):
        likely = [piece for piece in pieces if len(piece) < 6 or not piece.isascii()]
        left, right = (rng.choice(likely if rng.random() < 0.8 else pieces) for _ in range(2))
        if len(right) > len(prefix) and right[: len(prefix)].isascii():
            merges.append((left, right))
            pieces = list(dict.fromkeys([*pieces, left + right[len(prefix) :]]))
    if rng.random() < 0.5:
        rng.shuffle(merges)
    return MergeBPE(
        tuple(pieces),
        tuple(merges),
        whole_words=rng.random() < 0.3,
        unknown=rng.choice([None, 0, 0]),
        fuse_unknown=rng.random() < 0.5,
        byte_fallback=rng.random() < 0.6,
        continuing_prefix=prefix,
        end_suffix=suffix,
    )


@pytest.mark.parametrize("seed", range(60))
def test_any_settings_give_the_ids_of_tokenizers_and_of_the_plain_rule(seed):
    rng = random.Random(seed)
    model = random_model(rng)
    tok, reference = tokenizer(model), reference_for(model)
    words = [random_word(rng, size, LETTERS * 2 + STRANGERS) for size in [2, 5, 9, 30, 90] * 4]
    words += ("".join(rng.choices(LETTERS + STRANGERS, k=12)) for _ in range(20))
    for word in [*model.pieces, *words]:
        tokens = tok.tokenize(word)
        assert tok.encode(word) == reference.encode(word).ids == bpe.by_merges(model, word)
        assert list(tokens.ids) == tok.encode(word)
        assert all(0 <= start < end <= len(word) for start, end in tokens.offsets)
        assert all(one[0] <= other[0] for one, other in pairwise(tokens.offsets))


@pytest.mark.parametrize("seed", range(20))
def test_offsets_are_those_of_tokenizers_where_it_loses_no_place(seed):
    rng = random.Random(seed)
    model = random_model(rng, keep=1)
    has_affix = model.continuing_prefix or model.end_suffix
    miscounts = has_affix if model.byte_fallback else model.unknown is None
    tok, reference = tokenizer(model), reference_for(model)
    for size in [3, 9, 30, 200] * 3:
        word = random_word(rng, size, LETTERS if miscounts else LETTERS + STRANGERS)
        assert tok.tokenize(word).offsets == reference.encode(word).offsets


@pytest.mark.parametrize("seed", range(15))
def test_long_words_give_the_ids_of_tokenizers(seed):
    rng = random.Random(seed)
    model = MergeBPE(*random_merges(rng, LETTERS))
    tok, reference = tokenizer(model), reference_for(model)
    for word in [*words_for(rng, model.pieces, LETTERS), random_word(rng, 5000, LETTERS)]:
        assert tok.encode(word) == reference.encode(word).ids


@pytest.mark.parametrize("seed", range(15))
def test_ranks_give_the_plain_rules_ids(seed):
    rng = random.Random(seed)
    model = RankBPE(random_merges(rng, LETTERS)[0])
    tok = tokenizer(model)
    for word in words_for(rng, model.pieces, LETTERS * 3 + "x"):
        assert tok.encode(word) == bpe.by_ranks(model, word)


def test_a_long_word_is_right_when_its_last_letter_changes_every_token():
    # Every two neighbours can merge, and later pairs go first, so pairing runs from the right.
    word = "".join(map(chr, range(0x4E00, 0x6E00)))
    merges = tuple(pairwise(word))[::-1]
    model = MergeBPE((*word, *map("".join, merges)), merges)
    tok, reference = tokenizer(model), reference_for(model)
    for end in (65, 130, 131, 8000, 8001):
        assert tok.encode(word[:end]) == reference.encode(word[:end]).ids


def test_bytes_overtake_an_unknown_but_offsets_stay_in_order():
    tok = tokenizer(MergeBPE(("<unk>", "a", "<0x78>"), unknown=0, byte_fallback=True))
    tokens = tok.tokenize("a?xa")
    assert list(tokens.ids) == [1, 2, 0, 1]
    assert tokens.offsets == [(0, 1), (1, 3), (1, 2), (3, 4)]


def test_a_dropped_character_shifts_no_offset():
    tok = tokenizer(MergeBPE(("a", "b", "ab"), (("a", "b"),)))
    assert tok.tokenize("-a-b-b").offsets == [(1, 4), (5, 6)]


@pytest.mark.parametrize("whole_words", [False, True])
def test_a_word_that_would_yield_a_special_token_merges_as_if_it_were_absent(whole_words):
    pieces = ("a", "b", "c", "d", "ab", "bc", "abd")
    model = MergeBPE(pieces, (("a", "b"), ("b", "c"), ("ab", "d")), whole_words)
    tok = tokenizer(model, added_tokens=(AddedToken("ab", 4, special=True, single_word=True),))
    for word, ids in {"ab": [0, 1], "abc": [0, 5], "dabd": [3, 6]}.items():
        assert tok.encode(word) == tok.encode(word) == list(tok.tokenize(word).ids) == ids
    assert tok.encode("abc", parse_special=True) == [4, 2]


@pytest.mark.parametrize(
    ("fields", "ids"),
    [({}, [1]), ({"unknown": 0}, [1, 0]), ({"unknown": 0, "byte_fallback": True}, [1, 3])],
)
def test_a_character_that_is_a_special_token_is_taken_to_have_no_piece(fields, ids):
    model = MergeBPE(("<unk>", "a", "$", "<0x24>"), **fields)
    assert tokenizer(model, added_tokens=(AddedToken("$", 2, special=True),)).encode("a$") == ids


def test_byte_pieces_that_a_file_marks_as_special_still_spell_characters():
    model = MergeBPE(("<unk>", "<0x24>"), unknown=0, byte_fallback=True)
    assert tokenizer(model, added_tokens=(AddedToken("<0x24>", 1, special=True),)).encode("$") == [
        1
    ]


def test_a_million_bytes_that_overtake_one_unknown_all_start_where_it_does():
    model = MergeBPE(("<unk>", *BYTE_PIECES[:0xE0]), unknown=0, byte_fallback=True)
    tok = toksmith.Tokenizer(Spec(model=model, normalizers=(Lowercase(),)))
    tokens = tok.tokenize("中" + "É" * 500_000)
    assert tokens.offsets[:-1:2] == [(0, end) for end in range(2, 500_002)]
