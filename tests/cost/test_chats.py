"""A chat has one price in all its forms, and what can't be counted is said."""

import json

import pytest
from anthropic.types import TextBlock, ToolUseBlock
from chat_samples import chat
from msgspec.structs import replace
from openai.types.chat import ChatCompletionMessage

import toksmith
from toksmith.cost import Model, quote

SCHEMA = {"type": "object", "properties": {"port": {"type": "string"}}}
TIDE = {"name": "tide", "description": "The tide.", "parameters": SCHEMA}
OBAN = {"port": "Oban"}
OURS = {"input_price": 1, "output_price": 2, "window": 8192}
PLAIN = [{"role": "system", "content": "Be brief."}, *chat("Tide?", "Where?", "Oban")]


@pytest.fixture(scope="module", params=["by its template", "by the cookbook"])
def model(request):
    tok = toksmith.load("smollm2" if request.param == "by its template" else "bytes")
    return Model("gpt-4x" if tok.name == "bytes" else "ours", **OURS, tokenizer=tok)


def blocks(kind, text):
    return [{"type": kind, "text": text}]


@pytest.mark.parametrize(
    "form",
    [
        {"model": "m", "messages": PLAIN, "temperature": 0, "tools": [], "n": None},
        [message | {"content": blocks("text", message["content"])} for message in PLAIN],
        [PLAIN[0] | {"role": "developer"}, PLAIN[1] | {"role": "User"}, *PLAIN[2:]],
        [*PLAIN[:2], ChatCompletionMessage(role="assistant", content="Where?"), PLAIN[3]],
        {
            "instructions": "Be brief.",
            "input": [*PLAIN[1:3], {"role": "user", "content": blocks("input_text", "Oban")}],
        },
        {
            "system": blocks("text", "Be brief."),
            "max_tokens": 9,
            "messages": chat("Tide?", [TextBlock(type="text", text="Where?")], "Oban"),
        },
        {
            "dataset": "tides",
            "conversations": [
                {"from": role, "value": message["content"]}
                for role, message in zip(["system", "human", "gpt", "human"], PLAIN, strict=True)
            ],
        },
    ],
)
def test_every_form_has_the_plain_chats_quote(model, form):
    assert quote(model, form) == quote(model, PLAIN)


def test_tools_and_calls_count_alike_in_every_form():
    model = Model("gpt-4o", tokenizer=toksmith.load("bytes"))
    call = {"name": "tide", "arguments": json.dumps(OBAN, indent=2)}
    ask = {"role": "user", "content": "Tide?"}
    forms = [
        {
            "tools": [{"type": "function", "function": TIDE}],
            "messages": [
                ask,
                {"role": "assistant", "tool_calls": [{"id": "call_1", "function": call}]},
                {"role": "tool", "tool_call_id": "call_1", "content": "High"},
            ],
        },
        {
            "functions": [TIDE],
            "messages": [
                ask,
                {"role": "assistant", "content": None, "function_call": call},
                {"role": "function", "name": "tide", "content": "High"},
            ],
        },
        {
            "tools": [{"type": "function", **TIDE}],
            "input": [
                ask,
                {"type": "function_call", "call_id": "c", **call},
                {"type": "function_call_output", "call_id": "c", "output": "High"},
            ],
        },
        {
            "tools": [{"name": "tide", "description": "The tide.", "input_schema": SCHEMA}],
            "messages": chat(
                "Tide?",
                [ToolUseBlock(type="tool_use", id="toolu_1", name="tide", input=OBAN)],
                [{"type": "tool_result", "tool_use_id": "toolu_1", "content": "High"}],
            ),
        },
    ]
    [found] = {quote(model, form) for form in forms}
    assert "counted roughly" in found.caveats[-1]
    assert found.input_tokens > quote(model, forms[0]["messages"]).input_tokens


@pytest.mark.parametrize("role", ["developer", "human"])
def test_no_message_is_dropped(role):
    source = (
        "{% for m in messages if m.role in ['system', 'user', 'assistant'] %}"
        "{{ m.role }}: {{ m.content }}\n{% endfor %}"
    )
    spec = toksmith.load("bytes").spec
    config = replace(spec.config, chat_templates=(("default", source),))
    model = Model("ours", **OURS, tokenizer=toksmith.Tokenizer(replace(spec, config=config)))
    found = quote(model, [{"role": role, "content": "word " * 50_000}, *chat("Hi")])
    assert (found.input_tokens > 250_000, found.fits) == (True, False)


def test_an_unknown_role_is_refused():
    model = Model("gpt-4o", tokenizer=toksmith.load("bytes"))
    with pytest.raises(toksmith.ArgumentError, match="unknown role 'narrator'"):
        quote(model, [{"role": "narrator", "content": "Hi"}])


@pytest.mark.parametrize(
    "part",
    [
        {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 400_000}},
        {"type": "input_audio", "input_audio": {"data": "A" * 9999, "format": "wav"}},
        {"type": "input_file", "filename": "a.pdf", "file_data": "A" * 9999},
        {"type": "image", "source": {"type": "base64", "data": "A" * 9999}},
    ],
)
def test_media_is_never_text_and_makes_an_estimate(model, part):
    found = quote(model, chat([*blocks("text", "Hi"), part]))
    assert found.input_tokens == quote(model, chat("Hi")).input_tokens
    assert found.caveats == (f"images, audio and files are not counted ({part['type']})",)


@pytest.mark.parametrize(
    "fields",
    [
        {"response_format": {"type": "json_object"}},
        {"tool_choice": "required"},
        {"previous_response_id": "resp_1"},
        {"web_search_options": {"search_context_size": "high"}},
        {"not_invented_yet": 1},
    ],
)
def test_a_field_that_is_not_known_to_be_free_makes_an_estimate(model, fields):
    [caveat] = quote(model, {"messages": PLAIN} | fields).caveats
    assert repr(*fields) in caveat


def test_a_hosted_model_is_billed_for_the_replys_schema():
    model = Model("gpt-4o", tokenizer=toksmith.load("bytes"))
    form = {"type": "json_schema", "json_schema": {"name": "tide", "schema": SCHEMA}}
    found = quote(model, {"messages": PLAIN, "response_format": form})
    assert found.input_tokens == quote(model, PLAIN).input_tokens + len(json.dumps(form))


def test_each_of_several_replies_is_billed_and_has_the_window_to_itself(model):
    one, four = (quote(model, {"messages": PLAIN, "n": n}, output_tokens=4000) for n in (1, 4))
    assert (four.output_tokens, four.output_cost) == (16_000, 4 * one.output_cost)
    assert (four.input_cost, four.fits, four.is_estimate) == (one.input_cost, True, False)


def test_a_requests_terms_choose_its_rates():
    model = Model("gpt-5", tokenizer=toksmith.load("bytes"))
    request = {"messages": PLAIN}
    standard = quote(model, request).total_cost
    assert quote(model, request | {"service_tier": "priority"}).total_cost > standard
    assert quote(model, {"custom_id": "a", "body": request}).total_cost < standard
    assert "no rate" in quote(model, request | {"service_tier": "scale"}).caveats[0]


@pytest.mark.shared
def test_real_templates_neither_drop_a_message_nor_count_an_image(shared):
    qwen, llama = (
        Model("ours", **OURS, tokenizer=toksmith.load(shared / "vocab" / name))
        for name in ("qwen", "llama3")
    )
    found = quote(qwen, [{"role": "developer", "content": "word " * 50_000}, *chat("Hi")])
    assert (found.input_tokens > 50_000, found.fits) == (True, False)
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64," + "A" * 400_000}}
    found = quote(llama, chat([image]))
    assert (found.input_tokens < 100, found.is_estimate) == (True, True)
