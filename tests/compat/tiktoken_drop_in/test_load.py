import hashlib
import json
import sys
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import pytest
import tiktoken.load

from toksmith.compat.tiktoken import load
from toksmith.errors import FileError, FormatError, MissingExtraError
from toksmith.spec._alphabet import ALPHABET

DATA, RANKS = b"YQ== 0\nYWI= 5\n", {b"a": 0, b"ab": 5}
SHA256 = hashlib.sha256(DATA).hexdigest()


@pytest.fixture
def file(tmp_path):
    (tmp_path / "ranks").write_bytes(DATA)
    return tmp_path / "ranks"


@pytest.fixture
def url(file):
    handler = partial(SimpleHTTPRequestHandler, directory=file.parent)
    with HTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, args=(0.005,), daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{file.name}"
        server.shutdown()


def test_ranks_are_written_in_order_and_read_afresh(file):
    assert load.load_tiktoken_bpe(str(file), SHA256) == RANKS
    load.dump_tiktoken_bpe({b"b": 2, b"a": 1}, file)
    assert file.read_bytes() == b"YQ== 1\nYg== 2\n"
    assert load.load_tiktoken_bpe(file) == {b"a": 1, b"b": 2}


def test_a_file_saved_on_windows_has_the_same_ranks(file):
    file.write_bytes(b"\xef\xbb\xbf" + DATA.replace(b"\n", b" \r\n\r\n").replace(b"= ", b"=\t"))
    assert load.load_tiktoken_bpe(file) == RANKS


def test_a_wrong_file_is_explained(file):
    with pytest.raises(FormatError, match="Hash mismatch"):
        load.load_tiktoken_bpe(file, "0" * 64)
    file.write_bytes(DATA + b"<html>")
    with pytest.raises(FormatError, match="line 3"):
        load.load_tiktoken_bpe(file)
    with pytest.raises(FileNotFoundError, match="no file"):
        load.load_tiktoken_bpe(file.with_name("other"))


@pytest.mark.parametrize("variable", ["TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR"])
def test_a_download_is_kept_where_both_libraries_find_it(file, url, monkeypatch, variable):
    monkeypatch.delenv("TIKTOKEN_CACHE_DIR")
    monkeypatch.setenv(variable, str(file.parent / "kept"))
    assert load.load_tiktoken_bpe(url, SHA256) == RANKS
    [kept] = (file.parent / "kept").iterdir()
    kept.write_bytes(b"damaged")
    assert load.load_tiktoken_bpe(url, SHA256) == RANKS
    file.unlink()
    assert load.load_tiktoken_bpe(url) == tiktoken.load.load_tiktoken_bpe(url) == RANKS


def test_an_empty_variable_turns_the_cache_off(file, url, monkeypatch):
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", "")
    assert load.read_file_cached(url) == DATA
    file.unlink()
    with pytest.raises(FileError, match="404"):
        load.read_file_cached(url)


def test_other_addresses_ask_for_blobfile(monkeypatch):
    monkeypatch.setitem(sys.modules, "blobfile", None)
    with pytest.raises(MissingExtraError, match="pip install blobfile"):
        load.read_file("gs://bucket/ranks")


@pytest.mark.parametrize("clobber", [False, True])
@pytest.mark.parametrize("swapped", [(0, 0), (0, 1), (256, 257)])
def test_gpt2s_two_files_are_read_or_refused_as_by_tiktoken(tmp_path, clobber, swapped):
    pieces = [*sorted(ALPHABET), "Ġa", "Ġab", "<|endoftext|>"]
    first, second = swapped
    pieces[first], pieces[second] = pieces[second], pieces[first]
    merges, ids = tmp_path / "vocab.bpe", tmp_path / "encoder.json"
    merges.write_text("#version: 0.2\nĠ a\nĠa b\n", "utf-8")
    ids.write_text(json.dumps({piece: i for i, piece in enumerate(pieces)}))

    def outcome(module):
        try:
            return module.data_gym_to_mergeable_bpe_ranks(
                str(merges), str(ids), None, None, clobber
            )
        except AssertionError:
            return "refused"

    assert outcome(load) == outcome(tiktoken.load)
    assert (outcome(load) == "refused") == (second > clobber)
