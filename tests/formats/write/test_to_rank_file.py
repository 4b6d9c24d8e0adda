import hashlib
import random

import pytest
import samples
from exports import assert_same_ids, save
from msgspec.structs import replace

import toksmith
from toksmith import LossyError, Tokenizer, UnsupportedError
from toksmith.formats._published import OPENAI_FILES
from toksmith.spec import NFC, AddedToken, ByteLevel, Digits, Pattern, Slot, Spec, Split, Template

RNG = random.Random(0)
TEXTS = ["", "a<|endoftext|> 1234567  \n  \n"] + [samples.random_text(RNG) for _ in range(60)]
MODEL = samples.every_pair(samples.CHARACTERS)
WORDS = Split(Pattern(samples.GPT2, "oniguruma"))
SPEC = Spec(model=MODEL, splitters=(WORDS, ByteLevel()))


def test_gpt2_becomes_openais_own_file(gpt2, tmp_path):
    saved = save(gpt2.spec, tmp_path / "a.tiktoken")
    assert hashlib.sha256(saved.path.read_bytes()).hexdigest() == OPENAI_FILES["r50k_base"].sha256
    assert saved.report.arguments == {
        "pattern": samples.GPT2,
        "special_tokens": {"<|endoftext|>": 50256},
    }
    assert_same_ids(gpt2, saved, TEXTS)


@pytest.mark.parametrize(
    "pattern",
    [
        samples.CL100K,
        samples.DEEPSEEK,
        r"(?<a>.)\k<a>{2}|[\s\S]",
        r"\w+",
        r"^a|s$|[[:alpha:]]",
        r"\p{L}?+\p{L}|\P{L}",
    ],
)
def test_an_oniguruma_pattern_gives_tiktoken_the_same_words(pattern, tmp_path):
    spec = replace(SPEC, splitters=(Split(Pattern(pattern, "oniguruma")), ByteLevel()))
    assert_same_ids(Tokenizer(spec), save(spec, tmp_path / "a.tiktoken"), TEXTS)


def test_a_tokenizer_with_no_pattern_gets_one_that_takes_all(tmp_path):
    tok = toksmith.load("bytes")
    assert_same_ids(tok, save(tok.spec, tmp_path / "a.tiktoken"), TEXTS)


def test_the_ids_around_a_text_are_left_to_the_caller(tmp_path):
    spec = replace(SPEC, template=Template((Slot(7), Slot("A"))))
    assert "[7, *ids]" in save(spec, tmp_path / "a.tiktoken").report.notes[0]


@pytest.mark.parametrize(
    ("change", "loss"),
    [
        ({"model": replace(MODEL, merges=MODEL.merges[::-1])}, "merges in order of id"),
        ({"model": replace(MODEL, pieces=(*MODEL.pieces, "xyz"))}, "no merge makes these: 'xyz'"),
        ({"splitters": (Split(Pattern(r"(.)\1", "oniguruma")), ByteLevel())}, "can't do what"),
        ({"normalizers": (NFC(),)}, "NFC"),
        ({"splitters": (Digits(True), WORDS, ByteLevel())}, "one pattern"),
        ({"added_tokens": (AddedToken("<a>", 9000),)}, "become special.*'<a>'"),
        ({"added_tokens": (AddedToken("<a>", 9000, True, lstrip=True),)}, "whitespace.*'<a>'"),
    ],
)
def test_what_would_change_is_named(change, loss, tmp_path):
    with pytest.raises(LossyError, match=loss):
        save(replace(SPEC, **change), tmp_path / "a.tiktoken")


def test_another_kind_of_model_is_refused_even_if_lossy(tmp_path):
    with pytest.raises(UnsupportedError, match="only byte-level BPE"):
        toksmith.load("bert-base-uncased").save(tmp_path / "a.tiktoken", lossy=True)
