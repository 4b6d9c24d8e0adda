import json
from pathlib import Path

import pyarrow.parquet
import pytest

import toksmith

PRICES = ["--input-price", "1000", "--cached-price", "100", "--output-price", "2000"]


def test_each_text_record_and_chat_is_a_request(cli):
    Path("a.txt").write_text("0123456789")
    Path("b.jsonl").write_text('{"text": "0123"}\n{"text": "0123456789ab"}\n')
    Path("c.json").write_text(json.dumps([{"role": "user", "content": "Hi"}], indent=2))
    sizes = ["--output-tokens", "5", "--cached-tokens", "4", "--window", "15"]
    result = cli.json("cost", "-m", "ours", "-t", "bytes", *PRICES, *sizes, ".")
    rows = [(row["requests"], row["input_tokens"], row["fits"]) for row in result["files"]]
    assert rows == [(1, 10, True), (2, 16, False), (1, 12, False)]
    costs = [result[f"{kind}_cost"] for kind in ("input", "cached", "output", "total")]
    assert costs == [0.022, 0.0016, 0.04, 0.0636]


def test_chats_are_known_in_an_array_and_by_any_role(cli):
    chats = [{"messages": [{"role": "User", "content": "Hi"}]}] * 2
    Path("array.jsonl").write_text(json.dumps(chats, indent=2))
    Path("lines.jsonl").write_text("\n".join(map(json.dumps, chats)))
    result = cli.json("cost", "-t", "bytes", *PRICES, ".")
    assert [(row["requests"], row["input_tokens"]) for row in result["files"]] == [(2, 24)] * 2


PLAIN = [{"role": "user", "content": "Tide?"}, {"role": "assistant", "content": "High."}]
SHAREGPT = {
    "conversations": [{"from": "human", "value": "Tide?"}, {"from": "gpt", "value": "High."}]
}
FORMS = [
    PLAIN,
    SHAREGPT,
    {"instruction": "Tide?", "input": "", "output": "High."},
    {"prompt": "Tide?", "completion": "High."},
    {"model": "m", "input": PLAIN},
    {"input": PLAIN},
    {"conversation": PLAIN},
]


@pytest.mark.parametrize("command", ["cost", "count"])
def test_every_stored_form_of_a_chat_has_one_figure(cli, command):
    for n, form in enumerate(FORMS):
        Path(f"{n}.json").write_text(json.dumps(form, indent=2))
        Path(f"{n}.jsonl").write_text(json.dumps(form) + "\n")
    Path("loose.jsonl").write_text("\n".join(map(json.dumps, PLAIN)))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist([SHAREGPT]), "a.parquet")
    names = sorted(path.name for path in Path().glob("*.[jp]*"))
    options, key = (PRICES, "input_tokens") if command == "cost" else ([], "tokens")
    piped = json.dumps([SHAREGPT]).encode()
    result = cli.json(command, "-t", "smollm2", *options, *names, "-", input=piped)
    chat = toksmith.chat.encode(toksmith.load("smollm2"), PLAIN, None, None, command == "cost")
    assert [row[key] for row in result["files"]] == [len(chat)] * 17


def test_calls_in_a_table_count_as_in_json_lines(cli):
    def record(name, **arguments):
        call = {"function": {"name": name, "arguments": arguments}}
        return {"messages": [PLAIN[0], {"role": "assistant", "tool_calls": [call]}]}

    records = [record("tide", port="Oban"), record("moon", day=3)]
    Path("a.jsonl").write_text("\n".join(map(json.dumps, records)))
    pyarrow.parquet.write_table(pyarrow.Table.from_pylist(records), "a.parquet")
    lines, table = cli.json("cost", "-t", "bytes", *PRICES, "a.jsonl", "a.parquet")["files"]
    assert lines | {"path": "a.parquet"} == table


def test_count_reads_chats_only_where_there_is_no_text(cli):
    Path("both.jsonl").write_text(json.dumps({"text": "abc", "dialog": PLAIN, "messages": PLAIN}))
    Path("settings.json").write_text(settings := '{"input": "src", "output": "dist"}')
    result = cli.json("count", "-t", "bytes", "both.jsonl", "settings.json")
    assert result["total"] == len("abc" + settings)
    named = cli.json("count", "-t", "smollm2", "--field", "dialog", "both.jsonl")
    assert named["total"] == len(toksmith.chat.encode(toksmith.load("smollm2"), PLAIN))


def test_count_says_that_it_leaves_out_an_image(cli):
    image = {"type": "image_url", "image_url": {"url": "data:" + "A" * 400_000}}
    chat = [{"role": "user", "content": [{"type": "text", "text": "Tide?"}, image]}, PLAIN[1]]
    result = cli.run("count", "-t", "smollm2", input=json.dumps(chat).encode())
    assert result.stdout == cli.output("count", "-t", "smollm2", input=json.dumps(PLAIN).encode())
    assert b"an estimate: images, audio and files are not counted" in result.stderr


@pytest.mark.parametrize("command", [["count"], ["cost", *PRICES]])
@pytest.mark.parametrize(
    ("record", "field"),
    [
        (SHAREGPT | {"image": "tide.png"}, "image"),
        ({"messages": PLAIN, "videos": ["tide.mp4"], "images": []}, "videos"),
    ],
)
def test_what_a_record_keeps_beside_its_messages_makes_an_estimate(cli, command, record, field):
    Path("a.json").write_text(json.dumps(record))
    result = json.loads(cli.run(*command, "-t", "smollm2", "--json", "a.json").stdout)
    assert result["caveats"] == [f"the field {field!r} is not counted"]


def test_a_preference_pair_is_counted_by_the_side_that_is_named(cli):
    Path("a.json").write_text(json.dumps({"prompt": PLAIN[:1], "chosen": PLAIN[1:]}))
    assert "--field" in cli.error("count", "-t", "smollm2", "a.json")
    named = cli.json("count", "-t", "smollm2", "--field", "chosen", "a.json")
    assert named["total"] == len(toksmith.chat.encode(toksmith.load("smollm2"), PLAIN))


def test_a_requests_own_fields_reach_its_price(cli):
    request = json.dumps({"messages": PLAIN, "n": 4.0, "tool_choice": "none"}).encode()
    result = cli.json("cost", "-t", "smollm2", *PRICES, "--output-tokens", "5", input=request)
    assert (result["output_tokens"], result["estimate"]) == (20, True)


def test_chats_under_a_code_fence_are_not_priced_as_text(cli):
    Path("a.json").write_text(f"```json\n{json.dumps(PLAIN)}\n```")
    assert "line 1: not valid JSON" in cli.error("cost", "-t", "bytes", *PRICES, "a.json")


def test_a_bad_chat_is_refused_by_its_line(cli):
    lines = json.dumps({"messages": PLAIN}) + '\n{"messages": [{"content": "Hi"}]}'
    assert "line 2: messages[0] needs" in cli.error("count", "-t", "smollm2", input=lines.encode())


def test_a_chat_can_be_priced_as_text(cli):
    text = b'[{"role": "user", "content": "Hi"}]'
    result = cli.json("cost", "-t", "bytes", *PRICES, "--as-text", input=text)
    assert result["input_tokens"] == len(text)
    assert cli.json("cost", "-t", "bytes", *PRICES, "text:-", input=text) == result


def test_an_estimate_is_labelled_and_names_its_stand_in(cli):
    shown = cli.output("cost", "-m", "claude-sonnet-4-5", "-t", "gpt2", input=b"Hi").decode()
    assert "This is an estimate: gpt2 stands in for the tokenizer of claude-sonnet-4-5." in shown


def test_a_log_is_totalled_and_its_outliers_have_their_lines(cli):
    def line(tokens):
        return json.dumps({"model": "a\x1b", "created": 86_400, "usage": {"prompt_tokens": tokens}})

    Path("log").write_text("\r\n\r\n".join(map(line, [10, 10, 960, 10, 10])))
    result = cli.json("cost", "--usage", "log", *PRICES)
    [total], [outlier] = result["totals"], result["outliers"]
    assert (total["day"], total["cost"], outlier["line"]) == ("1970-01-02", 1, 5)
    shown = cli.output("cost", "--usage", "log", *PRICES).decode()
    assert "Outlier: log, line 5: 960 in, 0 out, $0.9600, 96 times the median for a\\x1b." in shown


def test_a_log_may_be_server_sent_events_and_says_what_it_lacks(cli):
    start = {"type": "message_start", "message": {"model": "a", "usage": {"input_tokens": 10}}}
    delta = {"type": "message_delta", "usage": {"output_tokens": 5}}
    events = [f"event: {e['type']}\r\ndata: {json.dumps(e)}\r\n\r\n" for e in (start, delta, start)]
    Path("log").write_text("\ufeff: hello\n" + "".join(events) + "data: [DONE]\n")
    result = json.loads(cli.run("cost", "--usage", "log", "--json", *PRICES).stdout)
    assert (result["totals"][0]["requests"], result["total_cost"]) == (2, 0.03)
    assert "cut off" in result["caveats"][0]
    shown = cli.run("cost", "--usage", "log", *PRICES)
    assert b"total, with gaps" in shown.stdout
    assert b"Warning: streams that are cut off" in shown.stderr


def test_bad_input_is_refused(cli):
    assert "Name a model" in cli.error("cost", input=b"Hi")
    assert "no record has" in cli.error("cost", "--usage", input=b'{"a": 1}')
    assert "input, line 2: it names no" in cli.error(
        "cost", "--usage", input=b'\n{"input_tokens": 1}'
    )
