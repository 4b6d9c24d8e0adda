import json
import pickle
from datetime import date
from types import SimpleNamespace

import numpy as np
import pyarrow as pa
import pyarrow.parquet
import pytest
from corpus_samples import EOS, FORMATS, json_lines, small_tokenizer

import toksmith
from toksmith import ArgumentError, DocumentError, TemplateError, corpus
from toksmith.corpus import _build
from toksmith.corpus._build.chats import with_template

TEMPLATE = (
    "{% for m in messages %}{{ m.role }}: {{ m.content }}<end>{% endfor %}"
    "{% if add_generation_prompt %}assistant: {% endif %}"
)
CHATS = [
    [{"role": "user", "content": f"Say <end> {i}"}, {"role": "assistant", "content": "No" * i}]
    for i in range(1, 25)
]


@pytest.fixture(scope="module")
def tok():
    return small_tokenizer()


@pytest.fixture(scope="module")
def expected(tok):
    chats = [toksmith.chat.encode(tok, messages, TEMPLATE) for messages in CHATS]
    return [(chat.ids, chat.assistant_mask) for chat in chats]


def build(tok, folder, records, **options):
    (folder / "chats.jsonl").write_bytes(json_lines(records))
    options = {"chat": True, "template": TEMPLATE} | options
    return corpus.build(tok, folder / "chats.jsonl", folder / "ids", **options)


def read_back(folder, split="train"):
    chats = corpus.open(folder / "ids", split)
    return [(chats[i].tolist(), chats.mask(i).tolist()) for i in range(len(chats))]


@pytest.mark.parametrize("format", FORMATS)
def test_ids_and_masks_come_back_from_every_format(tmp_path, monkeypatch, tok, expected, format):
    monkeypatch.setattr("toksmith.corpus._build.chats._BLOCK_TOKENS", 150)
    build(tok, tmp_path, CHATS, format=format, shard_size=1000, validation=0.3)
    held_out = read_back(tmp_path, "validation")
    assert held_out == [chat for chat in expected if chat in held_out] != []
    assert read_back(tmp_path) == [chat for chat in expected if chat not in held_out]
    assert corpus.verify(tmp_path / "ids").problems == []


def test_a_models_own_template_is_used_and_only_replies_are_learned(tmp_path):
    tok = toksmith.load("smollm2")
    build(tok, tmp_path, CHATS[:3], template=None)
    assert read_back(tmp_path)[2][0] == toksmith.chat.encode(tok, CHATS[2]).ids
    corpus.pack(tmp_path / "ids", tmp_path / "rows", 512)
    for rows in (
        corpus.open_packed(tmp_path / "rows"),
        toksmith.pack(corpus.open(tmp_path / "ids"), 512),
    ):
        assert (
            tok.decode(rows.labels[rows.loss_mask]) == "No<|im_end|>NoNo<|im_end|>NoNoNo<|im_end|>"
        )


@pytest.mark.parametrize("method", ["concatenate", "best-fit"])
def test_no_chat_is_cut_across_rows(tmp_path, tok, expected, method):
    build(tok, tmp_path, CHATS)
    chats = [toksmith.chat.encode(tok, messages, TEMPLATE) for messages in CHATS]
    longest = len(expected[-1][0])
    for source in chats, corpus.open(tmp_path / "ids"):
        with pytest.raises(ArgumentError, match=f"document 23 has {longest} ids"):
            toksmith.pack(source, 50, method)
    with pytest.raises(ArgumentError, match=f"document 23 has {longest} ids"):
        corpus.pack(tmp_path / "ids", tmp_path / "rows", 50, method)
    corpus.pack(tmp_path / "ids", tmp_path / "rows", longest, method)
    for rows in corpus.open_packed(tmp_path / "rows"), toksmith.pack(chats, longest, method):
        assert len(rows) < len(chats)
        for number, (ids, _) in enumerate(expected):
            own = rows.document_ids == number
            assert (own.any(axis=1).sum(), rows.input_ids[own].tolist()) == (1, ids)


def test_windows_have_masks(tmp_path, tok, expected):
    build(tok, tmp_path, CHATS, shard_size=1000)
    windows = corpus.open(tmp_path / "ids").windows(500)
    assert np.array_equal(windows.mask(1), np.concatenate([m for _, m in expected])[500:1000])


def test_the_usual_shapes_of_a_record_give_the_same_chat(tmp_path, tok, expected):
    chat = CHATS[0]
    shapes = [chat, {"messages": chat}, {"Messages": chat, "id": 1}, {"body": {"messages": chat}}]
    build(tok, tmp_path, [*shapes, {"messages": json.dumps(chat), "tools": None}])
    assert read_back(tmp_path) == expected[:1] * 5


def test_a_table_gives_the_same_chats(tmp_path, tok, expected):
    pa.parquet.write_table(pa.table({"turns": CHATS}), tmp_path / "a.parquet")
    options = {"chat": True, "template": TEMPLATE, "field": "turns"}
    corpus.build(tok, tmp_path / "a.parquet", tmp_path / "ids", **options)
    assert read_back(tmp_path) == expected


def test_tools_reach_the_template(tmp_path, tok):
    record = {"messages": CHATS[0], "tools": [{"name": "clock"}]}
    build(tok, tmp_path, [record], template="{{ tools[0].name }}!" + TEMPLATE)
    assert corpus.show(tmp_path / "ids").text.startswith("clock!user: ")


def test_a_separator_that_is_asked_for_is_outside_the_mask(tmp_path, tok, expected):
    build(tok, tmp_path, CHATS, eos="<end>")
    assert read_back(tmp_path) == [([*ids, EOS], [*mask, 0]) for ids, mask in expected]


@pytest.mark.parametrize(
    ("record", "problem"),
    [
        ({"text": "a"}, "this is not a chat.*Its keys: 'text'"),
        ({"messages": "Hi"}, "this is not a chat"),
        (7, "this is not a chat"),
        ([{"from": "human", "value": "Hi"}], "there is nothing to learn"),
        ([], ".*message"),
    ],
)
def test_a_bad_conversation_stops_the_run_or_is_skipped(tmp_path, tok, expected, record, problem):
    with pytest.raises(DocumentError, match=f"chats.jsonl, line 2: {problem}"):
        build(tok, tmp_path, [CHATS[0], record, CHATS[1]])
    assert build(tok, tmp_path, [CHATS[0], record, CHATS[1]], skip_bad=True).skipped.count == 1
    assert read_back(tmp_path) == expected[:2]


def test_a_missing_or_broken_template_is_no_bad_record(tmp_path, tok):
    for template, problem in (None, "has no chat template"), ("{% if", "not valid Jinja"):
        with pytest.raises(TemplateError, match=problem):
            build(tok, tmp_path, CHATS, template=template, skip_bad=True)
    with pytest.raises(ArgumentError, match="only for conversations"):
        build(tok, tmp_path, CHATS, chat=False)


def test_another_template_cannot_resume(tmp_path, tok):
    build(tok, tmp_path, CHATS)
    with pytest.raises(ArgumentError, match="--template was"):
        corpus.build(
            tok, tmp_path / "chats.jsonl", tmp_path / "ids", chat=True, template=TEMPLATE * 2
        )


def test_a_template_is_told_the_day_that_the_build_began(tmp_path, monkeypatch, tok):
    def on_day(day, **options):
        monkeypatch.setattr(_build, "date", SimpleNamespace(today=lambda: date(2001, 2, day)))
        options |= {"chat": True, "template": "{{ strftime_now('%F %H') }} " + TEMPLATE}
        return corpus.build(tok, path, tmp_path / "ids", shard_size=1000, threads=1, **options)

    (path := tmp_path / "chats.jsonl").write_bytes(json_lines([*CHATS[:12], 7, *CHATS[12:]]))
    with pytest.raises(DocumentError):
        on_day(3)
    manifest = on_day(4, skip_bad=True)
    (tmp_path / "ids/train-00000.ids.npy").unlink()
    assert on_day(5, skip_bad=True) == manifest
    assert {tok.decode(ids[:13]) for ids in corpus.open(tmp_path / "ids")} == {"2001-02-03 00"}


def test_a_worker_process_gets_the_template(tok, expected):
    sent = pickle.loads(pickle.dumps(with_template(tok, TEMPLATE, False)[0]))
    assert toksmith.chat.encode(sent, CHATS[0]).ids == expected[0][0]
