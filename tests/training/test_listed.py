import pytest
import tokenizers
from families import FAMILIES, JARGON, family, reference_ids, round_trip

import toksmith

TEXTS = ["myocarditis", "a myocarditis. b", "a myocarditises xmyocarditis b", "1myocarditis"]


@pytest.mark.parametrize("name", FAMILIES)
def test_a_listed_word_is_one_new_token_and_text_around_it_survives(name, tmp_path):
    old = family(name)
    extension = toksmith.extend(old, new_tokens=["myocarditis", "myocarditis"])
    new, last = extension.tokenizer, extension.tokenizer.vocab_size - 1
    assert new.encode("myocarditis", add_special=False) == [last]
    assert last in new.encode("a myocarditis b")
    assert extension.parents[last] == old.encode("myocarditis", add_special=False)
    assert last == old.vocab_size or name == "classic"
    assert [round_trip(new, text) for text in TEXTS[:3]] == [round_trip(old, t) for t in TEXTS[:3]]
    assert reference_ids(new, name, TEXTS, tmp_path) == new.encode_batch(TEXTS).tolist()
    assert toksmith.extend(new, new_tokens=["myocarditis"]).parents == {}


@pytest.mark.parametrize("name", [name for name in FAMILIES if name != "classic"])
def test_a_token_in_a_script_without_spaces_matches_anywhere(name, tmp_path):
    new, texts = toksmith.extend(family(name), new_tokens=["北京烤鸭"]).tokenizer, ["a北京烤鸭b"]
    assert new.vocab_size - 1 in new.encode(texts[0])
    assert reference_ids(new, name, texts, tmp_path) == new.encode_batch(texts).tolist()


@pytest.mark.parametrize("name", FAMILIES)
def test_special_tokens_are_control_tokens_and_survive_a_further_extension(name, tmp_path):
    first = toksmith.extend(family(name), new_tokens=["mañana"], special_tokens=["<|tool|>"])
    new = toksmith.extend(first.tokenizer, JARGON, new_tokens=20).tokenizer
    tool, texts = first.tokenizer.vocab_size - 1, [JARGON[0], "a mañana", "1mañana"]
    assert new.special_tokens["<|tool|>"] == tool
    assert tool in new.encode("a <|tool|>", parse_special=True)
    assert tool not in new.encode("a <|tool|>")
    assert reference_ids(new, name, texts, tmp_path) == new.encode_batch(texts).tolist()


def test_a_word_does_not_match_inside_others_and_decodes_as_itself(gpt2):
    new = toksmith.extend(gpt2, new_tokens=["mañana", "hello", "Ġthe"]).tokenizer
    assert (new.vocab_size, new.decode([50257])) == (50258, "mañana")
    assert new.encode("mañanas xmañana") == gpt2.encode("mañanas xmañana")


def test_a_token_that_is_spelled_like_a_byte_becomes_a_merge(tmp_path):
    new = toksmith.extend(family("byte merges"), new_tokens=["é"]).tokenizer
    assert reference_ids(new, "json", ["é"], tmp_path) == [new.encode("é")] == [[600]]


def test_wordpiece_takes_a_continuation():
    new = toksmith.extend(family("wordpiece"), new_tokens=["##itis"]).tokenizer
    assert new.tokenize("zzzitis", add_special=False).pieces[-1] == "##itis"


def test_a_phrase_that_the_pipeline_cuts_gives_a_token_for_each_word():
    with pytest.warns(UserWarning, match="cuts 'hong kong' into 2 words"):
        new = toksmith.extend(family("unigram like t5"), new_tokens=["hong kong"]).tokenizer
    assert new.tokenize("hong kong").pieces == ["▁hong", "▁kong"]


@pytest.mark.parametrize("name", ["wordpiece", "unigram like t5"])
def test_whitespace_that_the_pipeline_drops_can_be_given_tokens(name, tmp_path):
    new, size = toksmith.extend(family(name), new_tokens=["\n", "\t"]).tokenizer, 300
    assert new.encode("\n\t", add_special=False) == [size, size + 1]
    assert reference_ids(new, name, ["a\nb"], tmp_path) == [new.encode("a\nb")]


@pytest.mark.parametrize("preset", [None, "sentencepiece", "gpt2"])
def test_a_vocabulary_of_characters_takes_a_list_and_still_saves(preset, tmp_path):
    old, text = toksmith.train(TEXTS, algorithm="char", preset=preset), "a myocarditis b北京"
    new = toksmith.extend(old, new_tokens=["myocarditis", "北京"]).tokenizer
    theirs = tokenizers.Tokenizer.from_file(str(new.save(tmp_path / "tokenizer.json")))
    assert new.encode(text) == theirs.encode(text).ids
    assert new.decode(new.encode(text)) == text
    assert new.count(text) <= 6
