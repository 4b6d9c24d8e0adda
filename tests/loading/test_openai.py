import hashlib
import socket
import tempfile
from pathlib import Path

import pytest
from tiktoken_ext import openai_public

from toksmith._loading import openai, resolve
from toksmith._support.cache import cache_folder
from toksmith.errors import FileError
from toksmith.formats import _published
from toksmith.formats._published import OPENAI_FILES

RANKS = b"IQ== 0\nIg== 1\n"
PATH = "/o200k_base.tiktoken"


@pytest.fixture(autouse=True)
def _tiny_o200k(monkeypatch):
    file = _published.PublishedFile(PATH[1:], len(RANKS), hashlib.sha256(RANKS).hexdigest())
    for encoding in ("o200k_base", "o200k_harmony"):
        monkeypatch.setitem(OPENAI_FILES, encoding, file)


@pytest.fixture
def tiktoken_key(monkeypatch):
    """The name of the file in tiktoken's cache: the SHA-1 of the address that tiktoken uses."""
    monkeypatch.setattr(openai_public, "load_tiktoken_bpe", lambda url, expected_hash: url)
    return hashlib.sha1(openai_public.o200k_base()["mergeable_ranks"].encode()).hexdigest()


def content(**options):
    return resolve("o200k_base", **options).path.read_bytes()


def test_one_download_serves_every_name_for_the_file(server):
    server.answers[PATH] = RANKS
    sources = [resolve(name) for name in ("o200k", "gpt-4o-2024-08-06", "gpt-oss-20b")]
    assert [source.encoding for source in sources] == ["o200k_base", "o200k_base", "o200k_harmony"]
    assert {source.path.read_bytes() for source in sources} == {RANKS}
    assert content(refresh=True) == RANKS
    assert server.requests == [PATH]


@pytest.mark.parametrize(
    ("answer", "cause"),
    [
        (RANKS[:7], "SHA-256"),
        (RANKS + b"\n", "SHA-256"),
        (b"<html>", "SHA-256"),
        ((503, ""), "503"),
    ],
)
def test_a_bad_download_is_not_kept_and_says_how_to_supply_the_file(server, answer, cause):
    server.answers[PATH] = answer
    with pytest.raises(FileError, match=f"{cause}.*save it as .*TIKTOKEN_CACHE_DIR"):
        content()
    assert not cache_folder().exists()


def test_a_silent_server_times_out(monkeypatch):
    monkeypatch.setattr(openai, "_TIMEOUT_SECONDS", 0.05)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        monkeypatch.setenv("TOKSMITH_OPENAI_URL", f"http://127.0.0.1:{silent.getsockname()[1]}")
        with pytest.raises(FileError, match="timed out"):
            content()


def test_a_mirror_that_is_no_address_is_explained(monkeypatch):
    monkeypatch.setenv("TOKSMITH_OPENAI_URL", "mirror")
    with pytest.raises(FileError, match="unknown url type"):
        content()


def test_a_damaged_copy_is_replaced(server):
    server.answers[PATH] = RANKS
    path = resolve("o200k_base").path
    for damaged in (b"", RANKS[:7], RANKS.lower()):
        for refresh in (False, True):
            path.unlink()
            path.write_bytes(damaged)
            assert content(refresh=refresh) == content() == RANKS


@pytest.mark.parametrize("variable", ["TIKTOKEN_CACHE_DIR", "DATA_GYM_CACHE_DIR", None])
def test_a_file_in_tiktokens_cache_is_used_and_kept(server, monkeypatch, tiktoken_key, variable):
    folder = Path("chosen") if variable else Path(tempfile.gettempdir(), "data-gym-cache")
    if variable:
        monkeypatch.setenv(variable, str(folder))
    folder.mkdir()
    (folder / tiktoken_key).write_bytes(RANKS)
    assert content() == RANKS
    (folder / tiktoken_key).unlink()
    assert (content(), server.requests) == (RANKS, [])


def test_a_damaged_file_in_tiktokens_cache_is_passed_over(server, monkeypatch, tiktoken_key):
    server.answers[PATH] = RANKS
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", ".")
    Path(tiktoken_key).write_bytes(RANKS.lower())
    assert content() == RANKS
    assert Path(tiktoken_key).read_bytes() == RANKS.lower()


def test_an_unwritable_cache_does_not_stop_a_load(server, monkeypatch, unwritable, tiktoken_key):
    monkeypatch.setenv("TOKSMITH_CACHE", str(unwritable))
    server.answers[PATH] = RANKS
    assert content() == RANKS
    monkeypatch.setenv("TIKTOKEN_CACHE_DIR", ".")
    Path(tiktoken_key).write_bytes(RANKS)
    assert resolve("o200k_base").path == Path(tiktoken_key)


@pytest.mark.shared
@pytest.mark.parametrize("family", ["p50k", "cl100k", "o200k"])
def test_the_real_files_pass_the_check(shared, server, monkeypatch, family):
    monkeypatch.setitem(OPENAI_FILES, "o200k_base", _published._O200K)
    data = (shared / "vocab" / family / f"{family}_base.tiktoken").read_bytes()
    server.answers[f"/{family}_base.tiktoken"] = data
    assert resolve(family).path.read_bytes() == resolve(family).path.read_bytes() == data
    assert len(server.requests) == 1
