import hashlib
import struct
from pathlib import Path

import msgspec
import pytest

import toksmith
from toksmith import FormatError, UnsupportedError
from toksmith.formats import _native
from toksmith.spec import (
    NFKC,
    AddedToken,
    Config,
    Lowercase,
    Metaspace,
    Roles,
    Slot,
    Spec,
    Template,
    Unigram,
)

# Never write this file again: it stands for those that users have.
VERSION_1 = Path(__file__).with_name("version_1.toksmith")
SPEC = Spec(
    added_tokens=(AddedToken("</s>", 6, special=True),),
    normalizers=(NFKC(), Lowercase()),
    splitters=(Metaspace(),),
    model=Unigram(("<unk>", "▁", "a", "b", "▁ab", "é"), (0.0, -1.5, -2.0, -2.25, -0.1, -3.0), 0),
    template=Template((Slot("A"), Slot(6))),
    decoders=(Metaspace(),),
    config=Config(Roles(eos=6, unk=0), 512, chat_templates=(("default", "{{ messages }}"),)),
)


def file_with(body, version=1):
    header = b"\x89toksmith\r\n\0" + struct.pack("<IQ", version, len(body))
    return header + hashlib.sha256(body).digest() + body


def test_a_file_of_version_1_opens():
    tok = toksmith.load(VERSION_1)
    assert tok.spec == SPEC
    assert tok.encode("AB bÉ?") == [4, 1, 3, 5, 0, 6]


def test_a_spec_comes_back_whole():
    assert _native.read(_native.write(SPEC)) == SPEC


def test_any_cut_is_noticed():
    data = _native.write(SPEC)
    for damaged in (*(data[:size] for size in range(len(data))), data + b"\n"):
        with pytest.raises(FormatError, match="damaged"):
            _native.read(damaged)


def test_any_changed_byte_is_noticed():
    data = _native.write(SPEC)
    for i in range(len(data)):
        with pytest.raises((FormatError, UnsupportedError)):
            _native.read(data[:i] + bytes([data[i] ^ 1]) + data[i + 1 :])


def test_changed_line_ends_are_named(tmp_path):
    (tmp_path / "a").write_bytes(_native.write(SPEC).replace(b"\r\n", b"\n"))
    with pytest.raises(FormatError, match="copied as text"):
        toksmith.load(tmp_path / "a")


def test_a_newer_version_asks_for_an_upgrade():
    with pytest.raises(UnsupportedError, match=r"version 2 .*Install that from where"):
        _native.read(file_with(b"", version=2))


def test_a_newer_step_asks_for_an_upgrade():
    body = msgspec.msgpack.encode({"model": {"type": "Telepathy"}})
    with pytest.raises(UnsupportedError, match=r"Telepathy.*Install that from where"):
        _native.read(file_with(body))
