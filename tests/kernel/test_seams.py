"""Words are cut at seams, and texts at safe cuts, with no change to a token or its place."""

import json
import random
from itertools import accumulate, pairwise

import pytest
import tokenizers
from bpe_samples import BYTE_PIECES
from reference import bpe
from samples import GPT2, parts_between, splits

import toksmith
from toksmith import formats
from toksmith._core import inner
from toksmith.spec import AddedToken, ByteLevel, MergeBPE, Pattern, RankBPE, ScoreBPE, Spec, Split
from toksmith.spec._alphabet import ALPHABET, spell, unspell

# These share first, middle and last bytes, so a merge of fragments fits in many places.
IDEOGRAPHS = "中丸席帀渭"
NEIGHBOURS = ["a", "é", "ĸ", "€", "😀"]
STRAYS = [b"\xe4", b"\xb8", b"\xad", b"\xe4\xb8", b"\xb8\xad", b"\xff"]
MODELS = ["merges", "whole words", "ranks"]


def merges_in(rng, words, count):
    """Merges of pairs that occur in the words, each picked at random."""
    ranks = {}
    for _ in range(count):
        parts = bpe.merge(rng.choice(words), lambda *pair: ranks.get(pair))
        if len(parts) > 1:
            ranks[rng.choice(list(pairwise(parts)))] = len(ranks)
    return list(ranks)


def random_byte_model(rng, kind):
    """A model whose merges tear characters, and the fragments that its texts are made of."""
    characters = [c.encode() for c in rng.sample(IDEOGRAPHS, 3) * 3 + rng.sample(NEIGHBOURS, 2)]
    fragments = characters + rng.sample(STRAYS, rng.choice([0, 2]))
    words = [spell(b"".join(rng.choices(fragments, k=rng.randint(1, 3)))) for _ in range(12)]
    merges = merges_in(rng, words, rng.choice([6, 15, 40]))
    if rng.random() < 0.4:
        rng.shuffle(merges)
    never_made = rng.sample(words, rng.choice([0, 2]))
    dropped = spell(rng.choice(characters))[-1] if rng.random() < 0.15 else None
    merges = tuple(pair for pair in merges if dropped not in set("".join(pair)))
    pieces = dict.fromkeys([*ALPHABET, *map("".join, merges), *sum(merges, ()), *never_made])
    pieces = tuple(piece for piece in pieces if dropped not in set(piece))
    if kind == "ranks":
        return RankBPE(pieces), characters if dropped else fragments
    return MergeBPE(pieces, merges, kind == "whole words"), characters if dropped else fragments


@pytest.mark.parametrize("kind", MODELS)
def test_merges_of_parts_of_characters_give_the_plain_rules_ids(kind, backend):
    for seed in range(25):
        rng = random.Random(f"{kind} {backend} {seed}")
        model, fragments = random_byte_model(rng, kind)
        tok = toksmith.Tokenizer(Spec(model=model, splitters=(ByteLevel(),)))
        plain_rule = bpe.by_ranks if kind == "ranks" else bpe.by_merges
        for size in [1, 2, 3, 4, 6, 10] * 6 + [30, 80]:
            word = b"".join(rng.choices(fragments, k=size))
            expected = plain_rule(model, spell(word))
            assert tok.encode(word) == tok.tokenize(word).ids == expected, (seed, word)


@pytest.mark.parametrize("kind", MODELS)
def test_byte_level_words_that_span_spaces_give_the_plain_rules_ids(kind, backend):
    cuts = 0
    for seed in range(12):
        rng = random.Random(f"{kind} {backend} {seed}")
        fragments = [c.encode() for c in ["a", "b", "ab", " ", ",", "\n", "é", "中", " ab"]]
        words = [spell(b"".join(rng.choices(fragments, k=rng.randint(1, 3)))) for _ in range(12)]
        merges = tuple(merges_in(rng, words[2:], 15))
        pieces = tuple(dict.fromkeys([*ALPHABET, *map("".join, merges), *words[:2]]))
        model = RankBPE(pieces) if kind == "ranks" else MergeBPE(pieces, merges, kind != "merges")
        plain_rule = bpe.by_ranks if kind == "ranks" else bpe.by_merges
        dropping = [Split(Pattern("!", "literal"), "removed")][: seed % 2]
        tok = toksmith.Tokenizer(Spec(model=model, splitters=(*dropping, ByteLevel())))
        fragments += [unspell(word) for word in words[:2]]
        for size in [1, 2, 3, 5] * 6 + [30, 200]:
            word = b"".join(rng.choices(fragments, k=size))
            expected = plain_rule(model, spell(word))
            assert tok.encode(word) == tok.tokenize(word).ids == expected, (seed, word)
        if dropping:
            assert tok.encode(b"!".join([word] * 3)) == expected * 3
        cut = inner(tok).engine.next_cut(word, 0)
        cuts += cut < len(word)
        assert [i for part in parts_between(word, [cut]) for i in tok.encode(part)] == expected
    assert cuts > 6


@pytest.mark.parametrize("is_scanned", [False, True])
def test_the_segments_of_a_word_keep_its_number_across_tiles(is_scanned, backend):
    rng = random.Random(backend)
    characters = rng.choices(IDEOGRAPHS + " ", [40] * 5 + [1], k=15_000)
    text = "".join(characters)
    merges = merges_in(rng, [spell(c.encode()) for c in [*IDEOGRAPHS * 3, "中丸", "帀席"]], 40)
    model = MergeBPE(tuple(dict.fromkeys([*ALPHABET, *map("".join, merges)])), tuple(merges))
    steps = (*splits([GPT2] * is_scanned), ByteLevel())
    tok = toksmith.Tokenizer(Spec(model=model, splitters=steps))
    vocab = {piece: i for i, piece in enumerate(model.pieces)}
    reference = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, merges))
    reference.pre_tokenizer = tokenizers.pre_tokenizers.ByteLevel(False, use_regex=is_scanned)

    tokens, expected = tok.tokenize(text), reference.encode(text)
    assert tok.encode(text) == tokens.ids == expected.ids
    assert (tokens.word_ids, tokens.offsets) == (expected.word_ids, expected.offsets)


LETTERS = [*"abZ1.\n\0é中ぁ😀", "▁", "▁", "▁"]  # "ぁ" ends in the same byte as the marker
UNKNOWN = [*"?ñ文"]
ADDED = ["<s>", "[M]", "a.", "1", "\n\n"]
MARK_SPACES = {"type": "Replace", "pattern": {"String": " "}, "content": "▁"}
PREPEND = {"type": "Prepend", "prepend": "▁"}


def random_marking(rng):
    """One of the ways in which files like Llama 2's write their spaces."""
    if rng.random() < 0.6:
        steps = rng.choice(
            [[PREPEND, MARK_SPACES], [MARK_SPACES, PREPEND], [MARK_SPACES], [PREPEND]]
        )
        return {"normalizer": {"type": "Sequence", "normalizers": steps}}
    scheme = rng.choice(["always", "first", "never"])
    step = {"type": "Metaspace", "replacement": "▁", "prepend_scheme": scheme, "split": False}
    return {"pre_tokenizer": step}


def random_file(rng):
    """A tokenizer.json whose BPE takes a whole text as one word."""
    letters = rng.sample(LETTERS, 9)
    byte_pieces = rng.choice([[], BYTE_PIECES, BYTE_PIECES, BYTE_PIECES[:0xE0]])
    merges = merges_in(rng, ["".join(rng.choices(letters, k=4)) for _ in range(10)], 25)
    if rng.random() < 0.3:  # what stands in for a character can merge too
        merges.append((rng.choice(["<unk>", *byte_pieces[0x3F:0x40]]), rng.choice(letters)))
    pieces = dict.fromkeys(["<unk>", *byte_pieces, *letters, *map("".join, merges)])
    model = {
        "type": "BPE",
        "vocab": {piece: i for i, piece in enumerate(pieces)},
        "merges": merges,
        "unk_token": rng.choice(["<unk>"] * 4 + [None]),
        "fuse_unk": rng.random() < 0.7,
        "byte_fallback": bool(byte_pieces),
        "ignore_merges": rng.random() < 0.1,
    }
    reference = tokenizers.Tokenizer.from_str(json.dumps({"model": model, **random_marking(rng)}))
    for text in rng.sample(ADDED, rng.randint(0, 2)):
        flags = {flag: rng.random() < 0.4 for flag in ("lstrip", "rstrip") if text.strip()}
        flags["normalized"] = rng.random() < 0.4
        reference.add_tokens([tokenizers.AddedToken(text, **flags)])
    return reference.to_str()


def both(file):
    spec = formats.read(file.encode(), name="tokenizer.json")
    return toksmith.Tokenizer(spec), tokenizers.Tokenizer.from_str(file)


def random_text(rng, size):
    groups = [LETTERS, [" "], UNKNOWN, ["<s>", "[M]"], ["a" * 300, "\t" * 300, "?" * 70]]
    weights = [100, 20, 10, 0.5, 0.3]
    return "".join(rng.choice(group) for group in rng.choices(groups, weights, k=size))


def ids_by_parts(tok, text, starts):
    parts = parts_between(text, {inner(tok).engine.next_cut(text, start) for start in starts})
    return tok.encode_batch(parts).ids.tolist()


@pytest.mark.parametrize("seed", range(40))
def test_a_text_that_is_one_word_gives_what_tokenizers_gives(seed, backend):
    rng = random.Random(f"{seed} {backend}")
    tok, reference = both(random_file(rng))
    model = tok.spec.model
    drops_or_overtakes = model.unknown is None or (
        model.byte_fallback and BYTE_PIECES[-1] not in model.pieces
    )
    for size in [1, 2, 5, 20, 100] * 2 + [10_000 if seed % 4 == 0 else 1000]:
        text = random_text(rng, size)
        tokens, expected = tok.tokenize(text), reference.encode(text)
        assert tok.encode(text) == tokens.ids == expected.ids
        assert ids_by_parts(tok, text, range(0, len(text), 19)) == expected.ids
        assert tokens.word_ids == expected.word_ids
        assert drops_or_overtakes or tokens.offsets == expected.offsets


def like_llama(*added, steps=(PREPEND, MARK_SPACES), byte_fallback=True):
    pieces = ["<unk>", *BYTE_PIECES * byte_fallback, *"▁ab.中", "▁a", "ab", "中中", "中中中中"]
    model = {
        "type": "BPE",
        "vocab": {piece: i for i, piece in enumerate(pieces)},
        "merges": [("▁", "a"), ("a", "b"), ("中", "中"), ("中中", "中中")],
        "unk_token": "<unk>",
        "fuse_unk": True,
        "byte_fallback": byte_fallback,
    }
    file = {"model": model, "normalizer": {"type": "Sequence", "normalizers": list(steps)}}
    reference = tokenizers.Tokenizer.from_str(json.dumps(file))
    reference.add_tokens(list(added))
    return both(reference.to_str())


@pytest.mark.parametrize("blank", ["\n", "\u3000"])
@pytest.mark.parametrize("size", [1, 30, 400])
def test_no_cut_takes_the_prefix_from_the_text_after_a_token_that_strips(blank, size):
    tok, reference = like_llama(tokenizers.AddedToken("<s>", rstrip=True, normalized=False))
    text = "ab " * 100 + "<s>" + blank * size + "ab " * 200
    assert ids_by_parts(tok, text, range(len(text))) == reference.encode(text).ids


def test_no_cut_breaks_a_token_that_starts_with_the_prefix():
    added = tokenizers.AddedToken("<s>", normalized=False), tokenizers.AddedToken("b.")
    tok, reference = like_llama(*added, steps=[PREPEND])
    text = "ab " * 100 + "<s>b." + "ab " * 200
    assert ids_by_parts(tok, text, range(len(text))) == reference.encode(text).ids


def test_a_text_is_cut_between_tokens_that_end_every_line():
    added = (tokenizers.AddedToken("\n" * size, normalized=False) for size in (1, 30))
    tok, reference = like_llama(*added, steps=[MARK_SPACES])
    text = "ab ab.ab a 中中 ab. ab a\n" * 200
    assert inner(tok).engine.next_cut(text, 0) < 500
    assert ids_by_parts(tok, text, range(len(text))) == reference.encode(text).ids


@pytest.mark.parametrize("byte_fallback", [False, True])
def test_a_text_that_is_one_word_is_shared_among_threads(byte_fallback):
    tok, _ = like_llama(byte_fallback=byte_fallback)
    text = random_text(random.Random(0), 5000) * 40
    assert inner(tok).engine.next_cut(text, 0) < 2000
    assert tok.encode(text, threads=2) == tok.encode(text, threads=1) == tok.tokenize(text).ids


def test_a_tile_that_ends_inside_a_character_or_a_segment_changes_nothing(backend):
    tok, _ = like_llama(steps=[MARK_SPACES])
    ids = {piece: i for i, piece in enumerate(tok.spec.model.pieces)}
    for dots in [0, *range((16 << 10) - 16, (16 << 10) + 2)]:
        pieces = ["."] * dots + ["中中中中"] * (1 if dots else 6000) + ["▁a", "ab"]
        tokens = tok.tokenize(text := "".join(pieces).replace("▁", " "))
        assert tok.encode(text) == tokens.ids == [ids[piece] for piece in pieces]
        assert tokens.offsets == list(pairwise(accumulate(map(len, pieces), initial=0)))
        assert set(tokens.word_ids) == {0}


@pytest.mark.parametrize("kind", ["characters", "scores", "merges of bytes", "ranks of bytes"])
def test_a_word_that_would_yield_a_special_token_is_merged_without_it_across_seams(kind):
    is_bytes = kind.endswith("bytes")
    written = (lambda text: spell(text.encode())) if is_bytes else str
    one, two, three = map(written, "中丸席")
    merges = [(w[:i], w[i]) for w in (one, two, three) for i in range(1, len(w))]
    merges += [(one, two), (one + two, three)]
    singles = ALPHABET if is_bytes else (*BYTE_PIECES, one, two, three)
    pieces = (*singles, *dict.fromkeys(left + right for left, right in merges))
    merges = tuple(dict.fromkeys(merges))
    model = {
        "characters": MergeBPE(pieces, merges, byte_fallback=True),
        "scores": ScoreBPE(pieces, (0.0,) * len(pieces), unknown=None, byte_fallback=True),
        "merges of bytes": MergeBPE(pieces, merges),
        "ranks of bytes": RankBPE(pieces),
    }[kind]
    special = AddedToken("中丸", pieces.index(one + two), special=True)
    tok = toksmith.Tokenizer(
        Spec(added_tokens=(special,), splitters=(ByteLevel(),) * is_bytes, model=model)
    )
    assert tok.encode("中丸席") == [len(pieces) - 1]
    assert tok.encode("中丸中丸席") == [pieces.index(p) for p in (one, two, one, two, three)]


def test_unknown_characters_fuse_although_a_text_with_no_space_is_cut():
    tok, reference = like_llama(byte_fallback=False)
    text = "".join(random.Random(0).choices("中文字.", k=3000))
    assert inner(tok).engine.next_cut(text, 0) < 200
    assert ids_by_parts(tok, text, range(0, len(text), 7)) == reference.encode(text).ids
