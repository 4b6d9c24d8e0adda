import json
import shutil
import subprocess
import sys

import pytest
from huggingface_hub import constants, hf_hub_download

from toksmith._sources import OPENAI_FILES, _hub, cache_folder, resolve
from toksmith._storing import write_atomically
from toksmith.errors import FileError, NotFoundError, UnsupportedError

JSON = "/org/name/resolve/main/tokenizer.json"
MODEL = "/org/name/resolve/main/tokenizer.model"


def content(**options):
    return resolve("org/name", **options).path.read_bytes()


def sidecars(**options):
    files = resolve("org/name", **options).sidecars
    return {name: path.read_bytes() for name, path in files.items()}


def serve(server, files):
    server.answers |= {f"/org/name/resolve/main/{name}": data for name, data in files.items()}


def serve_list(server, folder, names):
    entries = [{"type": "file", "path": name, "size": 1, "oid": ""} for name in names]
    path = f"/api/models/org/name/tree/main{folder}?recursive=false&expand=false"
    server.answers[path] = json.dumps(entries).encode()


def test_sidecars_are_kept_with_the_file_until_a_refresh(server, tmp_path):
    tools = "additional_chat_templates/tools.jinja"
    files = {"tokenizer_config.json": b"config", "chat_template.jinja": b"chat", tools: b"tools"}
    serve(server, {"tokenizer.json": b"json", **files})
    serve_list(server, "/additional_chat_templates", [tools])
    assert sidecars() == files
    server.answers = {JSON: b"json"}
    server.requests.clear()
    shutil.rmtree(tmp_path / "hub")
    assert (sidecars(), server.requests) == (files, [])
    assert sidecars(refresh=True) == sidecars() == {}


def test_a_404_that_gives_no_reason_is_an_absent_file(server):
    serve(server, {"tokenizer.json": (404, ""), "vocab.txt": b"txt", "config.json": (404, "")})
    assert (content(), sidecars()) == (b"txt", {})


def test_a_sidecar_that_fails_to_download_is_not_taken_for_absent(server):
    serve(server, {"tokenizer.json": b"json", "tokenizer_config.json": (403, "")})
    with pytest.raises(FileError, match="403"):
        content()


def test_offline_the_hubs_own_cache_serves_until_the_hub_is_back(server, monkeypatch):
    serve(server, {"vocab.txt": b"txt", "config.json": b"config"})
    hf_hub_download("org/name", "vocab.txt")
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    assert (content(), sidecars()) == (b"txt", {})
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", False)
    assert sidecars() == {"config.json": b"config"}


def test_only_the_start_of_a_gguf_file_is_downloaded(server, monkeypatch):
    monkeypatch.setattr(_hub, "_GGUF_BYTES", 1000)
    serve(server, {"mine.gguf": b"GGUF" + bytes(1 << 20)})
    serve_list(server, "", ["README.md", "mine.gguf"])
    assert content() == b"GGUF" + bytes(996)


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize(
    ("large", "size"), [("tokenizer.json", 101), ("tokenizer_config.json", 11), ("config.json", 6)]
)
def test_a_file_past_the_limits_is_not_downloaded(server, monkeypatch, refresh, large, size):
    monkeypatch.setattr(_hub, "LARGEST_FILE", 100)
    monkeypatch.setattr(_hub, "LARGEST_SIDECARS", 10)
    files = {"tokenizer.json": b"a" * 100, "tokenizer_config.json": b"b" * 5}
    serve(server, files | {large: bytes(size)})
    with pytest.raises(UnsupportedError, match=f"^{large} in the hub .* has {size} bytes"):
        content(refresh=refresh)
    assert f"/org/name/resolve/main/{large}" not in server.downloads

    serve(server, files | {"config.json": b"c" * 5})
    assert content(refresh=True) == files["tokenizer.json"]
    assert JSON in server.downloads


def test_the_hub_is_asked_again_only_on_refresh(server, tmp_path):
    server.answers[JSON] = b"old"
    assert content() == b"old"
    server.answers[JSON] = b"new"
    server.requests.clear()
    shutil.rmtree(tmp_path / "hub")
    assert (content(), server.requests) == (b"old", [])
    assert content(refresh=True) == content() == b"new"


def test_a_copy_with_no_checksum_still_serves_offline(server, tmp_path):
    server.answers[JSON] = b"file"
    resolve("org/name").path.with_name("checksum").unlink()
    server.answers.clear()
    shutil.rmtree(tmp_path / "hub")
    assert content() == b"file"


def test_a_copy_is_read_again_only_if_it_has_changed(server, settled, monkeypatch):
    server.answers[JSON] = b"file"
    assert content() == content()
    monkeypatch.delattr(_hub, "_checksum")
    assert content() == b"file"


def test_each_revision_has_its_own_copy(server):
    server.answers = {JSON: b"main", JSON.replace("main", "refs%2Fpr%2F1"): b"proposed"}
    for _ in range(2):
        assert (content(), content(revision="refs/pr/1")) == (b"main", b"proposed")


def test_a_repository_with_no_json_gives_its_model_file(server):
    server.answers = {JSON: b"json", MODEL: b"model"}
    assert content() == b"json"
    del server.answers[JSON]
    assert content(refresh=True) == content() == b"model"


@pytest.mark.parametrize("path", [JSON, MODEL])
def test_the_hubs_own_cache_serves_when_ours_is_unwritable(server, monkeypatch, unwritable, path):
    monkeypatch.setenv("TOKSMITH_CACHE", str(unwritable))
    server.answers[path] = b"file"
    assert content() == b"file"
    server.requests.clear()
    assert (content(), server.requests) == (b"file", [])


def test_a_download_works_with_no_writable_cache(server, monkeypatch, unwritable):
    monkeypatch.setenv("TOKSMITH_CACHE", str(unwritable))
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(unwritable))
    server.answers[MODEL] = b"file"
    assert content() == b"file"


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize(
    ("answer", "error", "cause"),
    [
        ((403, "GatedRepo"), FileError, "is gated.*HF_TOKEN"),
        ((404, "RepoNotFound"), NotFoundError, "no file, folder or hub repository 'org/name'"),
        ((404, "RevisionNotFound"), NotFoundError, "no revision 'main'"),
        ((404, "EntryNotFound"), NotFoundError, "has no tokenizer.json"),
        ((403, ""), FileError, "Can't download org/name.*403.*toksmith pull"),
    ],
)
def test_a_refusal_is_explained(server, refresh, answer, error, cause):
    server.answers[JSON] = answer
    with pytest.raises(error, match=cause):
        content(refresh=refresh)


def test_offline_only_what_was_loaded_before_resolves(server, monkeypatch):
    server.answers[JSON] = b"file"
    content()
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", True)
    with pytest.raises(FileError, match="HF_HUB_OFFLINE"):
        resolve("org/other")
    with pytest.raises(FileError, match="HF_HUB_OFFLINE"):
        content(refresh=True)
    assert content() == b"file"


def test_a_hub_that_cant_be_reached_is_explained(server):
    server.shutdown()
    server.server_close()
    with pytest.raises(FileError, match=r"Can't download org/name.*connection"):
        content(refresh=True)


def test_a_cached_file_is_found_with_no_heavy_import(server):
    server.answers[JSON] = b"file"
    content()
    write_atomically(cache_folder() / "openai" / OPENAI_FILES["r50k_base"].name, b"")
    script = """if True:
        import hashlib, sys
        from toksmith._sources import OPENAI_FILES as FILES, resolve
        FILES["r50k_base"] = FILES["r50k_base"]._replace(sha256=hashlib.sha256().hexdigest())
        resolve("org/name"), resolve("r50k_base")
        print(*sys.modules)
    """
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"huggingface_hub", "urllib.request", "msgspec", "toksmith.spec", "toksmith.formats"}
    assert heavy.isdisjoint(imported)
