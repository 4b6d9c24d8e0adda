import pytest
from exports import assert_same_ids, in_sentencepiece, save
from msgspec.structs import replace

import toksmith
from toksmith import LossyError, Tokenizer, UnsupportedError
from toksmith.spec import (
    AddedToken,
    Config,
    Lowercase,
    MergeBPE,
    Metaspace,
    Pattern,
    Prepend,
    Replace,
    Roles,
    Spec,
)

MERGES = (("b", "a"), ("▁", "a"), ("a", "b"), ("▁", "▁"), ("▁a", "b"))
MODEL = MergeBPE(
    ("<unk>", "<s>", *"ab▁", *sorted(map("".join, MERGES))), MERGES, unknown=0, fuse_unknown=True
)
LIKE_LLAMA = Spec(
    added_tokens=(AddedToken("<s>", 1, special=True), AddedToken("<pad>", 12, special=True)),
    normalizers=(Prepend("▁"), Replace(Pattern(" ", "literal"), "▁")),
    model=MODEL,
    config=Config(Roles(bos=1, pad=12)),
)
TEXTS = ["", " ", "ab aba   bab", " a", "xyz a中文", "<s>a<pad><unk>", "▁a"]


def test_a_merge_list_becomes_scores(tmp_path):
    saved = save(LIKE_LLAMA, tmp_path / "a.model")
    assert_same_ids(Tokenizer(LIKE_LLAMA), saved, TEXTS)
    theirs = in_sentencepiece(saved.path)
    assert (theirs.bos_id(), theirs.eos_id(), theirs.pad_id(), len(theirs)) == (1, -1, 12, 13)


def test_an_added_token_becomes_user_defined_where_that_is_the_same(tmp_path):
    spec = Spec(
        model=MODEL, added_tokens=(AddedToken("bab", 10),), normalizers=LIKE_LLAMA.normalizers[1:]
    )
    assert_same_ids(Tokenizer(spec), save(spec, tmp_path / "a.model"), TEXTS)


@pytest.mark.parametrize(
    ("change", "loss"),
    [
        ({"normalizers": (Lowercase(),)}, "no step like Lowercase"),
        ({"normalizers": (), "splitters": (Metaspace(split=False),)}, "gets a second ▁"),
        ({"model": replace(MODEL, merges=MERGES[1:])}, "differently from the merge list: 'ba'"),
        ({"model": replace(MODEL, fuse_unknown=False)}, "unknown characters gets one id"),
        ({"added_tokens": (AddedToken("<s>", 1), AddedToken("x", 12))}, "user-defined pieces"),
    ],
)
def test_what_would_change_is_named(change, loss, tmp_path):
    with pytest.raises(LossyError, match=loss):
        save(replace(LIKE_LLAMA, **change), tmp_path / "a.model")


def test_tokenizers_unigram_is_lossy_but_agrees_on_plain_text(tmp_path):
    tok = toksmith.load("t5-small")
    saved = save(tok.spec, tmp_path / "a.model", lossy=True)
    assert "32 bits" in str(saved.report.losses)
    assert_same_ids(tok, saved, ["The  capital is Paris. ", "naïve ① 中文"])


@pytest.mark.parametrize(("name", "why"), [("gpt2", "bytes"), ("bert-base-uncased", "WordPiece")])
def test_another_kind_of_model_is_refused_even_if_lossy(name, why, tmp_path):
    with pytest.raises(UnsupportedError, match=f"{why}, so not even lossy=True"):
        toksmith.load(name).save(tmp_path / "a.model", lossy=True)
