"""The table's own `calc_price` is the oracle, so no test depends on today's prices."""

import sys

import pytest
from chat_samples import chat, tool_chat
from genai_prices import Usage, calc_price

import toksmith
from toksmith.cost import Model, quote


@pytest.fixture(scope="module")
def by_bytes():
    """A model that is easy to count for: a token for each byte."""
    return lambda name, **options: Model(name, tokenizer=toksmith.load("bytes"), **options)


@pytest.mark.parametrize("name", ["gpt-4o", "gpt-4", "claude-sonnet-4-5", "gemini-2.5-pro"])
@pytest.mark.parametrize("tokens", [1000, 300_000])
def test_costs_are_those_of_the_table_with_its_tiers(name, tokens):
    found = quote(name, tokens, cached_tokens=600, output_tokens=50)
    bill = calc_price(Usage(input_tokens=tokens, cache_read_tokens=600, output_tokens=50), name)
    uncached = calc_price(Usage(input_tokens=tokens), name).input_price * (tokens - 600) / tokens
    assert found.total_cost == pytest.approx(float(bill.total_price))
    assert found.output_cost == pytest.approx(float(bill.output_price))
    assert found.input_cost == pytest.approx(float(uncached))
    assert found.window == bill.model.context_window


@pytest.mark.parametrize(
    "name", ["openai/gpt-4o", "openai:gpt-4o", "azure/gpt-4o", "GPT-4o-2024-11-20"]
)
def test_a_prefixed_or_dated_name_is_its_models(name):
    found = quote(name, 1000)
    assert (found.total_cost, found.is_estimate) == (quote("gpt-4o", 1000).total_cost, False)


@pytest.mark.parametrize(
    "name", ["ft:gpt-4.1-mini:acme::9x", "ft:gpt-4-0613:acme::9x", "gpt-4.1-nano-2025-04-14.ft-0ab"]
)
def test_a_fine_tuned_model_never_has_its_bases_price(name):
    with pytest.raises(toksmith.ArgumentError, match=r"fine-tuned .* --input-price"):
        Model(name)
    assert not quote(Model(name, input_price=1), 1000).is_estimate


def test_a_fine_tuned_model_has_its_own_listed_price():
    tuned = quote("ft:gpt-4o-mini-2024-07-18:acme:claude:9x", 1000)
    assert tuned.total_cost > quote("gpt-4o-mini", 1000).total_cost
    assert not tuned.is_estimate


def test_a_given_price_replaces_only_its_own_kind():
    listed = quote("gpt-4o", 1000, output_tokens=10)
    given = quote(Model("gpt-4o", output_price=100), 1000, output_tokens=10)
    assert (given.input_cost, given.output_cost) == (listed.input_cost, 0.001)


def test_given_prices_need_no_table(monkeypatch):
    monkeypatch.setitem(sys.modules, "genai_prices.data_snapshot", None)
    with pytest.raises(toksmith.MissingExtraError, match=r"toksmith\[cost\]"):
        Model("gpt-4o")
    found = quote(Model("ours", input_price=2, output_price=4), 10**6, cached_tokens=10**7)
    assert (found.cached_tokens, found.total_cost, found.fits) == (10**6, 2, None)


def test_the_output_must_fit_the_window_too():
    model = Model("gpt-4o", window=100)
    assert [quote(model, 90, output_tokens=n).fits for n in (10, 11)] == [True, False]


def test_openais_overhead_is_counted(by_bytes):
    messages = [{"role": "system", "content": "Hi", "name": "kim"}, *chat("Yes")]
    texts = len("systemHikimuserYes")
    assert quote(by_bytes("gpt-4o"), messages).input_tokens == texts + 2 * 3 + 1 + 3
    assert quote(by_bytes("gpt-3.5-turbo-0301"), messages).input_tokens == texts + 2 * 4 - 1 + 3


def test_tools_are_counted_as_an_estimate(by_bytes):
    unit = {"type": "string", "description": "Unit.", "enum": ["C", "F"]}
    function = {"name": "f", "description": "Sky.", "parameters": {"properties": {"u": unit}}}
    plain = quote(by_bytes("gpt-4o"), chat("Hi"))
    found = quote(by_bytes("gpt-4o"), chat("Hi"), tools=[{"function": function}])
    extra = 12 + 7 + len("f:Sky") + 3 + 3 + len("u:string:Unit") - 3 + 2 * (3 + 1)
    assert found.input_tokens == plain.input_tokens + extra
    assert "counted roughly" in found.caveats[-1]


def test_a_stand_in_is_named(by_bytes):
    assert quote("claude-sonnet-4-5", 10).stand_in == "o200k_base"
    assert not quote("gpt-4o", 10).is_estimate
    for name in "claude-sonnet-4-5", "gpt-4o":
        found = quote(by_bytes(name), "Hi")
        assert (found.is_estimate, found.stand_in, found.input_tokens) == (True, "bytes", 2)


def test_an_open_model_is_counted_exactly_by_its_template():
    tok = toksmith.load("smollm2")
    found = quote(Model("ours", input_price=1, tokenizer=tok), chat("Hi"))
    assert found.input_tokens == len(toksmith.chat.encode(tok, chat("Hi"), None, None, True))
    assert not found.is_estimate


@pytest.mark.shared
@pytest.mark.parametrize(("name", "file"), [("gpt-4o", "o200k"), ("gpt-4", "cl100k")])
def test_openais_own_file_is_no_stand_in(shared, name, file):
    for path in f"{file}_base.tiktoken", "tokenizer.json":
        model = Model(name, tokenizer=toksmith.load(shared / "vocab" / file / path))
        found = quote(model, chat("Hello world"))
        assert (found.input_tokens, found.is_estimate) == (9, False)
        assert Model("deepseek-chat", tokenizer=model.tokenizer).stand_in == model.tokenizer.name


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: Model("claude-sonet-4-5"), "Did you mean claude-sonnet-4-5"),
        (lambda: Model("llama-3.1-8b-instant"), "--provider: .*groq"),
        (lambda: Model("gpt-4o", input_price=float("nan")), "input_price must be dollars"),
        (lambda: quote(Model("ours", input_price=1), 1, output_tokens=1), "--output-price"),
        (lambda: quote("gpt-4o", -1), "can't have -1"),
        (lambda: quote("gpt-4o", None), "must be a list"),
        (lambda: quote("gpt-4o", 1, tools=tool_chat()[1]), "tools go with"),
    ],
)
def test_bad_input_is_refused_with_its_cause(call, message):
    with pytest.raises(toksmith.ToksmithError, match=message):
        call()
