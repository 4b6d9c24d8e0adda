"""Files that are cut off, and guesses that the pieces rule out."""

import base64
import itertools
import json
import shutil
import string
import subprocess
import sys
from pathlib import Path

import pytest
import sentencepiece
import tokenizers
from conftest import SHARED
from huggingface_hub import hf_hub_download
from model_folders import WORDS, save, sentencepiece_model

import toksmith
from toksmith.errors import ArgumentError, FormatError, UnsupportedError
from toksmith.formats._sentencepiece.proto import ModelProto
from toksmith.spec._alphabet import ALPHABET, spell

SPECIALS = WORDS[:5]
SUPERBPE = r"\p{N}{1,3}| ?[^\s\p{L}\p{N}]{2,}[\r\n/]*| +(?!\S)"


def bpe(*merges, after=()):
    """The files of a byte-level BPE. Each merge is a pair of texts."""
    pairs = [tuple(spell(part.encode()) for part in merge) for merge in merges]
    pieces = [*ALPHABET, *map("".join, pairs), *after]
    lines = ["#version: 0.2", *map(" ".join, pairs), ""]
    return {"vocab": {p: i for i, p in enumerate(pieces)}, "merges_txt": "\n".join(lines)}


def words(count, letters=string.ascii_letters):
    """Merges that make so many words, each with its space."""
    stems = ("".join(s) for size in range(3) for s in itertools.product(letters, repeat=size))
    return list(itertools.islice(((" " + s, c) for s in stems for c in letters), count))


def word_pieces(count):
    return [*SPECIALS, *(f"{'##' * (i % 2)}w{i}" for i in range(count - len(SPECIALS)))]


def lines(pieces):
    return "".join(piece + "\n" for piece in pieces)


def from_hub(repository, folder, *names):
    for name in names:
        shutil.copyfile(hf_hub_download(repository, name), folder / name)
    return folder


def keep_lines(path, count):
    path.write_bytes(b"".join(path.read_bytes().splitlines(keepends=True)[:count]))


@pytest.mark.parametrize("repository", ["openai-community/gpt2", "FacebookAI/roberta-base"])
@pytest.mark.parametrize("count", [1, 25_000, 50_000])
def test_merges_cut_at_a_line_end_are_refused(tmp_path, repository, count):
    from_hub(repository, tmp_path, "vocab.json", "merges.txt")
    keep_lines(tmp_path / "merges.txt", count)
    with pytest.raises(FormatError, match=f"is cut off: no merge makes {50_001 - count:,} of"):
        toksmith.load(tmp_path)


def test_merges_cut_at_any_byte_are_refused(tmp_path):
    files = bpe(("a", "b"), (" ", "a"), (" ", "ab"), ("c", "ab"))
    whole = files["merges_txt"].encode()
    for size in range(len(whole) - 1):
        with pytest.raises(FormatError):
            toksmith.load(save(tmp_path, **files | {"merges_txt": whole[:size]}))
    assert toksmith.load(save(tmp_path, **files | {"merges_txt": whole[:-1]})).count("cab") == 1


@pytest.mark.parametrize(
    ("after", "others"),
    [
        (["<|endoftext|>", "abc"], {}),
        (["abc", "madeupword"], {}),
        (["  ", "    "], {}),
        (["abc"], {"added_tokens": {"abc": 257}}),
    ],
)
def test_pieces_that_were_added_without_merges_are_no_sign_of_a_cut(tmp_path, after, others):
    save(tmp_path, **bpe(("a", "b"), after=after), **others)
    assert toksmith.load(tmp_path).encode("ab") == [256]


def test_a_tokenizer_json_that_lacks_much_of_its_merges_is_refused(tmp_path):
    files = bpe(*words(4000))
    merges = [tuple(line.split()) for line in files["merges_txt"].splitlines()[1:]]

    def load(vocab, count):
        saved = tokenizers.Tokenizer(tokenizers.models.BPE(vocab, merges[:count])).to_str()
        return toksmith.load(save(tmp_path, tokenizer=saved))

    with pytest.raises(FormatError, match=r"no merge makes 2,000 .* drop those pieces"):
        load(files["vocab"], 2000)
    assert load(dict(list(files["vocab"].items())[:2256]), 2000).vocab_size == 2256
    assert load(files["vocab"], 3900).vocab_size == 4256


def test_a_tokenizer_json_of_whole_words_needs_no_merges(tmp_path):
    pairs = list(map("".join, itertools.product(string.ascii_letters, repeat=2)))
    pieces = [*string.ascii_letters, *pairs, *(f"word{i}" for i in range(1000))]
    model = tokenizers.models.BPE({p: i for i, p in enumerate(pieces)}, [], ignore_merges=True)
    save(tmp_path, tokenizer=tokenizers.Tokenizer(model).to_str())
    assert toksmith.load(tmp_path).encode("word0") == [pieces.index("word0")]


@pytest.mark.parametrize("others", [[], ["tokenizer_config.json"], ["config.json"]])
@pytest.mark.parametrize("count", [15_000, 30_521])
def test_berts_vocabulary_is_refused_when_cut(tmp_path, others, count):
    from_hub("google-bert/bert-base-uncased", tmp_path, "vocab.txt", *others)
    keep_lines(tmp_path / "vocab.txt", count)
    with pytest.raises(FormatError, match=f'cut off.*30,522.*"vocab_size": {count} in config'):
        toksmith.load(tmp_path)
    assert toksmith.load(save(tmp_path, config={"vocab_size": count})).vocab_size == count


@pytest.mark.parametrize("name", ["bert-base-uncased", "bert-base-cased"])
@pytest.mark.parametrize("count", [500, 1000])
def test_the_first_lines_of_berts_vocabulary_are_refused(tmp_path, name, count):
    from_hub(f"google-bert/{name}", tmp_path, "vocab.txt", "tokenizer_config.json")
    keep_lines(tmp_path / "vocab.txt", count)
    with pytest.raises(FormatError, match=f"cut off: it has {count:,} pieces"):
        toksmith.load(tmp_path)


@pytest.mark.parametrize(
    "files",
    [
        {"config": {"vocab_size": 4000}},
        {"config": {"vocab_size": 2051}},
        {"config": {"text_config": {"vocab_size": 4000}}},
        {"added_tokens": {"<x>": 2001}},
        {"tokenizer_config": {"added_tokens_decoder": {"2500": {"content": "<x>"}}}},
    ],
)
def test_a_vocab_txt_that_is_shorter_than_its_sidecars_show_is_refused(tmp_path, files):
    with pytest.raises(FormatError, match="cut off: it has 2,000 pieces"):
        toksmith.load(save(tmp_path, vocab_txt=lines(word_pieces(2000)), **files))


def test_a_vocab_txt_that_is_meant_to_be_short_loads_away_from_its_models_config(tmp_path):
    save(tmp_path, vocab_txt=lines(word_pieces(2000)), config={"vocab_size": 30_522})
    with pytest.raises(FormatError, match=r"folder that has no config\.json"):
        toksmith.load(tmp_path)
    (tmp_path / "config.json").unlink()
    assert toksmith.load(tmp_path).vocab_size == 2000


@pytest.mark.parametrize("size", [99, 2000, 2003, 2048, 2176, 2200])
def test_embeddings_may_be_padded_beyond_a_vocab_txt(tmp_path, size):
    save(tmp_path, vocab_txt=lines(word_pieces(2000)), config={"vocab_size": size})
    assert toksmith.load(tmp_path).vocab_size == 2000


def test_a_sentencepiece_model_cut_before_its_normalizer_is_refused(tmp_path):
    model = sentencepiece_model()
    head = ModelProto.FromString(model)
    head.ClearField("normalizer_spec")
    cut = model[: head.ByteSize()]
    sentencepiece.SentencePieceProcessor(model_proto=cut)
    with pytest.raises(FormatError, match="ends before its normalizer"):
        toksmith.load(save(tmp_path, tokenizer_model=cut))


@pytest.mark.parametrize(
    ("merges", "text", "pattern"),
    [
        ([(" ", "b"), ("a", " b")], "a b", r"\p{N}+"),
        ([(".", "\n")], ".\n", r"\p{L}+"),
        ([("_", "a")], "_a", r"\s+"),
    ],
)
def test_pieces_that_gpt2s_split_would_cut_need_a_pattern(tmp_path, merges, text, pattern):
    save(tmp_path, **bpe(*merges))
    with pytest.raises(ArgumentError, match=r"GPT-2's is not the one.*pattern="):
        toksmith.load(tmp_path)
    tok = toksmith.load(tmp_path, pattern=pattern)
    assert tok.count(text) == 1
    assert tok.decode(tok.encode("x 12 ! y")) == "x 12 ! y"


def test_the_name_of_gpt2s_class_is_not_believed_against_many_pieces(tmp_path):
    merges = itertools.product("._-", string.ascii_letters)
    save(tmp_path, tokenizer_config={"tokenizer_class": "GPT2Tokenizer"}, **bpe(*merges))
    with pytest.raises(ArgumentError, match="would cut 156 of its pieces"):
        toksmith.load(tmp_path)


def test_the_start_of_a_contraction_fits_gpt2s_split(tmp_path):
    assert toksmith.load(save(tmp_path, **bpe(("'", "l"), ("'l", "l")))).count("'ll") == 1


def test_a_large_vocabulary_with_no_merged_digits_splits_at_each(tmp_path):
    tok = toksmith.load(save(tmp_path, **bpe((" ", " "), (" ", "("), *words(11_000))))
    assert tok.count("a  1") == 3


@pytest.mark.parametrize(
    ("merges", "cause"),
    [
        (words(11_000), "no piece joins a space to the punctuation"),
        (words(2000, string.ascii_lowercase), "no merge has a capital"),
    ],
    ids=["punctuation", "case"],
)
def test_a_kind_of_piece_that_is_absent_shows_other_steps(tmp_path, merges, cause):
    with pytest.raises((ArgumentError, UnsupportedError), match=cause):
        toksmith.load(save(tmp_path, **bpe(*merges)))
    save(tmp_path, tokenizer_config={"tokenizer_class": "GPT2Tokenizer"})
    assert toksmith.load(tmp_path).count(" a") == 1


@pytest.mark.parametrize(
    "repository",
    [
        "google-bert/bert-base-cased",
        "google-bert/bert-base-uncased",
        "google-bert/bert-base-multilingual-cased",
        "sentence-transformers/all-mpnet-base-v2",
    ],
)
def test_a_vocab_txt_alone_gives_its_models_ids(tmp_path, repository):
    text = "The Café in 東京 isn't 한국"
    alone = toksmith.load(from_hub(repository, tmp_path, "vocab.txt"))
    assert alone.encode(text) == toksmith.load(repository).encode(text)


@pytest.mark.parametrize(
    ("pieces", "text"), [(["cafe", "café", "né"], "CAFÉ"), (["l", "L", "A", "G"], "L")]
)
def test_a_vocab_txt_alone_keeps_the_accents_and_capitals_that_it_has(tmp_path, pieces, text):
    tok = toksmith.load(save(tmp_path, vocab_txt=lines([*SPECIALS, *pieces])))
    assert tok.encode(text, add_special=False) == [6]


@pytest.mark.parametrize(
    ("pieces", "files", "fix"),
    [
        (["The", "Paris"], {"config": {"model_type": "bert"}}, {"do_lower_case": False}),
        ([*word_pieces(2000)[5:], *string.ascii_uppercase], {}, {"do_lower_case": True}),
        ([f"東{c}" for c in "京北西南方洋"], {}, {"tokenize_chinese_chars": False}),
        ([f"{c}'s" for c in "abcdef"], {}, {"tokenizer_class": "BertTokenizer"}),
        ([f"▁w{i}" for i in range(200)], {}, {"tokenizer_class": "BertTokenizer"}),
    ],
)
def test_what_a_vocab_txt_leaves_open_is_asked_for(tmp_path, pieces, files, fix):
    save(tmp_path, vocab_txt=lines([*SPECIALS, *pieces]), **files)
    with pytest.raises(UnsupportedError, match="don't settle") as refusal:
        toksmith.load(tmp_path)
    assert json.dumps(fix)[1:-1] in str(refusal.value)
    assert toksmith.load(save(tmp_path, tokenizer_config=fix)).vocab_size == 5 + len(pieces)


@pytest.mark.shared
def test_superbpe_loads_with_its_pattern_and_not_without():
    unpack = [sys.executable, SHARED / "tools/unpack.py", SHARED / "models"]
    folder = Path(subprocess.check_output(unpack, text=True).strip(), "vocab/superbpe")
    with pytest.raises(ArgumentError, match="pattern="):
        toksmith.load(folder)
    model = tokenizers.models.BPE.from_file(str(folder / "vocab.json"), str(folder / "merges.txt"))
    reference = tokenizers.Tokenizer(model)
    reference.pre_tokenizer = tokenizers.pre_tokenizers.Sequence(
        [
            tokenizers.pre_tokenizers.Split(tokenizers.Regex(SUPERBPE), "isolated"),
            tokenizers.pre_tokenizers.ByteLevel(add_prefix_space=False, use_regex=False),
        ]
    )
    text = "By the way, I am a fan of the Milky Way...  in 12345 ways.\n"
    assert toksmith.load(folder, pattern=SUPERBPE).encode(text) == reference.encode(text).ids


@pytest.mark.shared
def test_rwkvs_vocabulary_is_refused_when_cut_under_any_name(shared, tmp_path):
    shutil.copyfile(shared / "vocab/rwkv/rwkv_vocab_v20230424.txt", tmp_path / "mine.txt")
    keep_lines(tmp_path / "mine.txt", 60_000)
    with pytest.raises(FormatError, match="60,000 of the 65,529"):
        toksmith.load(tmp_path / "mine.txt")


def test_a_rank_file_that_is_shorter_than_its_sidecars_show_is_refused(tmp_path):
    ranks = lines(f"{base64.b64encode(bytes([i])).decode()} {i}" for i in range(256))
    save(tmp_path, tokenizer_model=ranks, added_tokens={"<x>": 300})
    assert toksmith.load(tmp_path, pattern=".").token_to_id("<x>") == 300
    with pytest.raises(FormatError, match="cut off: it has 256 pieces"):
        toksmith.load(save(tmp_path, added_tokens={"<x>": 50_000}), pattern=".")
