import pickle
import random
from collections import Counter
from pathlib import Path

import pytest
import regex

import toksmith
from toksmith import WordCounts, count_words
from toksmith._core import inner
from toksmith._core.batches import in_batches
from toksmith._documents import BLOCK_SIZE
from toksmith.spec._alphabet import spell
from toksmith.training import _presets
from toksmith.training._counting import word_counts
from toksmith.training._extend import continuing

GPT2 = r"'s|'t|'re|'ve|'m|'ll|'d| ?\p{L}+| ?\p{N}+| ?[^\s\p{L}\p{N}]+|\s+(?!\S)|\s+"


@pytest.fixture(scope="module")
def text():
    """Enough for several threads, with words that are long and short, common and rare."""
    rng = random.Random(0)
    words = ["".join(rng.choices("abcdé日1", k=rng.randint(1, 20))) for _ in range(30_000)]
    chosen = rng.choices(words, [1 / (rank + 1) for rank in range(len(words))], k=50_000)
    return "".join(word + rng.choice([" ", " ", ", ", "\n", "   "]) for word in chosen)


def stored(counts, folder):
    return counts.save(folder / "words").read_bytes()


@pytest.mark.parametrize("threads", [1, 4])
def test_words_are_the_patterns_matches(text, threads):
    expected = Counter(spell(word.encode()) for word in regex.findall(GPT2, text))
    assert dict(count_words(text, preset="gpt2", threads=threads).items()) == expected


@pytest.mark.parametrize("preset", ["o200k", "sentencepiece", "bert", "classic"])
@pytest.mark.parametrize("max_memory", [None, "500kB"])
def test_the_number_of_threads_changes_no_byte(text, preset, max_memory, tmp_path):
    counts = (count_words(text, preset=preset, threads=n, max_memory=max_memory) for n in (1, 3, 8))
    assert len({stored(one, tmp_path) for one in counts}) == 1


@pytest.mark.parametrize("preset", ["gpt2", "sentencepiece", "classic"])
def test_a_streamed_file_counts_as_its_text(text, preset, tmp_path):
    whole = text * (BLOCK_SIZE // len(text.encode()) + 1)
    (tmp_path / "a.txt").write_bytes(whole.encode())
    from_file = count_words(files=tmp_path / "a.txt", preset=preset)
    assert list(from_file.items()) == list(count_words(whole, preset=preset).items())


def test_a_stream_with_no_safe_cut_is_not_held_whole(gpt2):
    [(batch, _)] = in_batches(gpt2, [iter(["a" * 1000] * 40)], word_counts.MOST_UNCUT)
    assert list(map(len, batch)) == [16_000, 16_000, 8000]


def test_a_pipeline_with_no_splitter_is_cut_before_spaces_and_at_line_ends():
    counts = count_words("a b,  c\n\nd", preset="sentencepiece")
    assert {word for word, _ in counts.items()} == {"▁a", "▁b,", "▁▁c", "\n\n", "d"}


def test_leading_spaces_are_counted_as_the_model_will_get_them():
    assert list(count_words("  a", preset="sentencepiece").items()) == [("▁▁▁a", 1)]


def test_an_extension_counts_letters_apart_from_the_rest_in_the_kernel():
    source = continuing.with_trainers_cuts(_presets.PRESETS["sentencepiece"])
    words, _ = word_counts.count_documents(source, ["a.b (c), 12"], None, None)
    expected = {"▁a", ".", "b", "▁(", "c", "),", "▁", "1", "2"}
    assert dict(word_counts.with_counts(words)).keys() == expected
    assert inner(toksmith.Tokenizer(word_counts.counting_steps(source))).scanner == "kernel"


def test_bytes_that_are_not_utf8_are_counted_by_a_byte_level_pipeline():
    assert list(count_words([b"\xff\xfe"]).items()) == [(spell(b"\xff\xfe"), 1)]


def test_pruning_drops_rare_words_and_says_so(text):
    whole, pruned = count_words(text), count_words(text, max_memory=200_000)
    assert 0 < len(pruned) < len(whole) / 4
    assert (whole.pruned, pruned.total + pruned.pruned) == (0, whole.total)
    assert set(Counter(dict(whole.items())).most_common(100)) <= set(pruned.items())
    with pytest.warns(UserWarning, match="pruned to stay within max_memory"):
        assert toksmith.train(text, vocab_size=300, max_memory=200_000).pruned == pruned.pruned


def test_pruning_keeps_some_of_many_equally_rare_words():
    assert (
        len(count_words([f"{n:b}" for n in range(5000)], preset="bert", max_memory=100_000)) > 100
    )


def test_a_word_too_long_for_max_memory_is_sampled_and_not_lost():
    counts = count_words("".join(random.Random(0).choices("ACGT", k=300_000)), max_memory="1MB")
    assert 20_000 < sum(len(word) for word, _ in counts.items()) < 1_000_000 / 16


def test_counts_from_many_machines_train_as_the_whole_does(text, tmp_path):
    lines = text.splitlines()
    for i in range(3):
        count_words(lines[i::3], preset="bert").save(tmp_path / f"{i}.counts")
    whole = toksmith.train(lines, preset="bert", vocab_size=500)
    assert toksmith.train(counts=tmp_path, vocab_size=500) == whole
    assert (
        toksmith.train(lines[::3], counts=sorted(tmp_path.iterdir())[1:], vocab_size=500) == whole
    )
    added = sum(map(WordCounts.load, tmp_path.iterdir()))
    assert toksmith.train(counts=pickle.loads(pickle.dumps(added)), vocab_size=500) == whole


def test_counts_of_other_words_are_refused():
    counts = count_words("a b", preset="bert")
    with pytest.raises(toksmith.ArgumentError, match="same preset"):
        counts + count_words("a b")
    with pytest.raises(toksmith.ArgumentError, match="same preset"):
        toksmith.train(counts=counts, preset="bert-cased")


def test_a_weight_multiplies_a_files_counts(tmp_path):
    paths = [tmp_path / "a.txt", tmp_path / "b.txt"]
    paths[0].write_text("one two")
    paths[1].write_text("two three")
    for weights in ([1, 3], {str(paths[1]): 3}):
        counts = count_words(files=paths, weights=weights, preset="bert")
        assert dict(counts.items()) == {"one": 1, "two": 4, "three": 3}


def test_a_fractional_weight_is_fair_to_words_that_occur_once():
    assert 900 < (count_words(map(str, range(10_000)), preset="bert") * 0.1).total < 1100


def test_version_1_opens():
    counts = WordCounts.load(Path(__file__).with_name("version_1.counts"))
    assert dict(counts.items()) == {"low": 1, "Ġlow": 2, "Ġlower": 1}
    assert toksmith.train(counts=counts, preset="gpt2", vocab_size=258).count("low") == 1


@pytest.mark.parametrize(
    ("change", "message"),
    [
        (lambda data: data[:-1], "cut off"),
        (lambda data: data[:14], "cut off"),
        (lambda data: data.replace(b"lower", b"Lower"), "damaged"),
        (lambda data: data[:12] + b"\2" + data[13:], "version 2"),
        (lambda data: b"low 5\n", "not a file of word counts"),
    ],
)
def test_a_bad_file_of_counts_is_named(change, message, tmp_path):
    (tmp_path / "bad").write_bytes(change(stored(count_words("lower"), tmp_path)))
    with pytest.raises(toksmith.ToksmithError, match=f"bad: .*{message}"):
        WordCounts.load(tmp_path / "bad")


def test_the_path_of_counts_may_start_at_home_and_is_checked(tmp_path, monkeypatch):
    for name in "HOME", "USERPROFILE":
        monkeypatch.setenv(name, str(tmp_path))
    monkeypatch.chdir(tmp_path)
    counts = toksmith.count_words("a b a")
    assert counts.save("~/words.counts") == tmp_path / "words.counts"
    assert toksmith.WordCounts.load("~/words.counts").total == 3
    for call in counts.save, toksmith.WordCounts.load:
        with pytest.raises(toksmith.ArgumentTypeError, match="must be a str or a Path"):
            call(None)
        with pytest.raises(toksmith.ArgumentError, match="is not a path"):
            call("a\0b")
