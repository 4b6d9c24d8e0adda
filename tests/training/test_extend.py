import json
import random
from functools import cache

import numpy as np
import pytest
from families import FAMILIES, FOREIGN, HOME, JARGON, family, reference_ids, round_trip

import toksmith
from toksmith import ArgumentError, ArgumentTypeError
from toksmith.training._counting.sources import HeldOut, Source


@cache
def extended(name):
    return toksmith.extend(family(name), JARGON[10:] + FOREIGN[10:], new_tokens=150)


def tokens(tok, texts):
    return sum(tok.count_batch(texts))


def test_a_trace_that_is_false_is_no_trace():
    extension = toksmith.extend(toksmith.load("bytes"), "ab ab", new_tokens=1, trace=False)
    assert extension.tokenizer.vocab_size == 257


@pytest.mark.parametrize("name", FAMILIES)
def test_old_ids_keep_their_meaning_and_new_ones_follow(name):
    old, new = family(name), extended(name).tokenizer
    assert list(extended(name).parents) == list(range(old.vocab_size, old.vocab_size + 150))
    assert new.vocab_size == old.vocab_size + 150
    assert new.token_bytes()[: old.vocab_size] == old.token_bytes()
    assert new.special_tokens == old.special_tokens


@pytest.mark.parametrize("name", FAMILIES)
def test_unseen_text_gets_shorter_and_still_round_trips(name):
    old, new = family(name), extended(name).tokenizer
    assert tokens(new, JARGON[:10]) < 0.8 * tokens(old, JARGON[:10])
    for text in HOME[:10] + JARGON[:10]:
        assert round_trip(new, text) == round_trip(old, text)
    assert round_trip(new, "αβγ") == "αβγ"


@pytest.mark.parametrize("name", FAMILIES)
def test_a_saved_extension_gives_the_same_ids_in_its_own_library(name, tmp_path):
    new, texts = extended(name).tokenizer, [*HOME[:5], *JARGON[:10], *FOREIGN[:10], "🎉\n  x"]
    assert reference_ids(new, name, texts, tmp_path) == new.encode_batch(texts).tolist()


@pytest.mark.parametrize("name", FAMILIES)
def test_parents_are_old_ids_that_spell_the_new_one(name):
    old, extension = family(name), extended(name)
    data, unknown = extension.tokenizer.token_bytes(), getattr(old.spec.model, "unknown", None)
    spelled = {i: ids for i, ids in extension.parents.items() if unknown not in ids}
    assert len(spelled) > 50
    assert max(map(max, extension.parents.values())) < old.vocab_size
    assert [b"".join(data[i] for i in ids) for ids in spelled.values()] == [
        data[i] for i in spelled
    ]


@pytest.mark.parametrize("name", ["byte merges", "llama json", "llama model", "unigram with bytes"])
def test_text_in_another_script_keeps_its_ids_line_breaks_included(name):
    corpus = [text.replace(" ", "\n", 9) for text in FOREIGN]
    new = toksmith.extend(family(name), corpus, new_tokens=60).tokenizer
    assert new.encode("\n\n".join(HOME)) == family(name).encode("\n\n".join(HOME))


def test_merges_are_those_that_a_longer_training_would_have_learned():
    short, long = (toksmith.train(HOME, vocab_size=size, preset="gpt2") for size in (300, 500))
    assert toksmith.extend(short, HOME, new_tokens=200, held_out=[]).tokenizer == long


@pytest.mark.parametrize("name", ["llama json", "llama model", "unigram with bytes"])
def test_no_new_piece_spells_a_special_token_or_joins_digits(name):
    text = "a <s> b</s> <0x41> 2024 <unk>" * 50
    with pytest.warns(UserWarning, match=r"has only \d+ of the 500 new pieces"):
        new = toksmith.extend(family(name), text, new_tokens=500).tokenizer
    assert round_trip(new, text) == text
    assert not any(
        "20" in new.id_to_token(i) for i in range(family(name).vocab_size, new.vocab_size)
    )


def test_words_and_characters_gain_the_commonest_that_they_lack():
    for algorithm, size, expected in [("word", 3, ["zz", "y"]), ("char", 100, ["z", "y"])]:
        old = toksmith.train("a b", None, algorithm, size)
        new = toksmith.extend(old, "a zz x zz y zz y", new_tokens=2).tokenizer
        assert list(new.spec.model.pieces[old.vocab_size :]) == expected


def test_files_and_any_thread_count_give_the_same_result(tmp_path):
    path = tmp_path / "corpus.jsonl"
    path.write_text("\n".join(json.dumps({"text": text}) for text in JARGON[10:] + FOREIGN[10:]))
    for name in ("byte merges", "unigram like t5"):
        assert toksmith.extend(family(name), None, [path], 150, threads=3) == extended(name)


def test_the_saving_is_measured_on_text_that_was_not_learned_from():
    old = family("byte merges")
    given = toksmith.extend(old, JARGON[10:], new_tokens=99, held_out=JARGON[:10])
    before, after = tokens(old, JARGON[:10]), tokens(given.tokenizer, JARGON[:10])
    assert (given.held_out, given.saving) == ((before, after, 0, 0), 1 - after / before)
    # Each document has a character of its own, so only one that was learned from could gain.
    apart = toksmith.extend(family("llama json"), [chr(0x4E00 + i) for i in range(99)], None, 90)
    assert (apart.held_out.before, apart.saving) == (16, 0)
    assert toksmith.extend(old, "one line", new_tokens=1).saving is None
    mended = extended("unigram like t5").held_out
    assert mended.unknown_before > mended.unknown_after == 0


@pytest.mark.parametrize("form", [str, str.encode, lambda text: iter([text[:7], text[7:]])])
@pytest.mark.parametrize("texts", [HOME, [" ".join(HOME)], ["中" * 30_001]])
def test_a_twentieth_is_held_out_and_nothing_is_lost(texts, form):
    def joined(parts):
        return "".join(
            part.decode() if isinstance(part, bytes) else "".join(part) for part in parts
        )

    aside = HeldOut()
    [source] = aside.rest_of([Source(map(form, texts), 1)])
    rest, held = joined(source.documents), joined(aside.texts)
    assert sorted(rest + held) == sorted("".join(texts))
    assert 0.04 < len(held) / len(rest + held) < 0.052


@pytest.mark.parametrize("padding", [0, 40, 200])
def test_new_rows_start_at_the_mean_of_their_parents(padding):
    size, extension = family("llama json").vocab_size, extended("llama json")
    old = np.random.default_rng(0).random((size + padding, 4), np.float32)
    kept = old.copy()
    new = extension.embeddings(old)
    assert (new.shape, new.dtype) == ((size + max(padding, 150), 4), np.float32)
    assert np.array_equal(old, kept)
    assert np.array_equal(new[:size], old[:size])
    for new_id, parents in extension.parents.items():
        assert new[new_id] == pytest.approx(sum(old[i] for i in parents) / len(parents), rel=1e-5)


def test_a_row_for_text_that_was_dropped_starts_at_the_mean_of_all():
    old = toksmith.Tokenizer(toksmith.Spec(model=toksmith.spec.MergeBPE(("a", "b"))))
    extension = toksmith.extend(old, "c", new_tokens=1)
    assert extension.parents == {2: []}
    assert extension.embeddings(np.array([1.0, 2.0])).tolist() == [1, 2, 1.5]


@pytest.mark.parametrize(
    ("matrix", "error"),
    [
        ([[1.0]], ArgumentTypeError),
        (np.ones(999, int), ArgumentTypeError),
        (np.ones(9), ArgumentError),
    ],
)
def test_a_wrong_matrix_is_refused(matrix, error):
    with pytest.raises(error, match="a row for each id"):
        extended("wordpiece").embeddings(matrix)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "number of pieces to learn"),
        ({"texts": "a"}, "number of pieces to learn"),
        ({"texts": "a", "new_tokens": ["a"]}, "give no corpus"),
        ({"new_tokens": 5}, "nothing to learn from"),
        ({"texts": ["", ""], "new_tokens": 5}, "corpus is empty"),
        ({"texts": "a", "new_tokens": 0}, "new_tokens must be from 1"),
        ({"texts": "a", "new_tokens": 1.5}, "must be an int"),
        ({"texts": "ab ab", "new_tokens": 1, "trace": True}, "must be a function"),
        ({"new_tokens": "word"}, "must be a list of str"),
        ({"new_tokens": ["a", ""]}, "must be some text"),
        ({"special_tokens": ["a"]}, "'a' is an ordinary token"),
        ({"files": "missing.txt", "new_tokens": 5}, "missing.txt"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(toksmith.ToksmithError, match=message):
        toksmith.extend(family("byte merges"), **arguments)


def documents(shared, corpus):
    lines = (shared / "corpus" / f"{corpus}.jsonl").read_bytes().splitlines()
    return [json.loads(line)["text"] for line in lines]


@pytest.mark.shared
def test_2000_pieces_cut_cjk_by_two_fifths_and_leave_english_alone(shared):
    cjk, english = documents(shared, "cjk"), documents(shared, "english")[::10]
    old = toksmith.load(shared / "vocab/smollm2")
    learned_from = [text for i, text in enumerate(cjk) if i % 10]
    new = toksmith.extend(old, learned_from, new_tokens=2000).tokenizer
    assert tokens(new, cjk[::10]) <= 0.6 * tokens(old, cjk[::10])
    assert tokens(new, english) == pytest.approx(tokens(old, english), rel=0.005)


@pytest.mark.shared
@pytest.mark.parametrize(
    "name",
    [
        "llama2/tokenizer.json", "llama2/tokenizer.model", "llama3/tokenizer.json",
        "llama3/tokenizer.model", "qwen/qwen.tiktoken", "bert-base-uncased", "t5-small",
        "t5-small/spiece.model",
    ],
)  # fmt: skip
def test_real_vocabularies_extend(shared, name, tmp_path):
    corpus = random.Random(0).sample(documents(shared, "code"), 120)
    unseen = [text[:5000] for text in corpus[:20]]
    old = toksmith.load(shared / "vocab" / name)
    new = toksmith.extend(old, corpus[20:], new_tokens=500, special_tokens=["<|new|>"]).tokenizer
    assert new.vocab_size == old.vocab_size + 501
    assert new.token_bytes()[: old.vocab_size] == old.token_bytes()
    assert tokens(new, unseen) < tokens(old, unseen)
    kind = "model" if name.endswith("spiece.model") else "json"
    ours = new.encode_batch(unseen, parse_special=kind == "json").tolist()
    assert reference_ids(new, kind, unseen, tmp_path) == ours
