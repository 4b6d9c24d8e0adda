"""Every real template, with every form of a conversation."""

import pytest
from chat_forms import SAMPLES, Sample, completions, text_or_error
from chat_samples import chat, from_folder, made_for, masked
from conftest import SHARED

import toksmith
from toksmith.chat import foreign_markers

pytestmark = pytest.mark.shared

# How many of the 59 templates hold each sample. The others refuse it in every form.
HELD = {
    "plain": 57,
    "a system prompt": 56,
    "reasoning": 32,
    "a call": 48,
    "three calls": 48,
    "text beside a call": 36,
    "text beside calls, in a prompt": 46,
}


@pytest.fixture(scope="module")
def models(shared, tmp_path_factory):
    paths = [*SHARED.glob("templates/*.jinja"), *shared.glob("chat_templates/*.jinja")]
    folder = tmp_path_factory.mktemp("models")
    return {path.stem: made_for(path.read_text(), folder / path.stem) for path in paths}


def reply(content, **fields):
    return [*chat("Where?"), {"role": "assistant", "content": content, **fields}]


@pytest.mark.parametrize("name", SAMPLES)
def test_all_forms_give_one_text_with_every_word_or_all_are_refused(models, name):
    held = [model for model in models.values() if text_or_error(model.encode, SAMPLES[name])]
    assert (len(models), len(held)) == (59, HELD[name])


def test_a_plain_chat_has_the_ids_of_transformers(models):
    system = {"role": "system", "content": " Be brief. /no_think"}
    chats = [chat("Hi"), chat("ok", "ok", "ok", "ok"), [system, *chat('"é"\n', "\n1. <b> ", "?")]]
    compared = 0
    for model in models.values():
        for messages in chats:
            try:
                expected = model.expected(messages, add_generation_prompt=True)
            except Exception:
                continue  # transformers has no text to compare with
            encoded = model.encode(messages, add_generation_prompt=True)
            assert (encoded.text, encoded.ids) == expected
            compared += 1
    assert compared > 160


def test_prefills_and_masks_go_on_from_the_generation_prompt(models):
    # These two need a variable or a part of their own.
    others = ("fireworks-ai-llama-3-firefunction-v2", "google-translategemma-4b-it")
    for model in (model for name, model in models.items() if name not in others):
        prompt = model.encode(chat("Where?"), add_generation_prompt=True)
        assert model.encode(reply(""), continue_final_message=True).ids == prompt.ids
        for prefill in "It is ", "<think>\nWest.\n</think>\n\nIt is":
            text = model.encode(reply(prefill), continue_final_message=True).text
            assert text.endswith(prefill)
            assert text.rpartition("Where?")[2].count("<think>") <= 1
        encoded = model.encode(reply("Oban."))
        if encoded.ids[: len(prompt)] == prompt.ids:
            assert encoded.assistant_mask.index(1) == len(prompt)


@pytest.mark.parametrize(
    ("name", "start"),
    [
        ("GLM-4.7-Flash", "West.</think>"),
        ("MiniMax-M2", "West.\n</think>"),
        ("Cohere2MoE", "West.<|END_THINKING|>"),
        ("deepseek-ai-DeepSeek-R1-Distill-Llama-8B", "West.\n</think>"),
        ("thinkingmachines-Inkling-2-Small", "<|message_model|><|content_thinking|>West."),
    ],
)
def test_reasoning_is_learned_from_where_the_prompt_ends(models, name, start):
    [learned] = masked(models[name].encode(reply("Oban.", reasoning="West.")), models[name].tok)
    assert learned.startswith(start)


def test_gpt_oss_has_both_calls_each_with_its_result(models):
    text = models["openai-gpt-oss-120b"].encode(completions(Sample(calls=2))).text
    for name in "wtide", "wmoon":
        assert f'{name} to=assistant<|channel|>commentary<|message|>"{name}result"' in text


def test_a_template_that_needs_a_date_gets_its_functions(models):
    model = models["fireworks-ai-llama-3-firefunction-v2"]
    assert "wharbour" in model.encode(completions(Sample(calls=1)), datetime="1 May").text


def test_smollm2_has_no_tools_and_none_of_llamas_markers(shared, models):
    model = from_folder(shared / "vocab" / "smollm2")
    with pytest.raises(toksmith.TemplateError, match="this template has no tools"):
        model.encode(completions(Sample(calls=1)))
    llama = models["meta-llama-Llama-3.1-8B-Instruct"].template
    assert "<|eot_id|>" in foreign_markers(model.tok, llama)
    assert foreign_markers(model.tok) == []
