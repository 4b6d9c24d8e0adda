import pytest
from families import FAMILIES, FOREIGN, HOME, JARGON, family, reference_ids, round_trip
from msgspec.structs import replace

import toksmith
from toksmith import spec

CORPUS = [*HOME[:2], "北京 🎉"]
OTHER = [*HOME[2:20], *JARGON[:5], *FOREIGN[:2]]


@pytest.mark.parametrize("name", FAMILIES)
def test_the_corpus_keeps_its_tokens_under_the_id_map(name):
    old = family(name)
    shrunk = toksmith.shrink(old, CORPUS)
    new = shrunk.tokenizer
    assert len(shrunk.kept) == new.vocab_size < old.vocab_size - 20
    assert [shrunk.id_map[i] for i in shrunk.kept] == list(range(new.vocab_size))
    assert new.token_bytes() == [old.token_bytes()[i] for i in shrunk.kept]
    assert new.special_tokens == {text: shrunk.id_map[i] for text, i in old.special_tokens.items()}
    for text in CORPUS:
        assert new.encode(text) == [shrunk.id_map[i] for i in old.encode(text)]


@pytest.mark.parametrize("options", [{}, {"min_frequency": 3}])
@pytest.mark.parametrize("name", FAMILIES)
def test_other_text_still_round_trips_and_the_saved_file_agrees(name, options, tmp_path):
    old = family(name)
    new = toksmith.shrink(old, CORPUS, **options).tokenizer
    assert [round_trip(new, text) for text in OTHER] == [round_trip(old, text) for text in OTHER]
    assert reference_ids(new, name, OTHER, tmp_path) == new.encode_batch(OTHER).tolist()


def test_only_what_merging_passes_through_stays():
    pieces = ("a", "b", "c", "ab", "bc", "abc", "cc")
    merges = (("a", "b"), ("b", "c"), ("a", "bc"), ("ab", "c"), ("c", "c"))
    old = toksmith.Tokenizer(spec.Spec(model=spec.MergeBPE(pieces, merges)))
    shrunk = toksmith.shrink(old, "abc")
    assert shrunk.id_map == {0: 0, 1: 1, 2: 2, 3: 3, 5: 4}
    assert shrunk.tokenizer.spec.model.merges == (("a", "b"), ("ab", "c"))


def test_the_template_and_the_roles_follow_their_tokens(gpt2):
    end = (spec.Slot("A"), spec.Slot(50256))
    config = spec.Config(spec.Roles(eos=50256))
    old = toksmith.Tokenizer(replace(gpt2.spec, template=spec.Template(end), config=config))
    new = toksmith.shrink(old, "The capital is").tokenizer
    assert new.encode("x")[-1] == new.spec.config.roles.eos == new.vocab_size - 1 < 300


@pytest.mark.parametrize("name", ["byte ranks", "llama json", "classic"])
def test_a_size_keeps_the_most_used_pieces_and_each_can_be_made(name):
    old = family(name)
    whole = toksmith.shrink(old, HOME).tokenizer
    new = toksmith.shrink(old, HOME, vocab_size=whole.vocab_size - 100).tokenizer
    assert new.vocab_size == whole.vocab_size - 100
    assert toksmith.shrink(new, HOME).tokenizer == new
    assert sum(new.count_batch(HOME)) < 1.3 * sum(whole.count_batch(HOME))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "no corpus"),
        ({"texts": [""]}, "corpus is empty"),
        ({"texts": "a", "vocab_size": 9}, "take 257 ids"),
    ],
)
def test_bad_arguments_are_named(arguments, message):
    with pytest.raises(toksmith.ArgumentError, match=message):
        toksmith.shrink(family("byte merges"), **arguments)
