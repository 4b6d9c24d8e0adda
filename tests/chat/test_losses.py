"""Whatever a template leaves out is an error."""

import re

import pytest
from chat_forms import Sample, completions
from chat_samples import chat, masked
from chat_templates import (
    AGENT,
    CUTS_REASONING,
    ONE_CALL,
    SILENT_CALLS,
    WITHOUT_TOOLS,
    keeps_last_reasoning,
    template,
)

import toksmith
from toksmith._engine.templates.template import Template
from toksmith.chat import encode, encode_dialogue, fit, foreign_markers, read_chat


def system(text):
    return {"role": "system", "content": text}


def calling(*arguments, content=""):
    calls = [{"function": {"name": "f", "arguments": given}} for given in arguments]
    return [*chat("ok"), {"role": "assistant", "content": content, "tool_calls": calls}]


def reasoned(*replies):
    messages = chat(*[text for reply in replies for text in ("Why?", reply)])
    return [
        m | {"reasoning": f"Hm, {m['content']}"} if i % 2 else m for i, m in enumerate(messages)
    ]


SCHEMA = {"properties": {"a": {"description": "f"}}}
TOOL = {"name": "f", "description": "f", "parameters": SCHEMA}
ARGUMENTS = "{{ c.function.name }}{% for k, v in c.function.arguments.items() %}BODY{% endfor %}"

# In each of these, the text that is left out occurs elsewhere in the prompt.
LOSSES = [
    (WITHOUT_TOOLS, calling({}), {}, "the call of 'f' in messages[1]: this template has no tools"),
    (template(tools=""), calling({}), {"tools": [TOOL]}, "the tool 'f'"),
    (template(tools="{{ tools[0] if tools }}"), chat("f"), {"tools": [TOOL] * 2}, "the tool 'f'"),
    (
        template(tools="{% for t in tools or [] %}{{ t.name + t.description }}{% endfor %}"),
        chat("a"),
        {"tools": [TOOL]},
        "a parameter of the tool 'f'",
    ),
    (AGENT, chat("Far"), {"documents": [{"text": "Far"}]}, "documents[0]"),
    (
        template(messages="messages if m.role != 'system' or m is sameas messages[0]"),
        [system("Hi"), *chat("Hi", "Hi"), system("Hi")],
        {},
        "messages[3], which has the role 'system'",
    ),
    (template(messages="messages[-3:]"), chat(*["ok"] * 4), {}, "messages[0]"),
    (template(body="{{ m.content if m.role == 'user' }}"), chat("a", "assistant"), {}, "the text"),
    (template(body="{{ m.content[:4] }}"), chat("okok", "okokok"), {}, "the text of messages[1]"),
    (template(body="{{ m.content.split('\n')[0] }}"), chat("ok\nok"), {}, "messages[0]"),
    (template(body="{{ m.content | length }}"), chat("1"), {}, "messages[0]"),
    (template(body="{% set x = '>' + m.content %}"), chat("user"), {}, "messages[0]"),
    (SILENT_CALLS, calling({"a": "ok"}, content="ok"), {}, "the text of messages[1]"),
    (template(calls="(m.tool_calls or [])[:2]"), calling({}, {}, {}), {}, "the call of 'f'"),
    (ONE_CALL, calling({}, {}), {}, "the call of 'f'"),
    (
        template(call=ARGUMENTS.replace("BODY", "{{ k ~ v if v }}")),
        calling({"a": True, "ok": False}),
        {},
        "an argument of 'f'",
    ),
    (
        template(call=ARGUMENTS.replace("BODY", "{{ k }}{{ v if v is string }}")),
        calling({"a": "1", "b": 1}),
        {},
        "an argument of 'f'",
    ),
    (
        template(body="{{ m.content if m.role in ['user', 'assistant'] }}"),
        [*calling({}), {"role": "tool", "content": "ok"}],
        {},
        "the result in messages[2]",
    ),
    (AGENT, [*chat("Hi"), {"role": "user", "parts": [{"text": "Hi"}]}], {}, "the field 'parts'"),
    (AGENT, [{"role": "user", "content": "Hi", "thinking": "Hi"}], {}, "the reasoning"),
]


@pytest.mark.parametrize(("source", "messages", "options", "lost"), LOSSES)
def test_what_is_left_out_is_named_and_lossy_gives_the_templates_text(
    agent, source, messages, options, lost
):
    with pytest.raises(toksmith.TemplateError, match="leaves out " + re.escape(lost)):
        encode(agent.tok, messages, source, **options)
    expected = agent.reference.apply_chat_template(
        messages, chat_template=source, tokenize=False, **options
    )
    assert encode(agent.tok, messages, source, lossy=True, **options).text == expected


def test_fit_loses_nothing_either(agent):
    options = {"template": WITHOUT_TOOLS, "add_generation_prompt": False}
    with pytest.raises(toksmith.TemplateError, match="has no tools"):
        fit(agent.tok, calling({}), 100, **options)
    assert fit(agent.tok, calling({}), 100, lossy=True, **options).dropped == []


@pytest.mark.parametrize(
    "record",
    [
        {"messages": calling("{}", content=None)},
        {"conversations": [{"from": "human", "value": "ok"}, {"from": "gpt", "value": ""}]},
    ],
)
def test_lossy_works_for_a_form_that_the_template_cant_read(agent, record):
    source = template(body="{{ '' + m.content }}", call="")
    expected = encode(agent.tok, chat("ok", ""), source).text
    assert encode(agent.tok, record, source, lossy=True).text == expected


@pytest.mark.parametrize(
    "body",
    [
        "{{ m.content.replace('/no_think', '') }}",
        "{% for line in m.content.split('\n') %}> {{ line }}{% endfor %}",
        "{% for c in m.content %}{{ c }}{% endfor %}",
        "{{ m.content[:3] }}|{{ m.content[3:] }}",
        "{{ m.content | replace('\"', '\\\\\"') | indent }}",
        "{{ m | tojson(ensure_ascii=true) }}",
        "{{ '%s: %s' % (m.role, m.content) }}",
    ],
)
def test_a_text_that_is_taken_apart_or_escaped_is_not_lost(agent, body):
    messages = chat('Say "é" /no_think\n日本語', "?!", "/no_think")
    source = template(body=body)
    expected = agent.reference.apply_chat_template(messages, chat_template=source, tokenize=False)
    assert encode(agent.tok, messages, source).text == expected


@pytest.mark.parametrize("source", [AGENT, CUTS_REASONING, ONE_CALL])
def test_a_chat_is_rendered_once(agent, monkeypatch, source):
    record = completions(Sample("ok", 3))
    record["messages"] += chat("ok", "ok", "ok", "<think>Hm</think>ok")
    encode(agent.tok, record, source)
    renderings, render = [], Template.render
    monkeypatch.setattr(Template, "render", lambda *given: renderings.append(1) or render(*given))
    encode(agent.tok, record, source)
    assert renderings == [1]


def test_system_messages_at_the_start_are_joined_for_a_template_that_reads_one(agent):
    source = template(messages="messages if m.role != 'system' or m is sameas messages[0]")
    messages = [system("One."), {"role": "developer", "content": "Two."}, *chat("Hi")]
    assert "system\nOne.\n\nTwo.<" in encode(agent.tok, messages, source).text


def test_a_system_message_that_goes_in_the_last_question_is_there_after_its_reply(agent):
    opening = "{{ messages[0].content + '\n\n' if has_system and loop.last and m.role == 'user' }}"
    source = "{% set has_system = messages[0].role == 'system' %}" + template(
        body=opening + "{{ m.content }}", messages="messages if m.role != 'system'"
    )
    messages = [system("Be brief."), *chat("Hi", "Yes", "Why?", "So.")]
    prompt = encode(agent.tok, messages[:-1], source, add_generation_prompt=True).text
    assert encode(agent.tok, messages, source).text == prompt + "So.<|im_end|>\n"


def test_text_beside_a_call_is_a_message_of_its_own_in_a_prompt(agent):
    messages = [*calling({}, content="See."), {"role": "tool", "content": "12"}]
    text = encode(agent.tok, messages, SILENT_CALLS, add_generation_prompt=True).text
    assert "See.<|im_end|>\n<|im_start|>assistant\n<tool_call>" in text


@pytest.mark.parametrize("source", [AGENT, CUTS_REASONING, keeps_last_reasoning()])
def test_earlier_reasoning_may_be_left_out_of_a_prompt(agent, source):
    messages = [*reasoned("One."), *chat("And?")]
    assert "Hm" not in encode(agent.tok, messages, source, add_generation_prompt=True).text


@pytest.mark.parametrize(
    "reply",
    [
        {"content": "<think>\nWest.\n</think>\n\nOban."},
        {"content": "West.\n</think>\n\nOban."},
        {"content": "Oban.", "reasoning_content": "West."},
    ],
)
def test_reasoning_that_the_template_would_cut_is_learned(model_for, reply):
    model = model_for(CUTS_REASONING)
    encoded = model.encode([*chat("Where?"), {"role": "assistant", **reply}])
    prompt = model.encode(chat("Where?"), add_generation_prompt=True)
    assert encoded.text == prompt.text + "West.\n</think>\n\nOban.<|im_end|>\n"
    assert masked(encoded, model.tok) == ["West.\n</think>\n\nOban.<|im_end|>"]
    assert model.controls(encoded)[-3:] == ["<think>", "</think>", "<|im_end|>"]


@pytest.mark.parametrize(
    ("source", "messages"),
    [
        (AGENT, reasoned("One.")),
        (AGENT, [*reasoned("One."), *chat("And?", "Two.")]),
        (keeps_last_reasoning(), [*reasoned("One."), *chat("", "Two.")[1:]]),
        (AGENT, chat("Why?", [{"type": "redacted_thinking", "data": "AAAA"}])),
    ],
)
def test_reasoning_that_cant_be_learned_is_an_error_unless_it_is_context(agent, source, messages):
    with pytest.raises(toksmith.TemplateError, match=r'reasoning of messages\[1\].*"weight": 0'):
        encode(agent.tok, messages, source)
    messages[1] |= {"weight": 0}
    assert "Hm" not in encode(agent.tok, messages, source).text


@pytest.mark.parametrize(
    "first", ["<think>\nHm\n</think>\n\nOne.", [{"type": "redacted_thinking", "data": "AAAA"}]]
)
def test_earlier_reasoning_may_be_left_out_before_a_reply_that_has_none(agent, first):
    text = encode(agent.tok, chat("Why?", first, "And?", "Two."), CUTS_REASONING).text
    assert "Two." in text
    assert "Hm" not in text


def test_an_empty_text_suits_a_template_that_reads_the_first_part(agent):
    source = template(body="{{ m.content[0].text }}")
    assert encode(agent.tok, chat("", "Yes?"), source).ids == agent.encode(chat("", "Yes?")).ids


def test_a_start_that_is_written_twice_does_not_pass_for_the_whole(agent):
    source = template(body="{% set start = m.content.split('.')[0] %}{{ start }}: {{ start }}")
    with pytest.raises(toksmith.TemplateError, match=r"leaves out messages\[0\]"):
        encode(agent.tok, chat("High tide is at noon. Or one."), source)


def test_a_description_that_a_schema_repeats_need_be_written_only_once(agent):
    source = template(tools="{{ tools[0].function.name }}: {{ tools[0].function.description }}")
    tool = {"name": "tide", "description": "When?", "parameters": {"description": "When?"}}
    assert encode(agent.tok, chat("Hi"), source, [tool]).text.startswith("tide: When?")
    with pytest.raises(toksmith.TemplateError, match="leaves out a description"):
        encode(agent.tok, chat("Hi"), source, [tool | {"parameters": {"description": "Where?"}}])


def test_the_description_of_a_tool_that_is_no_function_has_to_be_written(agent):
    source = template(tools="{{ tools[0].name }}")
    tool = {"type": "custom", "name": "sql"}
    assert encode(agent.tok, chat("Hi"), source, [tool]).text.startswith("sql")
    with pytest.raises(toksmith.TemplateError, match=r"leaves out tools\[0\]"):
        encode(agent.tok, chat("Hi"), source, [tool | {"description": "Runs a query."}])


@pytest.mark.parametrize("fields", [{}, {"reasoning": "West."}])
def test_reasoning_in_details_is_kept_once(agent, fields):
    details = [{"type": "reasoning.text", "text": "West."}]
    reply = {"role": "assistant", "content": "Oban.", "reasoning_details": details, **fields}
    text = encode(agent.tok, [*chat("Where?"), reply], keeps_last_reasoning()).text
    assert text.count("West.") == 1


@pytest.mark.parametrize("prompt", ["Translate.", "Translate.\nMadainn mhath"])
def test_the_input_beside_a_prompt_is_kept_once(agent, prompt):
    record = {"prompt": prompt, "input": "Madainn mhath", "output": "Good morning"}
    assert (
        agent.encode(record).ids
        == agent.encode(chat("Translate.\nMadainn mhath", "Good morning")).ids
    )


@pytest.mark.parametrize("first", ["One.", "Two."])
def test_rewritten_replies_are_listed_and_can_be_learned_one_by_one(model_for, first):
    tok, dialogue = model_for(keeps_last_reasoning()).tok, read_chat(reasoned(first, "Two."))
    assert encode_dialogue(tok, dialogue).rewritten == [1]
    chats = [encode_dialogue(tok, part) for part in dialogue.by_reply()]
    assert [encoded.rewritten for encoded in chats] == [[], []]
    expected = [[f"<think>\nHm, {text}\n</think>\n\n{text}<|im_end|>"] for text in (first, "Two.")]
    assert [masked(encoded, tok) for encoded in chats] == expected


@pytest.mark.parametrize(
    ("ending", "foreign"),
    [
        ("<|eot_id|>", ["<|role|>", "<|eot_id|>"]),
        ("<end_of_turn>{{ eos_token }}", ["<|role|>", "<end_of_turn>"]),
        ("{{ eos_token }}", []),
        ("<|im_end|>", []),
    ],
)
def test_a_template_suits_a_vocabulary_in_which_a_token_ends_a_reply(agent, ending, foreign):
    source = "{% for m in messages %}<|role|>{{ m.content }}" + ending + "{% endfor %}"
    assert foreign_markers(agent.tok, source) == foreign
