"""A data set's records give the same chats whatever their form and their file."""

import json

import pyarrow as pa
import pyarrow.feather
import pyarrow.json
import pyarrow.parquet
import pytest
from corpus_samples import json_lines, small_tokenizer

from toksmith import chat, corpus
from toksmith.errors import DocumentError

TOK = small_tokenizer()
TEMPLATE = (
    "{% if tools %}{{ tools | tojson }}{% endif %}{% for m in messages %}{{ m.role }}: "
    "{{ m.content }}{% for call in m.tool_calls or [] %}{{ call.function.name }}"
    "{{ call.function.arguments | tojson }}{% endfor %}<end>{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)


def shown(path, **options):
    """The text of each chat that a file gives, and what is learned of it."""
    output = path.with_name(f"{path.name}.ids")
    manifest = corpus.build(TOK, path, output, chat=True, template=TEMPLATE, **options)
    return [
        (s.text, s.learned) for s in (corpus.show(output, i) for i in range(manifest.documents))
    ]


def saved(folder, records, kind):
    path = folder / f"chats.{kind}"
    if kind in ("jsonl", "json"):
        path.write_bytes(json_lines(records) if kind == "jsonl" else json.dumps(records).encode())
    else:
        table = pa.json.read_json(saved(folder, records, "jsonl"))
        (pa.parquet.write_table if kind == "parquet" else pa.feather.write_feather)(table, path)
    return path


def user(text):
    return {"role": "user", "content": text}


def reply(text):
    return {"role": "assistant", "content": text}


FORMS = {
    "messages": lambda q, a: {"messages": [user(q), reply(a)]},
    "sharegpt": lambda q, a: {
        "conversations": [{"from": "human", "value": q}, {"from": "gpt", "value": a}]
    },
    "a list for each key": lambda q, a: {
        "conversations": {"from": ["human", "gpt"], "value": [q, a]}
    },
    "alpaca": lambda q, a: {"instruction": q, "input": "", "output": a},
    "strings": lambda q, a: {"prompt": q, "completion": a},
    "lists": lambda q, a: {"prompt": [user(q)], "completion": [reply(a)]},
    "json in a string": lambda q, a: {"messages": json.dumps([user(q), reply(a)])},
}
PAIRS = [("Tide?", "Six."), ("Moon?", "Full.")]
EXPECTED = [(f"user: {q}<end>assistant: {a}<end>", [f"{a}<end>"]) for q, a in PAIRS]


@pytest.mark.parametrize("kind", ["jsonl", "json", "parquet", "arrow"])
@pytest.mark.parametrize("form", FORMS)
def test_every_form_is_read_from_every_kind_of_file(tmp_path, form, kind):
    assert shown(saved(tmp_path, [FORMS[form](*pair) for pair in PAIRS], kind)) == EXPECTED


@pytest.mark.parametrize(
    ("field", "form"),
    [
        ("completion", FORMS["lists"]),
        ("completion", FORMS["strings"]),
        ("output", FORMS["alpaca"]),
        ("chosen", lambda q, a: {"prompt": q, "chosen": a, "rejected": "No."}),
        ("chosen", lambda q, a: {"prompt": [user(q)], "chosen": [reply(a)]}),
        ("Chosen", lambda q, a: {"prompt": q, "chosen": [user(q), reply(a)], "messages": []}),
    ],
)
def test_a_field_that_holds_the_reply_keeps_its_question(tmp_path, field, form):
    assert shown(saved(tmp_path, [form(*pair) for pair in PAIRS], "jsonl"), field=field) == EXPECTED


@pytest.mark.parametrize("kind", ["jsonl", "parquet"])
@pytest.mark.parametrize("media", [{"images": ["tide.png"]}, {"Audio": {"path": "tide.wav"}}])
def test_a_column_of_media_is_not_left_out_in_silence(tmp_path, media, kind):
    records = [FORMS["sharegpt"](*PAIRS[0]), FORMS["sharegpt"](*PAIRS[1]) | media]
    path = saved(tmp_path, records, kind)
    with pytest.raises(DocumentError, match=r"the field '(images|audio)' holds .* --lossy"):
        shown(path)
    assert shown(path, skip_bad=True) == EXPECTED[:1]
    assert shown(path, lossy=True, force=True) == EXPECTED


def test_a_field_that_only_has_the_name_of_media_is_no_obstacle(tmp_path):
    blank = {"images": [], "image": "", "video": False, "audio": {"voice": "alloy"}}
    records = [FORMS["messages"](*pair) | blank for pair in PAIRS]
    assert shown(saved(tmp_path, records, "jsonl")) == EXPECTED


def test_a_spreadsheet_gives_the_same_chats(tmp_path):
    (tmp_path / "a.csv").write_bytes(b"Prompt ; Completion\r\nTide?;Six.\r\nMoon?;Full.\r\n")
    assert shown(tmp_path / "a.csv") == EXPECTED


def calling(name, arguments, properties):
    call = {"type": "function", "function": {"name": name, "arguments": arguments}}
    schema = {"type": "object", "properties": properties}
    return {
        "messages": [user("When?"), {"role": "assistant", "tool_calls": [call]}],
        "tools": [{"type": "function", "function": {"name": name, "parameters": schema}}],
    }


CALLS = [
    calling(
        "tide", {"port": "Oban", "n": 2}, {"port": {"type": "string"}, "n": {"type": "integer"}}
    ),
    calling(
        "moon",
        {"n": 2.5, "day": "2024-05-01"},
        {"n": {"type": "number"}, "day": {"type": "string"}},
    ),
    calling("wind", {"n": 3.0, "at": [{"x": 1}, {"y": 2}]}, {"at": {"type": "array"}}),
]


@pytest.mark.parametrize("kind", ["parquet", "arrow"])
def test_a_row_gets_nothing_of_other_rows_calls_and_tools(tmp_path, kind):
    """Arrow also makes every `n` a float, and the day a time."""
    expected = shown(saved(tmp_path, CALLS, "jsonl"))
    assert expected[0][1] == ['tide{"port": "Oban", "n": 2}<end>']
    assert shown(saved(tmp_path, CALLS, kind)) == expected


def test_json_that_was_exported_from_a_table_gets_nothing_of_other_rows(tmp_path):
    """`Dataset.to_json` writes out the nulls that the table filled in."""
    records = [CALLS[0], calling("moon", {"n": 2.5, "at": 1}, {"at": {"type": "integer"}})]
    exported = tmp_path / "exported.jsonl"
    table = pa.json.read_json(saved(tmp_path, records, "jsonl"))
    exported.write_bytes(json_lines(table.to_pylist()))
    assert b'"port": null' in exported.read_bytes()
    assert shown(exported) == shown(saved(tmp_path, records, "jsonl"))


@pytest.mark.parametrize(
    ("use", "value"), [("budget + 1", 6), ("budget.most + 1", {"most": 6}), ("budget[0] + 1", [6])]
)
def test_a_template_is_probed_with_the_variables_that_it_needs(use, value):
    template = "{{ " + use + " }}" + TEMPLATE.replace("| tojson }}{% endfor", "}}{% endfor")
    record = CALLS[0] | {"chat_template_kwargs": {"budget": value}}
    record["messages"] = [{"role": "developer", "content": "Be brief."}, *record["messages"]]
    without = chat.encode(TOK, record, template=template.replace(use, "7"))
    assert chat.encode(TOK, record, template=template).text == without.text


def json_field(name):
    return pa.field(name, pa.string(), metadata={"ARROW:extension:name": "arrow.json"})


def test_what_datasets_keeps_as_json_comes_back_with_its_own_nulls(tmp_path):
    record = calling("tide", {"port": None}, {"port": {"type": "string", "default": None}})
    tool = record["tools"][0]["function"]
    schema = pa.struct([("type", pa.string()), json_field("properties")])
    columns = {
        "messages": pa.list_(json_field("element")),
        "tools": pa.list_(pa.struct([("name", pa.string()), ("parameters", schema)])),
    }
    parameters = {"type": "object", "properties": json.dumps(tool["parameters"]["properties"])}
    row = {
        "messages": list(map(json.dumps, record["messages"])),
        "tools": [{"name": "tide", "parameters": parameters}],
    }
    pa.parquet.write_table(pa.Table.from_pylist([row], pa.schema(columns)), tmp_path / "a.parquet")
    assert shown(tmp_path / "a.parquet") == shown(saved(tmp_path, [record], "jsonl"))


def test_a_content_that_datasets_left_unquoted_stays_its_text(tmp_path):
    stored = ['[{"type": "text", "text": "Hi"}]', '{"a":1}', '"Why?"', "42"]
    messages = [make(text) for make, text in zip([user, reply] * 2, stored, strict=True)]
    kind = pa.list_(pa.struct([("role", pa.string()), json_field("content")]))
    pa.parquet.write_table(
        pa.table({"messages": pa.array([messages], kind)}), tmp_path / "a.parquet"
    )
    [(text, _)] = shown(tmp_path / "a.parquet")
    assert text == 'user: Hi<end>assistant: {"a":1}<end>user: Why?<end>assistant: 42<end>'
