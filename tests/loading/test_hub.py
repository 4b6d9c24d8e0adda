import itertools
import json
import shutil
import subprocess
import sys
from contextlib import suppress

import pytest
from families import family
from huggingface_hub import constants, hf_hub_download, snapshot_download
from huggingface_hub.errors import EntryNotFoundError

from toksmith import audit
from toksmith._loading import HubAccess, hub, resolve
from toksmith._loading.hub import client as hub_client
from toksmith._loading.hub import commit as hub_commit
from toksmith._support.cache import cache_folder
from toksmith._support.storing import write_atomically
from toksmith.errors import ArgumentError, FileError, NotFoundError, UnsupportedError
from toksmith.formats._published import OPENAI_FILES

JSON = "/org/name/resolve/main/tokenizer.json"
MODEL = "/org/name/resolve/main/tokenizer.model"


def content(**options):
    return resolve("org/name", **options).path.read_bytes()


def sidecars(**options):
    files = resolve("org/name", **options).sidecars
    return {name: path.read_bytes() for name, path in files.items()}


def serve(server, files):
    server.answers |= {f"/org/name/resolve/main/{name}": data for name, data in files.items()}


def test_sidecars_are_kept_with_the_file_until_a_refresh(server, tmp_path):
    tools = "additional_chat_templates/tools.jinja"
    files = {"tokenizer_config.json": b"config", "chat_template.jinja": b"chat", tools: b"tools"}
    serve(server, {"tokenizer.json": b"json", **files})
    assert sidecars() == files
    server.answers = {JSON: b"json"}
    server.requests.clear()
    shutil.rmtree(tmp_path / "hub")
    assert (sidecars(), server.requests) == (files, [])
    assert sidecars(refresh=True) == sidecars() == {}


def test_a_404_that_gives_no_reason_is_an_absent_file(server):
    serve(server, {"tokenizer.json": (404, ""), "vocab.txt": b"txt", "config.json": (404, "")})
    assert (content(), sidecars()) == (b"txt", {})


@pytest.mark.parametrize("refresh", [False, True])
@pytest.mark.parametrize(
    ("large", "size"), [("tokenizer.json", 101), ("tokenizer_config.json", 11), ("config.json", 6)]
)
def test_a_file_past_the_limits_is_not_downloaded(server, monkeypatch, refresh, large, size):
    monkeypatch.setattr(hub_commit, "LARGEST_FILE", 100)
    monkeypatch.setattr(hub_commit, "LARGEST_SIDECARS", 10)
    files = {"tokenizer.json": b"a" * 100, "tokenizer_config.json": b"b" * 5}
    serve(server, files | {large: bytes(size)})
    with pytest.raises(UnsupportedError, match=f"^{large} in the hub .* has {size} bytes"):
        content(refresh=refresh)
    assert not any(path.endswith(f"/{large}") for path in server.downloads)

    serve(server, files | {"config.json": b"c" * 5})
    assert content(refresh=True) == files["tokenizer.json"]
    assert any(path.endswith("/tokenizer.json") for path in server.downloads)


def test_the_hub_is_asked_again_only_on_refresh(server, tmp_path):
    server.answers[JSON] = b"old"
    assert content() == b"old"
    server.answers[JSON] = b"new"
    server.requests.clear()
    shutil.rmtree(tmp_path / "hub")
    assert (content(), server.requests) == (b"old", [])
    assert content(refresh=True) == content() == b"new"


def test_a_copy_is_read_again_only_if_it_has_changed(server, settled, monkeypatch):
    server.answers[JSON] = b"file"
    assert content() == content()
    monkeypatch.delattr(hub, "_checksum")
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
        from toksmith._loading import resolve
        from toksmith.formats import OPENAI_FILES as FILES
        FILES["r50k_base"] = FILES["r50k_base"]._replace(sha256=hashlib.sha256().hexdigest())
        resolve("org/name"), resolve("r50k_base")
        print(*sys.modules)
    """
    imported = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    heavy = {"huggingface_hub", "urllib.request", "msgspec", "toksmith.spec"}
    assert heavy.isdisjoint(imported)
    of_formats = {name for name in imported if name.startswith("toksmith.formats.")}
    light = ("_folders", "_published", "_source", "_table")
    assert of_formats == {f"toksmith.formats.{name}" for name in light}


def version(number):
    names = ("tokenizer.json", "tokenizer_config.json", "chat_template.jinja")
    return {name: f"{name} {number:03}".encode() for name in names}


def files(**options):
    source = resolve("org/name", **options)
    paths = {source.path.name: source.path, **(source.sidecars or {})}
    return {name: path.read_bytes() for name, path in paths.items()}


def put_in_the_hubs_cache(*names):
    for name in names:
        with suppress(EntryNotFoundError):
            hf_hub_download("org/name", name)


def go_offline(monkeypatch, is_offline=True):
    monkeypatch.setattr(constants, "HF_HUB_OFFLINE", is_offline)


@pytest.mark.parametrize("cached", [*version(1), "added_tokens.json"])
def test_a_part_in_the_hubs_cache_is_not_mixed_with_a_later_commit(server, cached):
    serve(server, version(1))
    put_in_the_hubs_cache(cached)
    later = version(2) | {"added_tokens.json": b"new"}
    serve(server, later)
    assert files() == files() == later


@pytest.mark.parametrize("serves_commits", [True, False])
@pytest.mark.parametrize("moment", range(0, 24, 3))
def test_a_repository_may_move_on_between_any_two_requests(server, moment, serves_commits):
    def move(request):
        if len(server.requests) > moment:
            serve(server, version(2))
        return None if serves_commits or "/main" in request.path else (404, "")

    serve(server, version(1))
    server.on_request = move
    assert files() in (version(1), version(2))
    assert files(refresh=True) == version(2)


def test_a_repository_that_moves_on_at_every_request_still_loads(server):
    server.on_request = lambda _: serve(server, version(len(server.requests)))
    assert files() in map(version, range(5))


def test_a_mirror_that_forgets_a_commit_does_not_make_its_sidecars_absent(server):
    def forget(request):
        if not any(path.endswith("tokenizer_config.json") for path in server.requests):
            return None
        serve(server, version(2))
        return (404, "") if next(iter(server.commits)) in request.path else None

    serve(server, version(1))
    server.on_request = forget
    assert files() == version(2)


def test_an_update_leaves_the_files_of_a_loaded_tokenizer_alone(server):
    serve(server, version(1))
    before = resolve("org/name")
    serve(server, version(2))
    assert files(refresh=True) == version(2)
    assert before.path.read_bytes() == version(1)["tokenizer.json"]


def keep_undated(tmp_path, contents):
    for name, data in contents.items():
        (tmp_path / name).write_bytes(data)
    paths = {name: tmp_path / name for name in contents}
    hub._copy(paths, cache_folder() / "hub" / "org" / "name@main")


def test_a_copy_from_no_known_commit_serves_only_until_the_hub_answers(
    server, tmp_path, monkeypatch
):
    keep_undated(tmp_path, version(1))
    serve(server, version(2))
    go_offline(monkeypatch)
    assert files() == version(1)
    go_offline(monkeypatch, False)
    assert files() == version(2)


def test_a_copy_that_is_seen_to_be_a_mixture_is_not_served_offline(server, tmp_path, monkeypatch):
    mixture = {}
    for number, name in enumerate(["tokenizer.json", "tokenizer_config.json"]):
        serve(server, version(number))
        put_in_the_hubs_cache(name)
        mixture[name] = version(number)[name]
    keep_undated(tmp_path, mixture)
    go_offline(monkeypatch)
    with pytest.raises(FileError, match="HF_HUB_OFFLINE"):
        files()


@pytest.mark.parametrize("method", ["HEAD", "GET"])
@pytest.mark.parametrize("name", ["tokenizer_config.json", "vocab.txt", "additional_chat"])
@pytest.mark.parametrize("answer", [(401, ""), (403, ""), (403, "GatedRepo"), (501, "")])
def test_a_refusal_is_no_absent_file_and_leaves_nothing_behind(server, method, name, answer):
    right = {"vocab.txt": b"txt", "tokenizer_config.json": b"config", "chat_template.jinja": b"a"}
    right["additional_chat_templates/tools.jinja"] = b"b"
    serve(server, right)
    if name != "vocab.txt":
        put_in_the_hubs_cache("vocab.txt")
    server.on_request = lambda r: answer if name in r.path and r.command == method else None
    with pytest.raises(FileError):
        files()
    server.on_request = lambda _: None
    assert files() == right


@pytest.mark.parametrize("status", [408, 429, 500, 502, 503, 504])
def test_a_failure_that_may_pass_is_tried_again_a_few_times(server, status):
    serve(server, version(1))
    server.on_request = lambda _: (status, "")
    with pytest.raises(FileError, match=str(status)):
        files()
    # huggingface_hub 1.0 makes six tries of its own after a 429.
    assert len(server.requests) in (len(hub_client.PAUSES) + 1, 6)

    failures = [(status, "")] * 2
    server.on_request = lambda r: failures.pop() if failures and "config" in r.path else None
    assert (files(), failures) == (version(1), [])


def test_a_503_in_place_of_a_body_is_tried_again(server):
    serve(server, version(1))
    answers = itertools.cycle([(503, ""), None])
    server.on_request = lambda r: (
        next(answers) if r.command == "GET" and "/resolve/" in r.path else None
    )
    assert files() == version(1)


@pytest.mark.parametrize("name", ["tokenizer.json", "model.gguf"])
def test_a_body_that_is_cut_off_is_not_kept(server, monkeypatch, name):
    monkeypatch.setattr("time.sleep", lambda _: None)
    serve(server, {name: bytes(1000)})
    server.cut_after = 500
    with pytest.raises(FileError, match="Can't download"):
        content()
    server.cut_after = None
    assert content() == bytes(1000)


def test_offline_a_sidecar_that_may_exist_is_not_taken_for_absent(server, monkeypatch):
    serve(server, {"vocab.txt": b"txt", "tokenizer_config.json": b"cased"})
    put_in_the_hubs_cache("vocab.txt")
    go_offline(monkeypatch)
    with pytest.raises(FileError, match=r"tokenizer_config\.json.*load the folder") as caught:
        files()
    folder = str(caught.value).rpartition("folder ")[2].removesuffix(".")
    assert resolve(folder).path.read_bytes() == b"txt"
    go_offline(monkeypatch, False)
    assert sidecars() == {"tokenizer_config.json": b"cased"}


@pytest.mark.parametrize("outage", ["offline", "503"])
def test_in_an_outage_what_transformers_fetched_is_enough(server, monkeypatch, outage):
    serve(server, version(1))
    asked = ["config.json", "added_tokens.json", "special_tokens_map.json", *version(1)]
    put_in_the_hubs_cache(*asked)
    go_offline(monkeypatch, outage == "offline")
    server.on_request = lambda _: (503, "")
    assert files() == version(1)
    assert not (cache_folder() / "hub").exists()


@pytest.mark.parametrize(
    ("main", "config", "serves"),
    [
        ("tokenizer.json", b"{}", True),
        ("vocab.txt", b"{}", True),
        ("spiece.model", b'{"tokenizer_class": "T5Tokenizer"}', True),
        ("spiece.model", b"{}", False),
    ],
)
def test_offline_config_json_is_needed_only_for_a_sentencepiece_models_class(
    server, monkeypatch, main, config, serves
):
    own = {main: b"pieces", "tokenizer_config.json": config}
    serve(server, own | {"config.json": b"{}"})
    absent = ["tokenizer.json", "added_tokens.json", "special_tokens_map.json"]
    put_in_the_hubs_cache(*own, *absent, "chat_template.jinja")
    go_offline(monkeypatch)
    if serves:
        assert files() == own
    else:
        with pytest.raises(FileError, match=r"none of config\.json"):
            files()


@pytest.mark.parametrize("keeps_lists", [True, False], ids=["as-installed", "as-version-1.0"])
def test_offline_a_snapshot_serves_if_it_has_all_the_tokenizers_files(
    server, monkeypatch, keeps_lists
):
    if not keeps_lists:
        monkeypatch.setattr(hub_commit, "_cached_tree", lambda *_: None)
    serve(server, version(1) | {".gitattributes": b"*.bin filter=lfs"})
    snapshot_download("org/name", allow_patterns="*.json")
    go_offline(monkeypatch)
    with pytest.raises(FileError, match=r"chat_template\.jinja"):
        files()
    go_offline(monkeypatch, False)
    snapshot_download("org/name")
    go_offline(monkeypatch)
    assert files() == version(1)


QUANTIZED = [
    ["Qwen3-8B-Q4_K_M.gguf", "Qwen3-8B-Q8_0.gguf", "Qwen3-8B-UD-IQ2_XXS.gguf", "Qwen3-8B.gguf"],
    ["m.Q4_0_4_4.gguf", "m.f16.gguf", "m.i1-IQ4_NL.gguf", "mmproj-F16.gguf", "imatrix.gguf"],
    ["a-fp16-00001-of-00002.gguf", "a-fp16-00002-of-00002.gguf", "a-q5_k_m.gguf"],
    ["BF16/big-BF16-00001-of-00009.gguf", "Q2_K/big-Q2_K-00001-of-00002.gguf", "README.md"],
]


@pytest.mark.parametrize("names", QUANTIZED)
def test_the_start_of_one_quantization_stands_for_all(server, monkeypatch, tmp_path, names):
    monkeypatch.setattr(hub_client, "_GGUF_BYTES", 1000)
    contents = {name: name.encode().ljust(5000) for name in names}
    serve(server, contents)
    assert content() == contents[names[0]][:1000]
    assert sum(path.endswith(".gguf") for path in server.downloads) == 1
    assert content(subfolder=names[1]) == contents[names[1]][:1000]
    for name, data in contents.items():
        write_atomically(tmp_path / "local" / name, data)
    assert resolve(tmp_path / "local").path == tmp_path / "local" / names[0]


def test_of_several_models_in_a_repository_one_must_be_named(server):
    serve(server, {"llama-Q4_0.gguf": b"llama", "qwen-Q4_0.gguf": b"qwen", "config.json": b"{}"})
    with pytest.raises(ArgumentError, match=r"llama-Q4_0\.gguf, qwen-Q4_0\.gguf.*subfolder="):
        content()
    assert files(subfolder="qwen-Q4_0.gguf") == {"qwen-Q4_0.gguf": b"qwen"}
    with pytest.raises(NotFoundError, match=r"has no qwen\.gguf\. It has .*qwen-Q4_0\.gguf"):
        content(subfolder="qwen.gguf")


def test_each_subfolder_is_a_tokenizer_of_its_own(server, monkeypatch, tmp_path):
    first = version(1) | {"additional_chat_templates/tools.jinja": b"tools"}
    folders = {"tokenizer": first, "text/tokenizer_2": version(2)}
    for folder, contents in folders.items():
        serve(server, {f"{folder}/{name}": data for name, data in contents.items()})
    serve(server, {"config.json": b"of the whole"})
    with pytest.raises(NotFoundError, match="It has tokenizer/, text/; name one as subfolder="):
        files()
    for _ in range(2):
        assert {folder: files(subfolder=f"{folder}/") for folder in folders} == folders
        go_offline(monkeypatch)


def test_a_subfolder_of_a_local_folder_is_never_sought_online(server, tmp_path):
    write_atomically(tmp_path / "work/org/name/tokenizer/vocab.txt", b"local")
    assert content(subfolder="tokenizer") == b"local"
    with pytest.raises(NotFoundError, match="tokeniser"):
        content(subfolder="tokeniser")
    assert server.requests == []


@pytest.mark.parametrize(
    ("source", "subfolder"), [("org/name", "../other"), ("org/name", "/a"), ("o200k_base", "a")]
)
def test_a_subfolder_is_inside_a_folder_or_a_repository(source, subfolder):
    with pytest.raises(ArgumentError, match="subfolder="):
        resolve(source, subfolder=subfolder)


def test_a_callers_own_cache_and_token_are_used_throughout(server, tmp_path):
    tokens = set()
    server.on_request = lambda request: tokens.add(request.headers["Authorization"])
    serve(server, version(1))
    access = HubAccess(tmp_path / "mine", "hf_mine")
    with pytest.raises(FileError, match="local_files_only"):
        files(access=access._replace(local_files_only=True))
    assert server.requests == []
    assert (
        files(access=access) == files(access=access._replace(local_files_only=True)) == version(1)
    )
    assert tokens == {"Bearer hf_mine"}
    assert not (tmp_path / "hub").exists()


def test_a_lock_remembers_the_subfolder(server, tmp_path):
    data = family("byte merges").save(tmp_path / "local/inner/tokenizer.json").read_bytes()
    serve(server, {"inner/tokenizer.json": data})
    for source in ("org/name", tmp_path / "local"):
        audit.lock(source, tmp_path / "a.lock", subfolder="inner")
        assert audit.verify(tmp_path / "a.lock")


def test_a_named_vocabulary_takes_the_sidecars_that_share_its_prefix(server):
    serve(server, {"src-vocab.json": b"vocab", "src-merges.txt": b"own", "merges.txt": b"other"})
    assert files(subfolder="src-vocab.json") == {"src-vocab.json": b"vocab", "merges.txt": b"own"}


def test_commands_take_a_subfolder(server, tmp_path):
    tok = family("byte merges")
    serve(server, {"inner/tokenizer.json": tok.save(tmp_path / "a.json").read_bytes()})
    command = [sys.executable, "-m", "toksmith", "pull", "org/name", "--subfolder=inner", "--json"]
    assert json.loads(subprocess.check_output(command))["fingerprint"] == tok.fingerprint


def test_one_503_does_not_bring_out_a_copy_from_no_known_commit(server, tmp_path):
    keep_undated(tmp_path, version(1))
    serve(server, version(2))
    server.on_request = lambda _: (503, "") if len(server.requests) == 1 else None
    assert files() == version(2)


def test_a_repository_whose_class_needs_no_vocabulary_is_its_config(server):
    files = {"tokenizer_config.json": b"{}", "config.json": b'{"tokenizer_class": "ByT5Tokenizer"}'}
    serve(server, files)
    assert content() == files["config.json"]
    assert sidecars() == {"tokenizer_config.json": b"{}"}
