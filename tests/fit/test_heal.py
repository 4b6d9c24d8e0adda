import random

import pytest
from fitting import PARTS, tokenizer
from samples import random_text

import toksmith


@pytest.mark.parametrize(
    ("prompt", "prefix", "wanted"),
    [("The link is http:", ":", b"://"), ("The capital is ", " ", b" Paris")],
)
def test_the_last_token_gives_way_to_all_that_start_with_it(gpt2, prompt, prefix, wanted):
    healed = toksmith.heal(gpt2, prompt)
    assert (healed.ids, healed.prefix) == (gpt2.encode(prompt)[:-1], prefix)
    adds = gpt2.token_bytes()
    assert healed.allowed == [
        id for id, text in enumerate(adds) if text.startswith(prefix.encode())
    ]
    assert gpt2.token_to_id(wanted) in healed.allowed


def test_whatever_is_chosen_the_prompt_comes_back(gpt2):
    rng = random.Random(0)
    for _ in range(200):
        prompt = random_text(rng, PARTS, 5)
        ids, prefix, allowed = toksmith.heal(gpt2, prompt)
        assert gpt2.decode(ids) + prefix == prompt
        assert gpt2.decode([*ids, rng.choice(allowed)]).startswith(prompt)


@pytest.mark.parametrize("prompt", ["", "a \U00010400", "It is unconstitutional", "<|endoftext|>"])
def test_with_nothing_to_heal_every_id_is_allowed(gpt2, prompt):
    ids = gpt2.encode(prompt, parse_special=True)
    assert toksmith.heal(gpt2, prompt, parse_special=True) == (ids, "", [*range(gpt2.vocab_size)])


def test_text_never_leads_to_a_special_token(gpt2):
    healed = toksmith.heal(gpt2, "<")
    assert healed.prefix == "<"
    assert gpt2.special_tokens["<|endoftext|>"] not in healed.allowed


def test_the_prompt_is_opened_but_not_closed():
    bert = tokenizer("bert-base-uncased")
    assert toksmith.heal(bert, "the cat").ids == bert.encode("the")[:-1]
    assert toksmith.heal(bert, "the cat", add_special=False).ids == bert.encode("the")[1:-1]


def test_the_space_that_a_tokenizer_puts_first_is_not_in_the_prefix():
    t5 = tokenizer("t5-small")
    healed = toksmith.heal(t5, "The")
    assert (healed.ids, healed.prefix) == ([], "The")
    assert t5.token_to_id("▁There") in healed.allowed


def test_a_trailing_space_that_the_tokenizer_drops_is_still_asked_for():
    t5 = tokenizer("t5-small")
    healed = toksmith.heal(t5, "It is ")
    assert (t5.decode(healed.ids), healed.prefix) == ("It is", " ")
    assert all(t5.id_to_token(id).startswith("▁") for id in healed.allowed)
