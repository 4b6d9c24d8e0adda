"""What users hand to a command: records, ids, tokens, logs and chats."""

import codecs
import gzip
import io
import json
from collections.abc import Iterator
from contextlib import redirect_stderr, redirect_stdout, suppress
from functools import cache
from random import Random

from fuzz import mutations
from fuzz.target import target
from fuzz.targets._tokenizers import BYTE_LEVEL, TEXT, scratch
from toksmith import Tokenizer, ToksmithError, _documents, chat
from toksmith._documents import File
from toksmith.cli._commands.cost import _print_usage
from toksmith.cli._reading.chat_files import each_chat
from toksmith.cli._reading.id_lines import parse_ids
from toksmith.cli._reading.token_lists import read_glitches, read_tokens
from toksmith.cost import Model

_TEMPLATE = """{%- set ns = namespace(n=0) %}
{%- macro show(x) %}{{ x | tojson(indent=1) }}{% endmacro %}
{%- for tool in tools or [] %}{{ show(tool) }}{% endfor %}
{%- for m in messages if m.role != 'tool' %}{% set ns.n = ns.n + loop.index * 2 %}
<s>{{ m['role'] | upper ~ ': ' }}{% generation %}{{ m.content | string | trim }}{% endgeneration %}
{%- if m.tool_calls %}{{ m.tool_calls | map(attribute='function') | list }}{% endif %}<s>
{%- endfor %}{{ '%s'.split(',')[-1:] | join(' ') % ns.n }}{{ range(3) | sum ** 2 }}"""
_SYNTAX = """
    {{ }} {% %} {# #} ( ) [ ] . , ~ + - * ** // % : = ' if else for in not is none set raw endraw
    break recursive loop self varargs messages raise_exception strftime_now __class__ |center(9)
    |batch(2) |slice(2) |format |indent |items |sort |int |round |replace('','ab') |wordwrap(1)
    |dictsort |first |length |random |urlize |truncate(3) .format(1) .zfill(9) .pop() .append(1)
""".split()  # noqa: SIM905
_CALL = {"id": "1", "type": "function", "function": {"name": "f", "arguments": {"a": 1}}}
_MESSAGES = [
    {"role": "user", "content": [{"type": "text", "text": TEXT}]},
    {"role": "assistant", "content": "ab", "tool_calls": [_CALL]},
]


def _file(name: str, data: bytes) -> File:
    (path := scratch() / name).write_bytes(data)
    return _documents.find_files([str(path)])[0]


def _lines(*values: object) -> bytes:
    return "".join(json.dumps(value) + "\n" for value in values).encode()


def _read(name: str, data: bytes) -> None:
    file = _file(name, data)
    options = {"encoding": "utf-16" if data.startswith(codecs.BOM_UTF16) else "utf-8"}
    with suppress(ToksmithError):
        for document in _documents.read_documents(file, **options):
            "".join(document)
    options["field"] = "text"
    for split in _documents.split_file(file, 40, **options):
        list(_documents.read_split(split, on_bad=repr, **options))
        list(_documents.read_records(split, on_bad=repr, **options))


def _json_lines() -> Iterator[bytes]:
    yield (lines := _lines({"id": [1, {"a": 0.5}], "text": TEXT}, {"text": "😀"}, {"text": ""}))
    yield lines.decode().replace("\n", "\r\n").encode("utf-16")


@target(_json_lines, mutations.of_json_lines)
def json_lines(data: bytes) -> None:
    _read("fuzzed.jsonl", data)


@target(lambda: (gzip.compress(lines, mtime=0) for lines in _json_lines()))
def archive(data: bytes) -> None:
    _read("fuzzed.jsonl.gz", data)


def _unnamed() -> Iterator[bytes]:
    records = [{"id": [1], "text": TEXT}, {"text": "😀"}]
    yield from (_lines(records), _lines({"data": records}), _lines(_MESSAGES, _MESSAGES))
    yield json.dumps(records, indent=1).encode()
    yield from _json_lines()
    yield from _tables()


@target(_unnamed, mutations.of_json_lines)
def unnamed(data: bytes) -> None:
    """The name implies no format, so the content decides."""
    _read("fuzzed", data)


def _tables() -> Iterator[bytes]:
    yield b'id,text\r\n1,"a ""b"",\nc"\r\n2,ab\r\n'
    yield "\ufeffsep=;\nText;n\né;1\n\n".encode()
    yield "id\ttext\n1\tab\n".encode("utf-16")


@target(_tables, mutations.of_text)
def csv(data: bytes) -> None:
    _read("fuzzed.csv", data)


@target(lambda: [b"1 22,333\r\n\n[4,\n5]\n[]"], mutations.of_text)
def id_lines(data: bytes) -> None:
    text = data.decode(errors="replace")
    list(parse_ids((text[at : at + 7] for at in range(0, len(text), 7)), "fuzzed"))


def _token_lists() -> Iterator[bytes]:
    yield b'a\r\n 12\n"b "\n'
    yield '\ufeffsep=;\ntoken;\n"a;b";\n'.encode()
    yield _lines(["a", "b"])
    yield _lines({"glitches": [{"id": 1}, "a"]})


@target(_token_lists, mutations.of_json_lines)
def token_list(data: bytes) -> None:
    """The input is read under each name, since that says its format."""
    for suffix in ("txt", "csv", "tsv", "json", "jsonl"):
        (path := scratch() / f"tokens.{suffix}").write_bytes(data)
        with redirect_stderr(io.StringIO()):
            with suppress(ToksmithError):
                list(read_tokens([str(path)], "utf-8"))
            with suppress(ToksmithError):
                read_glitches(str(path))


def _logs() -> Iterator[bytes]:
    details = {"cached_tokens": 2, "audio_tokens": 1}
    usage = {"prompt_tokens": 9, "completion_tokens": 3, "prompt_tokens_details": details}
    response = {"model": "gpt-4o", "created": 1_750_000_000, "usage": usage}
    yield _lines(response, {"custom_id": "1", "response": {"body": response}})
    usage = {"input_tokens": 9, "cache_read_input_tokens": 2, "service_tier": "standard"}
    start = {"model": "claude-sonnet-4-0", "usage": usage}
    yield _lines(
        {"type": "message_start", "timestamp": "2025-06-01T12:00:00Z", "message": start},
        {"type": "message_delta", "usage": {"output_tokens": 5}},
    )


@target(_logs, mutations.of_json_lines)
def usage_log(data: bytes) -> None:
    """A model's name is looked up in the installed table of prices. No tokenizer is loaded."""
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")), redirect_stderr(io.StringIO()):
        for as_json in (False, True):
            _print_usage([_file("usage.jsonl", data)], "utf-8", None, Model, as_json)


@cache
def _tokenizer() -> Tokenizer:
    return Tokenizer(BYTE_LEVEL)


def _encode(messages: object, template: str, tools: list[object] | None) -> object:
    result = chat.encode(_tokenizer(), messages, template, tools)
    return result.message_tokens, result.assistant_mask


def _of_template(data: bytes, rng: Random) -> bytes:
    if rng.random() < 0.4:
        return mutations.of_text(data, rng)
    at = data.find(b" ", rng.randint(0, len(data)))
    return data[:at] + rng.choice(_SYNTAX).encode() + data[at:]


@target(
    lambda: [_TEMPLATE.encode(), b"{{ 1 }}{% generation %}{{ messages }}{% endgeneration %}"],
    _of_template,
)
def chat_template(data: bytes) -> None:
    _encode(_MESSAGES, data.decode(errors="ignore"), [_CALL])


def _chats() -> Iterator[bytes]:
    yield _lines({"messages": _MESSAGES, "tools": [_CALL]})
    yield _lines(_MESSAGES, *_MESSAGES)


@target(_chats, mutations.of_json_lines)
def chat_messages(data: bytes) -> None:
    file = _file("chats.jsonl", data)
    list(each_chat(lambda found: _encode(found.chat, _TEMPLATE, None), file, None, "utf-8"))
