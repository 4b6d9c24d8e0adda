import json
import random

import pytest
import samples
from exports import assert_same_ids, in_tokenizers, in_transformers, save
from msgspec.structs import replace

import toksmith
from toksmith import LossyError, Tokenizer
from toksmith._core import inner
from toksmith._loading import resolve
from toksmith.spec import (
    AddedToken,
    ByteLevel,
    Config,
    LongestMatch,
    Pattern,
    PieceKinds,
    PrefixSpace,
    RankBPE,
    Roles,
    ScoreBPE,
    SentencePieceNormalizer,
    Spec,
    Split,
    Unigram,
)
from toksmith.spec._alphabet import ALPHABET

RNG = random.Random(0)
TEXTS = ["", " ", "The capital is 12345678  \n  \nx  ", "a<|end|>b<|late|> [SEP]</s>"]
TEXTS += [samples.random_text(RNG, size=30) for _ in range(60)]
PAIRS = RankBPE(samples.every_pair(samples.CHARACTERS).pieces)


def ranked(pattern, **fields):
    words = Split(Pattern(pattern, "tiktoken"), "removed", invert=True)
    return Spec(model=PAIRS, splitters=(words, ByteLevel()), decoders=(ByteLevel(),), **fields)


def assert_exact(spec, path, texts=TEXTS):
    assert_same_ids(Tokenizer(spec), save(spec, path), texts)


@pytest.mark.parametrize("name", ["gpt2", "bert-base-uncased", "roberta-base", "t5-small"])
def test_a_hub_tokenizer_is_the_same_when_read_back(name, tmp_path):
    tok = toksmith.load(resolve(name).path)
    saved = save(tok.spec, tmp_path / "a.json")
    assert toksmith.load(saved.path).spec == tok.spec
    assert_same_ids(tok, saved, TEXTS)


@pytest.mark.parametrize("name", ["bert-base-uncased", "roberta-base", "t5-small"])
def test_transformers_takes_a_folder_as_it_takes_the_original(name, tmp_path):
    tok = toksmith.load(name)
    ours = in_transformers(tok.save(tmp_path / "out"))
    theirs = in_transformers(name)
    for role in ("bos", "eos", "pad", "unk", "sep", "cls", "mask"):
        assert getattr(ours, f"{role}_token_id") == getattr(theirs, f"{role}_token_id")
    assert ours.model_max_length == theirs.model_max_length
    call = (["A first text.", "Two"], ["And its pair", "more"])
    assert dict(ours(*call, padding=True)) == dict(theirs(*call, padding=True))
    assert toksmith.load(tmp_path / "out").spec == tok.spec


@pytest.mark.parametrize("names", [["default"], ["default", "tool_use"]])
def test_a_folder_keeps_the_chat_templates_and_the_sides(names, tmp_path):
    templates = tuple((name, name + ":{{ messages[0].content }}{{ eos_token }}") for name in names)
    end = AddedToken("<|end|>", len(PAIRS.pieces), special=True)
    config = Config(Roles(eos=end.id), 77, "left", "left", chat_templates=templates)
    folder = save(ranked(samples.LLAMA3, added_tokens=(end,), config=config), tmp_path / "out").path
    theirs = in_transformers(folder)
    chat = theirs.apply_chat_template([{"role": "user", "content": "hi"}], tokenize=False)
    assert chat == "default:hi<|end|>"
    assert (theirs.model_max_length, theirs.padding_side, theirs.truncation_side) == (
        77,
        "left",
        "left",
    )
    assert toksmith.load(folder).spec.config == config


def test_a_models_class_does_not_rebuild_the_pipeline(tmp_path):
    (tmp_path / "config.json").write_text('{"model_type": "gpt2"}')
    assert_exact(ranked(samples.CL100K), tmp_path)


def test_a_role_on_an_ordinary_piece_is_a_loss_in_a_folder(tmp_path):
    with pytest.raises(LossyError, match=r"role pad .* '!'"):
        save(ranked(samples.GPT2, config=Config(Roles(pad=ord("!")))), tmp_path)


@pytest.mark.parametrize(
    "pattern",
    [
        samples.R50K,
        samples.CL100K,
        samples.O200K,
        r"\w+",
        r"\p{N}{1,2}+\p{N}|(?s:.)",
        r"(?m)^a|s$|[[:alpha:]]{2}?|[$]",
        r"\bL|(?i)s+|\d",
    ],
)
def test_a_tiktoken_pattern_means_the_same_to_oniguruma(pattern, tmp_path):
    assert_exact(ranked(pattern), tmp_path / "a.json")


def test_a_common_pattern_stays_readable(tmp_path):
    file = json.loads(save(ranked(samples.CL100K), tmp_path / "a.json").path.read_bytes())
    step = file["pre_tokenizer"]["pretokenizers"][0]
    assert step["pattern"]["Regex"] == samples.CL100K.replace("3}+", "3}").replace("$", r"\z")
    assert step["behavior"] == "Isolated"
    assert inner(toksmith.load(tmp_path / "a.json")).scanner == "vector"


def test_a_prefix_space_needs_no_byte_level_step_beside_it(tmp_path):
    spec = ranked(samples.LLAMA3)
    assert_exact(replace(spec, splitters=(PrefixSpace(), *spec.splitters)), tmp_path / "a.json")


def test_added_tokens_keep_their_ids_across_gaps_and_in_any_order(tmp_path):
    size = len(PAIRS.pieces)
    tokens = (AddedToken("<|late|>", size + 20, True), AddedToken("<|end|>", size + 1, True))
    assert_exact(ranked(samples.CL100K, added_tokens=tokens), tmp_path / "a.json")


def test_a_unigrams_gaps_are_filled(tmp_path):
    model = Unigram(("<unk>", "a", "b"), (0.0, -1.0, -2.0), 0)
    spec = Spec(model=model, added_tokens=(AddedToken("<|end|>", 9, special=True),))
    assert_exact(spec, tmp_path / "a.json")


def test_two_names_for_an_id_are_a_loss(tmp_path):
    tokens = (AddedToken("<a>", 9000, special=True), AddedToken("<b>", 9000, special=True))
    with pytest.raises(LossyError, match="only one added token, so these go: '<b>'"):
        save(ranked(samples.GPT2, added_tokens=tokens), tmp_path / "a.json")


@pytest.mark.parametrize("byte_level", [False, True])
def test_the_longest_match_becomes_word_piece(byte_level, tmp_path):
    if byte_level:
        model = LongestMatch((*ALPHABET, "aĠ", "Ġa", "aaa", "ĠĠĠ", "sl", "'ll", "Ã©a"))
    else:
        model = LongestMatch(("<unk>", *"asl' ", "a ", " a", "aaa", "'ll"), unknown=0)
    assert_exact(Spec(model=model, splitters=(ByteLevel(),) * byte_level), tmp_path / "a.json")


def scored(scores, **kinds):
    pieces = ("<unk>", *"ab▁", *scores)
    model = ScoreBPE(
        pieces, (0.0, -9.0, -9.0, -9.0, *scores.values()), 0, kinds=PieceKinds(**kinds)
    )
    return Spec(model=model, normalizers=(SentencePieceNormalizer(remove_extra_whitespaces=False),))


def test_tied_runs_of_spaces_are_exact(tmp_path):
    spec = scored({"▁a": -1.0, "▁▁": -1e9, "▁▁▁▁": -1e9, "▁▁▁": -1e9})
    assert_exact(spec, tmp_path / "a.json", [" " * n + end for n in range(14) for end in "ab"])


def test_transformers_does_not_find_an_unknown_piece_in_text(tmp_path):
    spec = replace(scored({}), config=Config(Roles(unk=0)))
    assert_exact(spec, tmp_path, ["a<unk>b"])


@pytest.mark.parametrize(
    ("spec", "loss"),
    [
        (scored({"ab": -1.0, "ba": -1.0}), "equal scores .* 'ab', 'ba'"),
        (scored({"ab": -1.0, "abb": -2.0}, unused=(4,)), "unused pieces 'ab'"),
        (scored({"ac": -1.0}), "characters has no piece: 'ac'"),
        (scored({"c": 0.0}, control=(4,)), "control or unused pieces 'c'"),
    ],
)
def test_what_a_merge_list_cannot_do_is_named(spec, loss, tmp_path):
    with pytest.raises(LossyError, match=loss):
        save(spec, tmp_path / "a.json")


def test_sentencepieces_unigram_is_lossy_but_agrees_on_plain_text(tmp_path):
    from huggingface_hub import hf_hub_download

    tok = toksmith.load(hf_hub_download("google-t5/t5-small", "spiece.model"))
    with pytest.raises(LossyError, match=r"by grapheme .* 64 bits.* '<unk>'"):
        tok.save(tmp_path / "a.json")
    saved = save(tok.spec, tmp_path / "a.json", lossy=True)
    assert_same_ids(tok, saved, ["", "  The  capital is Paris. ", "naïve ① 中文</s>x"])
    assert in_tokenizers(saved.path).decode(tok.encode("Two words")) == "Two words"
