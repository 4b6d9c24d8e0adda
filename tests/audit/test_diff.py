import json
import random
from array import array
from itertools import product

import pytest
from families import family
from msgspec.structs import replace
from samples import GPT2, R50K

import toksmith
from toksmith import Tokenizer, audit, spec
from toksmith.audit._diff import probes
from toksmith.formats._saving import Target
from toksmith.spec._alphabet import ALPHABET, spell


def changed(tok, **fields):
    return Tokenizer(replace(tok.spec, **fields))


def with_model(tok, **fields):
    return changed(tok, model=replace(tok.spec.model, **fields))


def swapped(tok, i, j):
    merges = list(tok.spec.model.merges)
    merges[i], merges[j] = merges[j], merges[i]
    return with_model(tok, merges=tuple(merges))


def bpe(merges, letters="abc", **steps):
    pieces = tuple(dict.fromkeys([*letters, *map("".join, merges)]))
    return Tokenizer(spec.Spec(model=spec.MergeBPE(pieces, tuple(merges)), **steps))


def split_by(pattern, dialect="oniguruma"):
    return spec.Split(spec.Pattern(pattern, dialect)), spec.ByteLevel()


def texts_of(result, kind="tokens"):
    return [found.text for found in result.disagreements if found.kind == kind]


def refuted(a, b, kind="tokens"):
    """The texts that `diff` gives, checked to part the two, and to have no character to spare."""

    def differs(text):
        ours, theirs = (
            tok.encode(text, add_special=False, parse_special=kind == "special") for tok in (a, b)
        )
        return ours != theirs

    result = audit.diff(a, b)
    assert (result.interchangeable, result.proven) == (False, True)
    texts = texts_of(result, kind)
    assert texts
    assert all(map(differs, texts))
    assert not any(differs(text[:i] + text[i + 1 :]) for text in texts for i in range(len(text)))
    return texts


@pytest.mark.parametrize("other", ["a.json", "a.toksmith", "vocab.json", "a.tiktoken"])
def test_gpt2_in_another_format_is_proven_interchangeable(gpt2, tmp_path, other):
    path, options = tmp_path / other, {}
    if other == "vocab.json":
        path.write_text(json.dumps({piece: i for i, piece in enumerate(gpt2.spec.model.pieces)}))
        lines = ["#version: 0.2", *map(" ".join, gpt2.spec.model.merges)]
        (tmp_path / "merges.txt").write_text("\n".join(lines), encoding="utf-8")
        (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    else:
        gpt2.save(path)
    if other == "a.tiktoken":
        options = {"pattern": R50K, "special_tokens": {"<|endoftext|>": 50256}}
    result = audit.diff(gpt2, toksmith.load(path, **options))
    assert (result.interchangeable, result.proven, result.texts_tried) == (True, True, 0)
    assert result.added == result.removed == result.moved == result.disagreements == ()


def test_two_swapped_merges_of_gpt2_are_caught(gpt2):
    merges = gpt2.spec.model.merges
    other = swapped(gpt2, merges.index(("r", "e")), merges.index(("e", "r")))
    assert len(refuted(gpt2, other)[0]) == 3


@pytest.fixture
def brief_search(monkeypatch):
    """A search that finds nothing tries all of Unicode, which a test of the verdict can spare."""
    monkeypatch.setattr(probes, "derived", lambda *_: [["", "a", "ab ba", "abc"]])


def unshown(a, b):
    """What makes two tokenizers differ, though no text shows it."""
    result = audit.diff(a, b)
    assert (result.interchangeable, result.proven, result.disagreements) == (False, False, ())
    return result.changed


def converted(tok, folder, *names):
    for name in names:
        path, _, report = Target(folder / name).save(tok.spec)
        tok = toksmith.load(path, **report.arguments)
    return tok


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("byte merges", ["a.tiktoken", "b.json"]),
        ("byte ranks", ["a.json", "b.tiktoken"]),
        ("llama model", ["a.json", "b.model"]),
        ("unigram like t5", ["a.json", "b.toksmith"]),
        ("unigram model", ["a.model", "b.toksmith"]),
        ("wordpiece", ["a.json", "b.toksmith"]),
    ],
)
def test_a_conversion_and_the_way_back_are_interchangeable(tmp_path, name, files):
    tok = other = family(name)
    for file in files:
        other = converted(other, tmp_path, file)
        assert audit.diff(tok, other).interchangeable


@pytest.mark.usefixtures("brief_search")
def test_a_longest_match_is_interchangeable_with_the_wordpiece_that_it_is_saved_as(tmp_path):
    model = spec.LongestMatch((*ALPHABET, "ab"))
    tok = Tokenizer(spec.Spec(splitters=(spec.ByteLevel(),), model=model))
    assert audit.diff(tok, converted(tok, tmp_path, "a.json")).interchangeable


def test_swapped_merges_differ_even_if_they_never_meet():
    tok = bpe([("a", "b"), ("a", "c"), ("ab", "ac")])
    assert unshown(tok, swapped(tok, 0, 1)) == ("merges",)
    result = audit.diff(tok, swapped(tok, 0, 1))
    assert result.steps == (
        audit.Change("merges (2 differ, the first at 0)", "('a', 'b')", "('a', 'c')"),
    )


@pytest.mark.usefixtures("brief_search")
def test_swapped_merges_differ_from_ranks_and_from_scores_too(tmp_path):
    for name, file in [("byte ranks", "a.json"), ("llama model", "b.json")]:
        listed = converted(family(name), tmp_path, file)
        assert audit.diff(family(name), swapped(listed, -1, -2)).changed == ("merges",)


def test_a_merge_that_never_happens_may_go_but_not_move():
    tok = bpe([("a", "b"), ("ab", "c"), ("b", "c"), ("a", "bc")])
    result = audit.diff(tok, with_model(tok, merges=tok.spec.model.merges[:3]))
    assert (result.interchangeable, result.proven) == (True, True)
    assert unshown(tok, swapped(tok, 2, 3)) == ("merges",)


def test_any_swap_differs_and_gets_a_text_if_there_is_one():
    rng = random.Random(1)
    texts = ["".join(row) for size in range(1, 8) for row in product("abc", repeat=size)]
    verdicts = set()
    for _ in range(40):
        pieces, merges = list("abc"), []
        while len(merges) < 8:
            left, right = rng.choices(pieces, k=2)
            if len(left + right) <= 4 and (left, right) not in merges:
                merges.append((left, right))
                pieces.append(left + right)
        tok = bpe(merges)
        other = swapped(tok, *rng.sample(range(8), 2))
        is_same = tok.encode_batch(texts).tolist() == other.encode_batch(texts).tolist()
        result = audit.diff(tok, other)
        assert (result.interchangeable, not result.disagreements) == (False, is_same), merges
        verdicts.add(is_same)
    assert verdicts == {True, False}


def test_merges_inside_a_character_get_a_text_of_whole_characters():
    first, second, third = spell(b"\xa7\x93\xe9")
    tok = bpe([(first, second), (second, third)], ALPHABET, splitters=split_by(GPT2))
    assert len(refuted(tok, swapped(tok, 0, 1))[0]) == 2


def test_a_changed_score_is_caught_where_the_piece_meets_a_rival():
    pieces = ("<unk>", *"wxyz", "wx", "xyz", "yz")
    tok = Tokenizer(spec.Spec(model=spec.Unigram(pieces, (0, -5, -9, -9, -9, -3, -4, -5.9), 0)))
    assert refuted(tok, with_model(tok, scores=(0, -5, -9, -9, -9, -3, -4, -6.1)))[0] == "wxyz"


@pytest.mark.usefixtures("brief_search")
def test_another_algorithm_needs_no_text():
    fields = ("<unk>", "a", "b"), (0, -1, -2), 0
    a, b = (Tokenizer(spec.Spec(model=kind(*fields))) for kind in (spec.ScoreBPE, spec.Unigram))
    assert audit.diff(a, b).changed == ("model",)


def test_a_changed_score_needs_no_text_unless_it_is_only_rounded():
    tok = Tokenizer(spec.Spec(model=spec.Unigram(("<unk>", "a", "b"), (0, -1.1, -2), 0)))
    assert unshown(tok, with_model(tok, scores=(0, -1.1001, -2))) == ("scores",)
    assert audit.diff(tok, with_model(tok, scores=(0, *array("f", [-1.1]), -2))).interchangeable


@pytest.mark.usefixtures("brief_search")
def test_changed_scores_of_bpe_differ_in_any_order():
    tok = family("llama model")
    scores = tok.spec.model.scores
    assert unshown(tok, with_model(tok, scores=tuple(2 * s for s in scores))) == ("scores",)


def test_a_changed_order_of_scores_gets_a_text():
    tok = family("llama model")
    scores = tok.spec.model.scores
    assert refuted(tok, with_model(tok, scores=(*scores[:259], -1e6, *scores[260:])))


@pytest.mark.parametrize(
    ("name", "fields"),
    [
        ("llama json", {"byte_fallback": False, "unknown": 0}),
        ("wordpiece", {"max_characters": 99}),
        ("wordpiece", {"continuing_prefix": ""}),
    ],
)
def test_a_changed_field_of_the_model_is_caught(name, fields):
    assert refuted(family(name), with_model(family(name), **fields))


def test_whole_words_matter_only_for_a_piece_that_merging_misses():
    tok = bpe([("a", "b"), ("b", "c"), ("a", "bc")])
    assert refuted(tok, with_model(tok, whole_words=True)) == ["abc"]
    tok = bpe([("a", "b"), ("ab", "c")])
    result = audit.diff(tok, with_model(tok, whole_words=True))
    assert (result.interchangeable, result.proven) == (True, True)


@pytest.mark.parametrize(
    ("old", "new", "text"),
    [
        (spec.NFC(), spec.NFKC(), "ª"),
        (spec.Strip(), spec.Strip(right=False), "a "),
        (spec.NFC(), spec.Replace(spec.Pattern("xyzzy!", "literal"), "?"), "xyzzy!"),
        (spec.NFC(), spec.Replace(spec.Pattern("q{7}[β-δ]", "oniguruma"), ""), "qqqqqqqβ"),
    ],
)
def test_a_changed_normalizer_is_caught_by_a_text_of_its_own(old, new, text):
    tok = bpe([], ALPHABET, normalizers=(spec.NFC(), old), splitters=split_by(GPT2))
    found = refuted(tok, changed(tok, normalizers=(spec.NFC(), new)))
    assert len(found[0]) <= len(text)
    assert len(text) <= 2 or text in found


def test_a_changed_rule_in_a_charsmap_is_caught(tmp_path):
    import sentencepiece

    def normalizing(rules):
        (tmp_path / "rules.tsv").write_text(rules)
        normalizer = sentencepiece.SentencePieceNormalizer(rule_tsv=str(tmp_path / "rules.tsv"))
        table = sentencepiece_charsmap(normalizer.serialized_model_proto())
        return changed(family("llama model"), normalizers=(spec.SentencePieceNormalizer(table),))

    def sentencepiece_charsmap(data):
        from sentencepiece.sentencepiece_model_pb2 import ModelProto

        return ModelProto.FromString(data).normalizer_spec.precompiled_charsmap

    old, new = normalizing("41\t61\n"), normalizing("41\t61\n3A9 51 416\t61\n")
    assert refuted(old, new) == ["ΩQЖ"]
    assert audit.diff(old, new).steps[0].b.endswith("with other rules")


@pytest.mark.parametrize(
    ("before", "after"), [("|'ll", ""), (r"\p{N}+", r"\p{N}{1,7}"), (r"\s+(?!\S)|", "")]
)
def test_a_changed_pattern_is_caught(gpt2, before, after):
    assert refuted(gpt2, changed(gpt2, splitters=split_by(GPT2.replace(before, after))))


@pytest.mark.usefixtures("brief_search")
def test_a_rewritten_pattern_differs_unless_it_is_in_another_dialect():
    tok = bpe([("a", "b")], ALPHABET, splitters=split_by("[ab]+|[^ab]"))
    assert audit.diff(tok, changed(tok, splitters=split_by("(?:a|b)+|[^ab]"))).proven
    assert unshown(tok, changed(tok, splitters=split_by("a[ab]*|b[ab]*|[^ab]"))) == ("splitters",)
    result = audit.diff(tok, changed(tok, splitters=split_by("a[ab]*|b[ab]*|[^ab]", "tiktoken")))
    assert (result.interchangeable, result.proven) == (True, False)
    assert result.texts_tried == 4


@pytest.mark.usefixtures("brief_search")
def test_a_changed_normalizer_flag_or_decoder_needs_no_text():
    tok = bpe([], "ab", decoders=(spec.Fuse(),), normalizers=(spec.NFC(),))
    assert unshown(tok, changed(tok, normalizers=(spec.NFC(), spec.Nmt()))) == ("normalizers",)
    assert unshown(tok, with_model(tok, byte_fallback=True)) == ("model's byte_fallback",)
    assert unshown(tok, changed(tok, decoders=(spec.ByteFallback(), spec.Fuse()))) == ("decoders",)


@pytest.mark.parametrize("flag", ["lstrip", "rstrip", "single_word"])
def test_a_changed_flag_of_a_special_token_is_caught(flag):
    tok = bpe([], "ab <>", added_tokens=(spec.AddedToken("<b>", 5, special=True),))
    other = changed(tok, added_tokens=(replace(tok.spec.added_tokens[0], **{flag: True}),))
    assert len(refuted(tok, other, "special")[0]) == 4


def test_tokens_that_are_added_removed_and_moved_are_listed():
    result = audit.diff(bpe([], "abcd"), bpe([], "acbx"))
    assert result.added == (audit.TokenChange("x", None, 3),)
    assert result.removed == (audit.TokenChange("d", 3, None),)
    assert result.moved == (audit.TokenChange("b", 1, 2), audit.TokenChange("c", 2, 1))
    assert (texts_of(result), texts_of(result, "ids")) == (["d", "x"], ["b", "c"])


def test_a_token_that_no_text_yields_still_counts():
    tok = bpe([])
    result = audit.diff(tok, with_model(tok, pieces=(*"abc", "abc")))
    assert (result.interchangeable, result.disagreements) == (False, ())


def test_templates_and_decoders_count_and_settings_do_not():
    tok = bpe([], decoders=(spec.Fuse(),))
    a, b = spec.Slot("A"), spec.Slot(0)
    before, after = (changed(tok, template=spec.Template(row)) for row in [(b, a), (a, b)])
    assert texts_of(audit.diff(tok, before), "template") == [""]
    assert texts_of(audit.diff(before, after), "template") == ["a"]
    assert not audit.diff(
        tok, changed(tok, template=spec.Template(pair=(a, b, spec.Slot("B"))))
    ).interchangeable
    assert texts_of(audit.diff(tok, changed(tok, decoders=())), "decoding")[0] == "aa"
    result = audit.diff(tok, changed(tok, config=spec.Config(spec.Roles(eos=1))))
    assert (result.interchangeable, result.settings) == (True, (audit.Change("eos", "none", "1"),))


def test_refusing_a_text_is_a_disagreement():
    tok = Tokenizer(spec.Spec(model=spec.WordPiece(("?", "a"), 0)))
    found = audit.diff(tok, with_model(tok, unknown=None)).disagreements[0]
    assert (found.a.pieces, found.a.error, found.b.ids) == (("?",), None, ())
    assert found.b.error


def test_the_users_texts_are_tried_and_shrunk():
    rule = spec.Replace(spec.Pattern(r"(?<=abcabc)(?=\w*z)x", "oniguruma"), "a")
    tok = bpe([], "abcxyz")
    result = audit.diff(tok, changed(tok, normalizers=(rule,)), ["cab " * 500 + "abcabcxyyz"])
    assert texts_of(result)[0] == "abcabcxz"


@pytest.mark.parametrize("texts", ["abc", [b"abc"], 3])
def test_texts_must_be_a_list_of_str(texts):
    with pytest.raises(toksmith.ArgumentTypeError, match="texts must be"):
        audit.diff(bpe([]), bpe([("a", "b")]), texts)


@pytest.mark.shared
def test_xlm_robertas_two_files_split_a_text_differently(shared):
    folder = shared / "vocab" / "xlm-roberta-base"
    a, b = (toksmith.load(folder / name) for name in ("tokenizer.json", "sentencepiece.bpe.model"))
    text = texts_of(audit.diff(a, b))[0]
    assert len(text) == 2
    assert a.tokenize(text, add_special=False).pieces != b.tokenize(text).pieces


@pytest.mark.shared
def test_falcons_gguf_cuts_the_same_words_by_other_steps(shared):
    result = audit.diff(shared / "vocab/falcon", shared / "vocab/gguf/ggml-vocab-falcon.gguf")
    assert (result.interchangeable, result.proven) == (True, False)


@pytest.mark.shared
@pytest.mark.parametrize(
    ("a", "b"),
    [
        ("gpt2/tokenizer.json", "gpt2/vocab.json"),
        ("gpt2/tokenizer.json", "gguf/ggml-vocab-gpt-2.gguf"),
        ("bert-base-uncased/tokenizer.json", "bert-base-uncased/vocab.txt"),
    ],
)
def test_real_files_of_one_tokenizer_are_proven_interchangeable(shared, a, b):
    result = audit.diff(shared / "vocab" / a, shared / "vocab" / b)
    assert (result.interchangeable, result.proven) == (True, True)
