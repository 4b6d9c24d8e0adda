import random
import string

import pytest
from bpe_samples import random_merges, words_for
from reference import bpe

import toksmith
from toksmith.spec import AddedToken, ByteLevel, MergeBPE, RankBPE, Spec


def tokenizer(model, **fields):
    """With no splitter, a whole text is one word."""
    return toksmith.Tokenizer(Spec(model=model, splitters=(ByteLevel(),), **fields))


@pytest.mark.parametrize("seed", range(30))
def test_a_merge_list_gives_the_plain_rules_ids(seed):
    rng = random.Random(seed)
    model = MergeBPE(*random_merges(rng), whole_words=seed % 2 == 0)
    tok = tokenizer(model)
    for word in words_for(rng, model.pieces):
        assert tok.encode(word) == tok.encode(word) == bpe.by_merges(model, word)


@pytest.mark.parametrize("seed", range(30))
def test_ranks_give_the_plain_rules_ids(seed):
    rng = random.Random(seed)
    model = RankBPE(random_merges(rng)[0])
    tok = tokenizer(model)
    for word in words_for(rng, model.pieces):
        assert tok.encode(word) == bpe.by_ranks(model, word)


@pytest.mark.parametrize("seed", range(6))
def test_words_that_merge_side_by_side_get_the_plain_rules_ids(seed, backend):
    rng = random.Random(seed)
    model = MergeBPE(*random_merges(rng), whole_words=seed % 2 == 0)
    sizes = [*range(1, 18)] * 12 + [31, 32, 33, 64, 255, 256, 257]
    rng.shuffle(sizes)
    words = ["".join(rng.choices("abc", k=size)) for size in sizes]
    ids = tokenizer(model).encode_batch(words, threads=1).tolist()
    assert ids == [bpe.by_merges(model, word) for word in words]


def test_a_word_alone_gets_the_ids_that_it_gets_among_others(gpt2):
    # So many that the word table's guess is wrong for a few.
    rng = random.Random(0)
    words = ["".join(rng.choices(string.ascii_letters, k=15)) for _ in range(20_000)]
    alone = toksmith.load("gpt2")
    assert [alone.encode(word) for word in words] == gpt2.encode_batch(words).tolist()


def test_a_long_word_is_right_when_its_last_letter_changes_every_token():
    # Every two neighbours can merge, and later pairs go first, so pairing runs from the right.
    letters = [chr(code) for code in range(0x21, 0x7F)]
    word = "".join(a + b for i, a in enumerate(letters[:40]) for b in letters[41 + i % 2 :: 2])
    merges = tuple(dict.fromkeys(zip(word[-2::-1], word[::-1], strict=False)))
    model = MergeBPE((*letters, *map("".join, merges)), merges)
    tok = tokenizer(model)
    for end in (130, 131, 700, 701):
        assert tok.encode(word[:end]) == bpe.by_merges(model, word[:end])


def test_a_byte_with_no_piece_is_dropped_and_its_neighbours_merge():
    tok = tokenizer(MergeBPE(("a", "b", "ab"), (("a", "b"),)))
    assert tok.encode("a-b" * 40) == [2] * 40
    assert tok.encode("--") == []
    assert tok.tokenize("-a-b-b").offsets == [(1, 4), (5, 6)]


def test_a_stray_byte_with_no_piece_is_an_error_not_a_loss():
    tok = tokenizer(MergeBPE(("a", "b")))
    with pytest.raises(toksmith.ArgumentError, match="position 2 is not UTF-8"):
        tok.encode(b"ab\xff")


@pytest.mark.parametrize("whole_words", [False, True])
def test_merging_never_yields_a_special_token_that_is_not_allowed(whole_words):
    model = MergeBPE(("a", "b", "c", "ab", "abc"), (("a", "b"), ("ab", "c")), whole_words)
    tok = tokenizer(model, added_tokens=(AddedToken("ab", 3, special=True, single_word=True),))
    for _ in range(2):
        assert tok.encode("ab") == [0, 1]
        assert tok.encode("abb", parse_special=True) == [3, 1]
        assert tok.encode("abb") == [0, 1, 1]
        assert tok.encode("abc") == [4]


def test_an_empty_piece_decodes_to_nothing():
    tok = tokenizer(RankBPE(("a", "", None, "b")))
    assert tok.decode([0, 1, 3]) == "ab"
    assert tok.token_bytes() == [b"a", b"", None, b"b"]
