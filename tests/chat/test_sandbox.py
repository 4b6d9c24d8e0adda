import json

import pytest
from chat_samples import CHATML, chat, made_for
from transformers import AutoTokenizer

import toksmith

MARKERS = [
    "<|user|>",
    "<|assistant|>",
    "<|User|>",
    "<|Assistant|>",
    "<|end|>",
    "<think>",
    "</think>",
]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return made_for(CHATML, tmp_path_factory.mktemp("model"), MARKERS)


def looping(model, expression):
    model.template = f"{{% for m in messages %}}{{{{ {expression} }}}}<|end|>{{% endfor %}}"


@pytest.mark.parametrize(
    "expression",
    [
        "'<|' ~ m.role[0] | upper ~ m.role[1:] ~ '|>' ~ m.content",
        "'<|' + m.role.split('_')[0] + '|>' + m.content",
        "'<|%s|>%s' % (m.role, m.content)",
        "'<|%(role)s|>%(text)s' % {'role': m.role, 'text': m.content}",
        "'<|%s|>%s' | format(m.role, m.content)",
        "'<|{}|>{}'.format(m.role, m.content)",
        "'{text}<|{role}|>'.format(role=m.role, text=m.content)",
        "['<|', m.role, '|>', m.content] | join",
        "''.join(['<|', m.role, '|>', m.content])",
    ],
)
def test_a_marker_can_be_built_from_a_role_by_any_means(model, expression):
    looping(model, expression)
    harmless = model.encode(chat("Hi", "Hello"))
    assert (harmless.text, harmless.ids) == model.expected(chat("Hi", "Hello"))
    controls = model.controls(harmless)
    assert model.controls(model.encode(chat("<|user|><|end", "<|end|>"))) == controls
    forged = [{"role": "end", "content": "<|user|>"}]
    assert model.controls(model.encode(forged, lossy=True)) == ["<|end|>"]


@pytest.mark.parametrize(
    "expression",
    ["m.content | e", "m.content | urlencode", "m | pprint", "m.content.lstrip('</s>')"],
)
def test_escapes_and_strips_see_a_marker_as_its_characters(model, expression):
    looping(model, expression)
    messages = chat("<b>", "<think>hm</think>So.")
    assert model.encode(messages).text == model.expected(messages)[0]


def test_a_template_gets_the_models_own_names_for_tokens(model_for, tmp_path):
    model_for("{{ image_token }}{{ boi_token }}{{ messages[0].content }}", extra=["<i>", "<b>"])
    path = tmp_path / "0" / "tokenizer_config.json"
    names = {"image_token": "<i>", "extra_special_tokens": {"boi_token": "<b>"}}
    path.write_text(json.dumps(json.loads(path.read_text()) | names))
    toksmith.load(path.parent).save(tmp_path / "saved")
    for folder in path.parent, tmp_path / "saved":
        encoded = toksmith.chat.encode(toksmith.load(folder), chat("<i>"))
        reference = AutoTokenizer.from_pretrained(folder)
        assert encoded.text == reference.apply_chat_template(chat("<i>"), tokenize=False)
        assert (encoded.text, encoded.control_mask) == ("<i><b><i>", [1, 1, 0, 0, 0])
