import json
from pathlib import Path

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
