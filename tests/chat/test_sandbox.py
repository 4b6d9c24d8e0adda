import pytest
from chat_samples import CHATML, chat, made_for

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
    assert set(model.controls(model.encode(forged))) == {"<|end|>"}
    assert len(model.controls(model.encode(forged))) == 1


@pytest.mark.parametrize(
    "expression",
    ["m.content | e", "m.content | urlencode", "m | pprint", "m.content.lstrip('</s>')"],
)
def test_escapes_and_strips_see_a_marker_as_its_characters(model, expression):
    looping(model, expression)
    messages = chat("<b>", "<think>hm</think>So.")
    assert model.encode(messages).text == model.expected(messages)[0]
