"""Every form of a conversation is read, and reaches each template as that one wants it."""

import datetime
import json
import random

import pytest
from chat_forms import FORMS, FORMS_WITHOUT_IDS, SAMPLES, Sample, completions, text_or_error
from chat_samples import chat, hostile_fill, masked
from chat_templates import AGENT, HABITS, KNOWS_THREE_ROLES, ONE_CALL, template

import toksmith
from toksmith.chat import encode, fit, is_chat, read_chat


@pytest.fixture(scope="module")
def tok(agent):
    return agent.tok


def calling(*arguments, **fields):
    calls = [{"function": {"name": "tide", "arguments": given}} for given in arguments]
    return [*chat("When?"), {"role": "assistant", "tool_calls": calls, **fields}]


@pytest.mark.parametrize("habit", HABITS)
def test_every_form_gives_one_text_with_every_word(model_for, habit):
    model = model_for(HABITS[habit])
    refused = {name for name, sample in SAMPLES.items() if not text_or_error(model.encode, sample)}
    expected = set() if habit.startswith("reasoning") else {"reasoning"}
    if habit in ("no text beside calls", "null beside calls"):
        expected.add("text beside a call")
    assert refused == expected


@pytest.mark.parametrize(
    "given", ['{"port":"Öban"}', '{\n "port": "\\u00d6ban"\n}', json.dumps('{"port": "Öban"}')]
)
@pytest.mark.parametrize("habit", ["arguments as an object", "arguments as a string"])
def test_arguments_are_encoded_once(tok, habit, given):
    assert 'tide{"port": "Öban"}' in encode(tok, calling(given), HABITS[habit]).text


@pytest.mark.parametrize("given", ["", None, "{}", {}])
def test_no_arguments_are_an_empty_object(tok, given):
    assert "tide{}" in encode(tok, calling(given)).text


@pytest.mark.parametrize("given", ['{"port": "Ob', '{"port": "Oban", "port": "Wick"}'])
def test_arguments_that_are_no_object_stand_as_they_are_or_are_refused(tok, given):
    assert f"tide{given}" in encode(tok, calling(given), HABITS["arguments as a string"]).text
    with pytest.raises(toksmith.TemplateError, match=r"'tide' in messages\[1\] are not an object"):
        encode(tok, calling(given))


@pytest.mark.parametrize(
    ("role", "texts", "joined"),
    [
        ("user", ["One", "two"], "One\ntwo"),
        ("user", ["One ", "", "two"], "One two"),
        ("assistant", ["It is green", "."], "It is green."),
    ],
)
def test_parts_are_joined_for_a_template_that_wants_a_string(tok, role, texts, joined):
    parts = [{"type": "text", "text": text} for text in texts]
    for source in AGENT, template(body="{{ m.content | tojson }}"):
        given, expected = ([{"role": role, "content": content}] for content in (parts, joined))
        assert encode(tok, given, source).text == encode(tok, expected, source).text


@pytest.mark.parametrize(
    "blank", [{"tool_calls": []}, {"tool_calls": None, "function_call": None, "audio": None}]
)
def test_an_empty_list_or_a_null_is_no_field(tok, blank):
    source = template(body="{{ raise_exception('no') if 'tool_calls' in m }}{{ m.content }}")
    source = "{{ 'tools!' if tools is not none }}" + source
    question, reply = chat("Hi", "Yes")
    expected = encode(tok, [question, reply], source).ids
    assert encode(tok, [question, reply | blank], source, tools=[], documents=[]).ids == expected


def test_a_gap_in_a_pandas_row_is_no_field(tok):
    record = {"instruction": "Hi", "input": float("nan"), "output": "Yes", "system": float("nan")}
    assert encode(tok, record).ids == encode(tok, chat("Hi", "Yes")).ids


def test_a_template_that_writes_an_empty_reply_after_calls_gets_null(tok):
    source = template(call="{{ c.function | tojson }}{{ '<|im_end|>' if m.content is not none }}")
    source = source.replace("{{ m.content }}", "{{ m.content or '' }}")
    assert encode(tok, calling({}, content=""), source).text.count("<|im_end|>") == 2


@pytest.mark.parametrize(
    ("role", "usual"),
    [("developer", "system"), ("human", "user"), ("User", "user"), (" GPT", "assistant")],
)
@pytest.mark.parametrize("source", [AGENT, KNOWS_THREE_ROLES])
def test_a_role_has_other_names(tok, source, role, usual):
    given, expected = ([{"role": name, "content": "Hi"}] for name in (role, usual))
    assert encode(tok, given, source).ids == encode(tok, expected, source).ids


@pytest.mark.parametrize("role", ["developer", "ipython", "context", "Context"])
def test_a_role_that_the_template_knows_is_kept(tok, role):
    source = template(body=f"{{{{ '!' if m.role == '{role.lower()}' }}}}{{{{ m.content }}}}")
    assert f"{role.lower()}\n!Hi" in encode(tok, [{"role": role, "content": "Hi"}], source).text


@pytest.mark.parametrize("source", [AGENT, KNOWS_THREE_ROLES])
def test_an_unknown_role_is_refused(tok, source):
    with pytest.raises(toksmith.ArgumentError, match=r"messages\[1\] has the unknown role 'Usr'"):
        encode(tok, [*chat("Hi"), {"role": "Usr", "content": "Hi"}], source)


@pytest.mark.parametrize(
    "content",
    [
        [{"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}],
        [{"type": "text", "text": "See"}, {"type": "input_audio", "input_audio": {"data": "AAAA"}}],
        [{"type": "document", "source": {"type": "base64", "data": "AAAA"}}],
        [{"type": "tool_result", "content": [{"type": "image", "source": {"data": "AAAA"}}]}],
        [{"image": "AAAA", "text": "See"}],
        ["See", object()],
        b"AAAA",
    ],
)
def test_a_part_that_cant_be_counted_is_refused(tok, content):
    with pytest.raises(toksmith.TemplateError, match=r"messages\[0\] has a part .* can't count"):
        encode(tok, chat(content))


def test_an_argument_that_json_cant_hold_is_refused(tok):
    with pytest.raises(
        toksmith.TemplateError, match=r"messages\[1\] has a part of the type 'date'"
    ):
        encode(tok, calling({"day": datetime.date(2025, 5, 1)}))
    assert (
        encode(tok, calling({}, sent=datetime.date(2025, 5, 1))).ids == encode(tok, calling({})).ids
    )


def test_a_result_may_be_the_tools_own_data(tok):
    data = [{"type": "file", "name": "a.txt"}, {"type": "text", "size": None}]
    messages = [*calling({}), {"role": "tool", "content": data}]
    assert json.dumps(data) in encode(tok, messages).text
    assert json.dumps(data) in encode(tok, messages, template(body="{{ m.content | tojson }}")).text


def test_a_refusal_is_what_the_assistant_said(tok):
    expected = encode(tok, chat("Hi", "No.")).ids
    as_field = {"role": "assistant", "content": None, "refusal": "No."}
    assert encode(tok, [*chat("Hi"), as_field]).ids == expected
    assert encode(tok, chat("Hi", [{"type": "refusal", "refusal": "No."}])).ids == expected


def test_each_result_follows_its_own_call(tok):
    record = completions(Sample(calls=2))
    record["messages"][2:4] = record["messages"][3:1:-1]
    text = encode(tok, record, ONE_CALL).text
    said = ["wtidevalue", "wtide says wtideresult", "wmoonvalue", "wmoon says wmoonresult"]
    assert sorted(said, key=text.index) == said
    text = encode(tok, record).text
    assert text.index("wtideresult") < text.index("wmoonresult")


def test_a_late_result_is_not_given_to_another_call(tok):
    question, reply, first, second = completions(Sample(calls=2))["messages"][:4]
    tide, moon = (reply | {"tool_calls": [call]} for call in reply["tool_calls"])
    with pytest.raises(toksmith.TemplateError, match=r"messages\[5\] as the result of 'wmoon'"):
        encode(tok, [question, tide, question, moon, second, first], ONE_CALL)


def test_a_template_gets_ids_that_it_takes(tok):
    body = "{{ m.tool_call_id }}{{ m.content }}"
    source = HABITS["ids of nine characters"].replace("{{ m.content }}", body)
    record = json.loads(json.dumps(completions(Sample(calls=2))).replace("0000", "_a_long_id"))
    assert "call00001wmoonresult" in encode(tok, record, source).text


def test_a_requests_fields_may_be_keywords(tok):
    record = completions(Sample("wsystem", 1))
    expected = encode(tok, record).ids
    system, *messages = record["messages"]
    functions = [tool["function"] for tool in record["tools"]]
    encoded = encode(tok, messages, system=system["content"], functions=functions)
    assert (encoded.ids, len(encoded.message_tokens)) == (expected, len(messages))
    assert encode(tok, messages, tools=functions, instructions="wsystem").ids == expected
    assert encode(tok, chat("Hi"), "{{ system }}!" + AGENT, system="Own").text.startswith("Own!<")


def test_a_records_own_variables_are_used(tok):
    source = "{{ effort }} {{ style }}" + AGENT
    for variables in {"effort": "high", "style": None}, '{"effort": "high"}':
        record = {"messages": chat("Hi"), "chat_template_kwargs": variables}
        assert encode(tok, record, source, effort="low", style="dry").text.startswith("high dry")
    with pytest.raises(toksmith.ArgumentError, match="may not set 'eos_token'"):
        encode(tok, {"messages": chat("Hi"), "chat_template_kwargs": {"eos_token": "<|im_end|>"}})


@pytest.mark.parametrize(
    "record",
    [
        {"prompt": "Hi\nthere", "completion": "Yes"},
        {"prompt": chat("Hi\nthere"), "completion": "Yes"},
        {"Instruction": "Hi", "Input": "there", "Output": "Yes", "history": []},
        {"instruction": "Hi", "context": "there", "response": "Yes", "category": "qa"},
        {"model": "m", "input": "Hi\nthere", "output": chat("", "Yes")[1:]},
        {"prompt": "Hi\nthere", "messages": json.dumps(chat("Hi\nthere", "Yes"))},
    ],
)
def test_a_data_sets_record_is_a_chat(tok, record):
    assert is_chat(record)
    assert encode(tok, record).ids == encode(tok, chat("Hi\nthere", "Yes")).ids


@pytest.mark.parametrize(
    "record", [{"text": "Hi"}, {"completion": "Yes"}, {"prompt": chat("Hi"), "chosen": "Yes"}]
)
def test_another_record_is_refused(tok, record):
    assert not is_chat(record)
    with pytest.raises(toksmith.ArgumentError, match="is not a chat"):
        encode(tok, record)


def test_only_the_completion_of_a_prompt_is_learned(tok):
    encoded = encode(tok, {"prompt": chat("Hi", "Yes", "Why?"), "completion": "So."})
    assert masked(encoded, tok) == ["So.<|im_end|>"]


def test_the_official_clients_objects_are_read(tok):
    from anthropic import types as anthropic
    from openai.types import chat as completion
    from openai.types import responses

    def encoded(*reply):
        return encode(tok, [*chat("When?"), *reply], HABITS["reasoning as thinking"]).text

    function = {"name": "tide", "arguments": '{"port":"Oban"}'}
    call = {"id": "c", "type": "function", "function": function}
    expected = encoded(
        {"role": "assistant", "content": "See", "tool_calls": [call], "thinking": "Hm"}
    )
    message = completion.ChatCompletionMessage(
        role="assistant", content="See", tool_calls=[call], reasoning="Hm"
    )
    assert encoded(message) == expected

    summary = [{"type": "summary_text", "text": "Hm"}]
    text = {"type": "output_text", "text": "See", "annotations": []}
    items = [
        responses.ResponseReasoningItem(id="r", type="reasoning", summary=summary),
        responses.ResponseOutputMessage(
            id="m", type="message", role="assistant", status="completed", content=[text]
        ),
        responses.ResponseFunctionToolCall(type="function_call", call_id="c", **function),
    ]
    assert encoded(*items) == expected

    blocks = [
        anthropic.ThinkingBlock(type="thinking", thinking="Hm", signature="c2ln"),
        anthropic.TextBlock(type="text", text="See"),
        anthropic.ToolUseBlock(type="tool_use", id="c", name="tide", input={"port": "Oban"}),
    ]
    usage = {"input_tokens": 1, "output_tokens": 1}
    whole = anthropic.Message(
        id="m", type="message", role="assistant", model="m", content=blocks, usage=usage
    )
    assert encoded(whole) == encoded({"role": "assistant", "content": blocks}) == expected


def test_indexes_are_those_of_the_callers_own_items(tok):
    [responses] = [form for form in FORMS if form.__name__ == "responses"]
    items = responses(Sample(calls=2, is_prompt=True))["input"]
    encoded = encode(tok, items)
    assert [bool(count) for count in encoded.message_tokens] == [1, 1, 0, 1, 1, 1, 1]
    fitted = fit(tok, items, len(encoded) - 1)
    assert (fitted.messages, fitted.dropped) == (items[-1:], items[:-1])
    assert set(fitted.chat.message_indexes) == {0, None}


@pytest.mark.parametrize("form", [*FORMS, *FORMS_WITHOUT_IDS])
@pytest.mark.parametrize("habit", ["arguments as a string", "each argument by itself"])
def test_no_form_can_forge_a_marker(model_for, form, habit):
    model, rng = model_for(HABITS[habit]), random.Random(0)
    sample = next(s for s in (Sample("wsystem", 1, "wbeside"), Sample("wsystem")) if form(s))
    harmless, source = model.controls(model.encode(form(sample))), json.dumps(form(sample))
    for _ in range(20):
        fill, hostile = hostile_fill(rng, ["<|im_start|>", "<|im_end|>", "</s>"]), source
        for word in set(sample.words()) - {"wtide"}:
            hostile = hostile.replace(word, fill(word).replace("\ud800", "\ufffd"))
        assert model.controls(model.encode(json.loads(hostile))) == harmless


@pytest.mark.parametrize(
    ("item", "problem"),
    [
        ({"type": "web_search_call", "id": "w"}, "of the type 'web_search_call'"),
        ({"role": "assistant", "tool_calls": ["tide()"]}, "a tool call that is not an object"),
        ({"role": "assistant", "content": "Yes", "weight": 0.5}, "has the weight 0.5"),
    ],
)
def test_an_item_that_cant_be_read_is_named(item, problem):
    with pytest.raises(toksmith.ArgumentError, match=rf"messages\[1\] .*{problem}"):
        read_chat([*chat("Hi"), item])
