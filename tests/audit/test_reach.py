"""A piece that is called unreachable must be so."""

import json
import random
from itertools import product

import pytest
import regex

import toksmith
from toksmith import Tokenizer, spec
from toksmith._engine import cutter_for
from toksmith.audit._reach import reach
from toksmith.spec._alphabet import ALPHABET, BYTE_PIECES, spell


def split(source, *options):
    return spec.Split(spec.Pattern(source, "oniguruma"), *options)


def unreachable(model, **steps):
    tok = Tokenizer(spec.Spec(model=model, **steps))
    return {model.pieces[i]: reason for i, reason in reach(tok).unreachable.items()}


def test_a_piece_that_the_order_of_merges_hides_is_unreachable():
    merges = (("a", "b"), ("b", "c"), ("a", "bc"))
    model = spec.MergeBPE(("a", "b", "c", "ab", "bc", "abc", "ca"), merges)
    assert unreachable(model) == dict.fromkeys(["abc", "ca"], "no sequence of merges ends in them")


def test_a_piece_that_no_merge_makes_is_reachable_as_a_whole_word():
    assert unreachable(spec.MergeBPE(("a", "c", "ca"), whole_words=True)) == {}


def test_a_piece_that_needs_a_neighbour_is_reachable():
    model = spec.MergeBPE((*ALPHABET, "ĠĠ"), (("Ġ", "Ġ"),))
    found = unreachable(model, splitters=(split(r" (?=\z)|\s+"), spec.ByteLevel()))
    assert "ĠĠ" not in found


@pytest.mark.parametrize(
    ("piece", "steps", "reason"),
    [
        ("A", {"normalizers": (spec.Lowercase(),)}, "normalizer Lowercase"),
        ("e\u0301", {"normalizers": (spec.NFC(),)}, "normalizer NFC"),
        ("12", {"splitters": (spec.Digits(individual=True),)}, "splitter Digits"),
        ("1234", {"splitters": (split(r"\p{N}{1,3}|\P{N}+"),)}, "splitter Split"),
        ("a▁b", {"splitters": (spec.Metaspace(),)}, "splitter Metaspace"),
        ("a<b>", {"added_tokens": (spec.AddedToken("<b>", 3),)}, "added token"),
    ],
)
def test_the_step_that_hides_a_piece_is_named(piece, steps, reason):
    found = unreachable(spec.Unigram(("<unk>", "x", piece), (0.0, -1.0, -1.0), 0), **steps)
    assert list(found) == [piece]
    assert reason in found[piece]


def test_a_unigram_piece_that_scores_below_its_parts_is_unreachable():
    model = spec.Unigram(("<unk>", "a", "b", "ab", "ba"), (0.0, -1.0, -1.0, -3.0, -1.5), 0)
    assert list(unreachable(model)) == ["ab"]


def test_bert_never_continues_a_word_with_punctuation_or_chinese():
    model = spec.WordPiece(("[UNK]", "a", "##a", "!", "##!", "中", "##中", "[unused0]"), 0)
    found = unreachable(model, normalizers=(spec.BertNormalizer(),), splitters=(spec.BertSplit(),))
    assert list(found) == ["##!", "##中", "[unused0]"]


def test_a_fallback_byte_is_unreachable_only_if_its_character_has_a_piece():
    found = unreachable(spec.MergeBPE((*BYTE_PIECES, "A"), byte_fallback=True))
    assert set(found) == {"<0x41>", "<0xC0>", "<0xC1>", *BYTE_PIECES[0xF5:]}


def test_a_character_that_vanishes_can_join_what_a_pattern_cuts():
    tok = Tokenizer(
        spec.Spec(splitters=(split("a!b|."),), model=spec.MergeBPE(("a", "b", "ab"), (("a", "b"),)))
    )
    assert tok.encode("a!b") == [2]
    assert reach(tok).unreachable == {}


def test_a_piece_that_the_template_adds_is_reachable():
    template = spec.Template((spec.Slot(1), spec.Slot("A")))
    assert unreachable(spec.MergeBPE(("a", "[CLS]")), template=template) == {}


def test_bytes_that_no_text_holds_are_told_from_partial_characters():
    pieces = [b"\xe4\xb8", b"\x80\x80\x80", b"\x80\x80\x80\x80", b"a\x80", b"\xed\xa0"]
    model = spec.RankBPE((*ALPHABET, *map(spell, pieces)))
    found = unreachable(model, splitters=(spec.ByteLevel(),))
    assert [piece for piece in pieces if spell(piece) in found] == pieces[2:]


LETTERS = "aA1 !"
PATTERNS = [
    r"\p{L}+| ?\p{N}{1,2}|\s+(?!\S)|.",
    r"a+1?",
    r"(?<=1)a|!+",
    r"!?+[aA]++|\s",
    r"(?:a1)+|A*",
    r"(?>a|a1)!|11",
    r"a1?+1|^A",
    r"(?:a|1!){2,3}?",
]
BEHAVIOURS = ["isolated", "removed", "merged_with_previous", "merged_with_next", "contiguous"]
TEXTS = ["".join(text) for size in range(1, 6) for text in product(LETTERS, repeat=size)]


def random_model(rng, letters):
    short = ["".join(text) for size in (1, 2, 3) for text in product(letters, repeat=size)]
    singles = rng.sample(letters, len(letters) - rng.randint(0, 1))
    pieces = list(dict.fromkeys(["?", *singles, *rng.sample(short, 40)]))
    scores = tuple(-rng.randint(1, 9) / 2 for _ in pieces)
    kind = rng.randrange(5)
    if kind == 0:
        return spec.Unigram(tuple(pieces), scores, 0)
    if kind == 1:
        return spec.ScoreBPE(tuple(pieces), scores, 0)
    if kind == 2:
        return spec.WordPiece((*pieces, *("##" + piece for piece in pieces[1:])), 0)
    prefix, suffix = rng.choice(["", "", "##"]), rng.choice(["", "", "</w>"])
    pieces = sorted({p + c + s for c in singles for p in ("", prefix) for s in ("", suffix)})
    merges = []
    for _ in range(80):
        left, right = rng.choices(pieces, k=2)
        if right.startswith(prefix) and not (suffix and left.endswith(suffix)):
            merges.append((left, right))
            pieces.append(left + right.removeprefix(prefix))
    return spec.MergeBPE(
        tuple(dict.fromkeys(["?", *pieces])),
        tuple(merges),
        whole_words=rng.random() < 0.2,
        unknown=rng.choice([0, None]),
        continuing_prefix=prefix,
        end_suffix=suffix,
    )


def random_tokenizer(rng):
    space = spec.Pattern(" ", "literal")
    normalizers = [spec.Lowercase(), spec.NFKC(), spec.Strip(), spec.Prepend("A")]
    normalizers += [spec.Replace(space, "▁"), spec.Replace(space, ""), spec.BertNormalizer()]
    splitters = [spec.Whitespace(), spec.BertSplit(), spec.Digits(True), spec.PrefixSpace()]
    splitters += [
        spec.Punctuation(rng.choice(BEHAVIOURS)),
        spec.Metaspace(split=rng.random() < 0.5),
    ]
    splitters += [split(rng.choice(PATTERNS), rng.choice(BEHAVIOURS[:3]), rng.random() < 0.3)] * 3
    model = random_model(rng, [*LETTERS, "▁"])
    added = [
        spec.AddedToken(text, len(model.pieces) + i, rng.random() < 0.3, rng.random() < 0.5)
        for i, text in enumerate(rng.sample(["a1", "11", "1!", "Aa"], rng.choice([0, 0, 1, 2])))
    ]
    return Tokenizer(
        spec.Spec(
            added_tokens=tuple(added),
            normalizers=tuple(rng.sample(normalizers, rng.randint(0, 2))),
            splitters=tuple(rng.sample(splitters, rng.randint(0, 2))),
            model=model,
        )
    )


def test_no_short_text_yields_a_piece_that_is_called_unreachable():
    claims = 0
    for seed in range(80):
        tok = random_tokenizer(random.Random(seed))
        claimed = reach(tok).unreachable
        yielded = set(tok.encode_batch(TEXTS).ids.tolist())
        assert {tok.id_to_token(i): claimed[i] for i in yielded & claimed.keys()} == {}, seed
        claims += len(claimed)
    assert claims > 1000


@pytest.mark.parametrize("pattern", PATTERNS)
def test_a_pattern_is_said_to_cut_only_what_is_in_none_of_its_words(pattern):
    cut = regex.compile(f"({pattern})")
    words = {word for text in TEXTS for word in cut.split(text)}
    parts = {word[i : i + size] for word in words for i in range(5) for size in (2, 3)}
    assert [part for part in parts if not cutter_for(split(pattern)).may_hold(part)] == []


def test_nested_repeats_take_no_exponential_time():
    cutter = cutter_for(split("(?:" * 8 + "a+b?" + ")+c?" * 8))
    assert cutter.may_hold("ab" * 30)
    assert not cutter.may_hold("ab" * 30 + "!")


@pytest.mark.shared
@pytest.mark.parametrize(
    ("name", "piece"),
    [
        ("bert-base-uncased", "##!"),
        ("clip", "A"),
        ("gemma", "▁YYYY"),
        ("gpt-neox", "ĊĠĠ"),
        ("llama2", "<0x41>"),
        ("qwen", spell("１０".encode())),
        ("xlm-roberta-base", "▁doi"),
        ("gguf/ggml-vocab-command-r.gguf", "🎲"),
    ],
)
def test_real_text_yields_no_piece_that_is_called_unreachable(shared, name, piece):
    tok = toksmith.load(shared / "vocab" / name)
    claimed = reach(tok).unreachable
    texts = [
        json.loads(line)["text"][:3000]
        for path in sorted((shared / "corpus").glob("*.jsonl"))
        for line in path.read_bytes().splitlines()[:100]
    ]
    data = tok.token_bytes()
    own = [data[i].decode(errors="ignore") for i in claimed]
    texts += [a + text + b for text in own for a, b in product(["", " ", "a", "\n"], repeat=2)]
    assert piece in {tok.spec.model.pieces[i] for i in claimed}
    assert claimed.keys().isdisjoint(tok.encode_batch(texts).ids.tolist())
