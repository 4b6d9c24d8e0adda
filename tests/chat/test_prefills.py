import pytest
from chat_samples import chat, masked
from chat_templates import AGENT, CUTS_REASONING, OPENS_THINKING, keeps_last_reasoning, template

import toksmith

TRIMS = template(body="{{ m.content | trim }}")
SOURCES = [
    AGENT,
    TRIMS,
    CUTS_REASONING,
    keeps_last_reasoning(),
    keeps_last_reasoning(prompt=OPENS_THINKING),
]
PREFILLS = [
    "It is ",
    " It is\n\n",
    " ",
    "<think>",
    "<think>\nWest, so ",
    "<think>\nWest.\n</think>\n\nIt is",
    "West.\n</think>\n\n",
    "CONTINUE_FINAL_MESSAGE_TAG <|im_end|>",
]


def continued(model, field=True, **reply):
    messages = [*chat("Where?"), {"role": "assistant", **reply}]
    return model.encode(messages, continue_final_message=field)


@pytest.mark.parametrize("source", SOURCES)
def test_a_prompt_ends_with_exactly_the_prefill(model_for, source):
    model = model_for(source)
    for prefill in PREFILLS:
        encoded = continued(model, content=prefill)
        assert encoded.text.endswith(prefill)
        assert encoded.text.count("<think>") <= 1
        assert encoded.text.count("</think>") <= 1
        assert model.tok.decode(encoded.ids) == encoded.text
        assert model.controls(encoded).count("<|im_end|>") == 1


@pytest.mark.parametrize("source", SOURCES)
def test_an_empty_prefill_is_the_generation_prompt(model_for, source):
    model = model_for(source)
    prompt = model.encode(chat("Where?"), add_generation_prompt=True)
    assert continued(model, content="").ids == prompt.ids


@pytest.mark.parametrize("source", SOURCES[2:])
def test_reasoning_in_a_field_is_part_of_the_prefill(model_for, source):
    model = model_for(source)
    encoded = continued(model, content="It is ", reasoning="West.")
    assert encoded.text.endswith("assistant\n<think>\nWest.\n</think>\n\nIt is ")
    assert masked(encoded, model.tok)[0].endswith("West.\n</think>\n\nIt is ")
    encoded = continued(model, "reasoning_content", reasoning_content="West, so ")
    assert encoded.text.endswith("assistant\n<think>\nWest, so ")


def test_a_users_message_is_continued_as_text(model_for):
    model = model_for(CUTS_REASONING)
    encoded = model.encode(chat("Say </think> "), continue_final_message=True)
    assert (encoded.text[-13:], model.controls(encoded)) == ("Say </think> ", ["<|im_start|>"])


@pytest.mark.parametrize(
    ("field", "reply", "problem"),
    [
        (True, {"content": "It is", "reasoning": "West."}, "leaves out the reasoning"),
        (True, {"content": "<think>", "reasoning": "West."}, "only once"),
        (True, {"content": "See", "tool_calls": [{"name": "tide"}]}, "its call of 'tide'"),
        ("thinking", {"content": "It is", "thinking": "West."}, "goes on after its 'thinking'"),
    ],
)
def test_a_prefill_that_would_lose_something_is_refused(agent, field, reply, problem):
    with pytest.raises(toksmith.ToksmithError, match=problem):
        continued(agent, field, **reply)


def test_what_the_template_writes_after_the_prefill_is_not_cut_off(model_for):
    model = model_for(template(tools="") + "{{ tools | tojson }}")
    with pytest.raises(toksmith.TemplateError, match="leaves out the tool 'tide'"):
        model.encode(chat("Hi", "It"), tools=[{"name": "tide"}], continue_final_message=True)


def test_a_prefill_that_only_names_the_tag_keeps_the_templates_empty_block(model_for):
    text = continued(model_for(keeps_last_reasoning()), content="Use the <think> tag").text
    assert text.endswith("<think>\n\n</think>\n\nUse the <think> tag")
