"""What a build learns of a chat, and what it refuses to."""

import json
from pathlib import Path

import pytest
from corpus_samples import json_lines, small_tokenizer

import toksmith
from toksmith import ArgumentError, ArgumentTypeError, DocumentError, TemplateError, corpus

TOK = small_tokenizer()
PROMPT = "{% if add_generation_prompt %}assistant: {% endif %}"
PLAIN = "{% for m in messages %}{{ m.role }}: {{ m.content }}<end>{% endfor %}" + PROMPT
FORGETFUL = (
    "{% for m in messages %}{{ m.role }}: {% if loop.last and m.reasoning_content %}"
    "({{ m.reasoning_content }}){% endif %}{{ m.content }}<end>{% endfor %}" + PROMPT
)


@pytest.fixture(autouse=True)
def _in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def user(text):
    return {"role": "user", "content": text}


def reply(text, **fields):
    return {"role": "assistant", "content": text, **fields}


def reasoned(number=""):
    return [
        user(f"Tide{number}?"),
        reply("Six.", reasoning_content="Tables."),
        user("Moon?"),
        reply("Full.", reasoning_content="Look."),
    ]


def build(records, template=PLAIN, tok=TOK, output="ids", **options):
    if not (path := Path("chats.jsonl")).exists() or path.read_bytes() != json_lines(records):
        path.write_bytes(json_lines(records))
    return corpus.build(tok, path, output, chat=True, template=template, **options)


def learned(folder="ids"):
    return [corpus.show(folder, i).learned for i in range(len(corpus.open(folder)))]


def test_a_reply_of_weight_0_or_in_a_prompt_is_context():
    turns = [user("a"), reply("b"), user("c")]
    weighted = [user("a"), reply("b", weight=0), user("c"), reply("d", weight=1)]
    build([{"messages": weighted}, {"prompt": turns, "completion": [reply("d")]}])
    assert learned() == [["d<end>"]] * 2
    assert corpus.show("ids", 0).ids == toksmith.chat.encode(TOK, weighted, PLAIN).ids


def test_a_records_variables_win_over_the_builds():
    chat, template = [user("a"), reply("b")], "{{ effort }} {{ voice }} " + PLAIN
    records = [{"messages": chat}, {"messages": chat, "chat_template_kwargs": {"effort": "high"}}]
    manifest = build(records, template, variables={"effort": "low", "voice": "dry"})
    assert [corpus.show("ids", i).text[:8] for i in range(2)] == ["low dry ", "high dry"]
    assert build(records, template, variables={"voice": "dry", "effort": "low"}) == manifest
    with pytest.raises(ArgumentError, match="--set was"):
        build(records, template, variables={"effort": "low"})


@pytest.mark.parametrize("variables", [["a"], {"a": object()}, {1: 2, "a": 3}, {"messages": []}])
def test_variables_that_cannot_be_stored_or_set_are_refused(variables):
    with pytest.raises((ArgumentError, ArgumentTypeError), match="variable"):
        build([reasoned()], variables=variables)


@pytest.mark.parametrize(
    "record",
    [
        {"messages": [user("a"), reply("b")], "tools": [{"name": "tide"}]},
        [user("a"), reply("b", tool_calls=[{"name": "tide", "arguments": {"port": "Oban"}}])],
        [user("a"), reply("b", reasoning_content="Tables.")],
    ],
)
def test_what_the_template_cannot_hold_is_an_error_unless_lossy(record):
    template = "{% if false %}{{ messages[0].reasoning_content }}{% endif %}" + PLAIN
    template = template.replace("m.content", "m.content.split('</think>')[-1].strip()")
    with pytest.raises(DocumentError, match=r"chats\.jsonl, line 1: .*--lossy"):
        build([record], template)
    build([record], template, lossy=True)
    assert corpus.show("ids").text == "user: a<end>assistant: b<end>"


def test_a_template_for_another_vocabulary_is_refused():
    template = PLAIN.replace("<end>", "<|stop|>")
    with pytest.raises(TemplateError, match=r"<\|stop\|>.*--special"):
        build([[user("a"), reply("b")]], template, skip_bad=True)
    assert not Path("ids").exists()
    build([[user("a"), reply("b")]], template, output="lossy", lossy=True)
    build(
        [[user("a"), reply("b")]],
        template,
        toksmith.extend(TOK, special_tokens=["<|stop|>"]).tokenizer,
    )
    assert len(corpus.show("ids").ids) == len(corpus.show("lossy").ids) - 2 * len("|stop|>")


@pytest.mark.parametrize(
    ("record", "why"),
    [
        ([user("a")], "no message has the role 'assistant'"),
        ([user("a"), reply("b", weight=0)], 'every reply has "weight": 0'),
        (reasoned()[:3], "the template leaves out every reply's reasoning"),
    ],
)
def test_a_chat_with_nothing_to_learn_is_a_bad_record(record, why):
    records = [[user("a"), reply("b")], record]
    with pytest.raises(DocumentError, match=f"line 2: there is nothing to learn, since {why}"):
        build(records, FORGETFUL)
    assert build(records, FORGETFUL, skip_bad=True).skipped.count == 1


def test_a_reply_that_loses_its_reasoning_is_counted_and_not_learned():
    records = [reasoned(), reasoned()[:2], reasoned()]
    with pytest.warns(UserWarning, match="in 2 chats, .* are not learned.*--split-replies"):
        assert build(records, FORGETFUL, shard_size=1000).rewritten == 2
    assert learned() == [["(Look.)Full.<end>"], ["(Tables.)Six.<end>"], ["(Look.)Full.<end>"]]
    assert corpus.show("ids").ids == toksmith.chat.encode(TOK, reasoned(), FORGETFUL).ids
    build(records, FORGETFUL, output="lossy", lossy=True)
    assert learned("lossy")[0] == ["Six.<end>", "(Look.)Full.<end>"]


def test_only_such_chats_are_split_by_reply():
    plain = [user("a"), reply("b"), user("c"), reply("d")]
    assert build([reasoned(), plain], FORGETFUL, split_replies=True).rewritten == 1
    assert learned() == [["(Tables.)Six.<end>"], ["(Look.)Full.<end>"], ["b<end>", "d<end>"]]
    assert corpus.show("ids", 1).text.startswith("user: Tide?<end>assistant: Six.<end>")
    build([reasoned()[:3]], FORGETFUL, split_replies=True, force=True)
    assert learned() == [["(Tables.)Six.<end>"]]


def test_the_parts_of_a_chat_are_held_out_together():
    build(list(map(reasoned, range(30))), FORGETFUL, split_replies=True, validation=0.5)
    sides = [
        {TOK.decode(ids).partition("?")[0] for ids in corpus.open("ids", split)}
        for split in ("train", "validation")
    ]
    assert all(sides)
    assert sides[0].isdisjoint(sides[1])


# Real templates

TEMPLATES = {
    "r1": "deepseek-ai-DeepSeek-R1-Distill-Qwen-32B",
    "qwen3": "Qwen-Qwen3-0.6B",
    "llama": "meta-llama-Llama-3.1-8B-Instruct",
    "oss": "openai-gpt-oss-120b",
}


@pytest.fixture
def real(shared):
    return {key: shared / f"chat_templates/{name}.jinja" for key, name in TEMPLATES.items()}


def with_markers(*markers):
    return toksmith.extend(TOK, special_tokens=list(markers)).tokenizer


@pytest.mark.shared
def test_r1s_reasoning_is_learned(real):
    tok = with_markers("<｜User｜>", "<｜Assistant｜>", "<｜end▁of▁sentence｜>")
    build([[user("Wind?"), reply("<think>\nWest.\n</think>\n\nIt is west.")]], real["r1"], tok)
    assert "West.\n</think>\n\nIt is west." in learned()[0][0]


@pytest.mark.shared
def test_qwen3s_earlier_reasoning_is_learned_by_splitting(real):
    tok = with_markers("<|im_start|>", "<|im_end|>")
    with pytest.warns(UserWarning, match="in 1 chat,"):
        build([reasoned()], real["qwen3"], tok)
    assert learned() == [["<think>\nLook.\n</think>\n\nFull.<|im_end|>"]]
    build([reasoned()], real["qwen3"], tok, split_replies=True, force=True)
    assert learned()[0] == ["<think>\nTables.\n</think>\n\nSix.<|im_end|>"]


@pytest.mark.shared
def test_llamas_template_is_refused_on_smollm2(real):
    with pytest.raises(TemplateError, match=r"<\|eot_id\|>"):
        build([[user("a"), reply("b")]], real["llama"], toksmith.load("smollm2"))


@pytest.mark.shared
def test_gpt_oss_gets_a_records_reasoning_effort(real):
    tok = with_markers(
        *(f"<|{name}|>" for name in ("start", "end", "message", "channel", "return"))
    )
    settings = json.dumps({"reasoning_effort": "high"})
    build(
        [{"messages": [user("a"), reply("b")], "chat_template_kwargs": settings}], real["oss"], tok
    )
    assert "Reasoning: high" in corpus.show("ids").text
