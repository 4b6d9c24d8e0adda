from pathlib import Path

import pytest

from toksmith._loading import resolve
from toksmith.errors import ArgumentError, ArgumentTypeError, NotFoundError
from toksmith.formats import Source

GPT2 = "/openai-community/gpt2/resolve/main/tokenizer.json"


def make(*paths):
    for path in map(Path, paths):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(b"local")


@pytest.mark.parametrize("kind", [str, Path])
def test_a_file_is_named_after_itself_or_its_folder(kind):
    make("mine/tokenizer.json", "mine/ranks.tiktoken")
    assert resolve(kind("mine/tokenizer.json")) == Source(Path("mine/tokenizer.json"), "mine", None)
    assert resolve(kind("mine/ranks.tiktoken")).name == "ranks"


def test_a_folder_offers_its_files_in_order_of_preference():
    names = "tokenizer.json tokenizer.model spiece.model tekken.json vocab.json vocab.txt a.model"
    for name in reversed([*names.split(), "a.tiktoken", "a.gguf", "a.toksmith"]):
        make(f"mine/{name}")
        assert resolve("mine").path == Path("mine", name)


def test_a_split_gguf_model_offers_its_first_shard():
    make("mine/a-00001-of-00002.gguf", "mine/a-00002-of-00002.gguf", "mine/mmproj-a.gguf")
    assert resolve("mine").path.name == "a-00001-of-00002.gguf"


def test_sidecars_go_with_a_folder_and_a_vocabulary_but_no_other_file():
    make("mine/tokenizer.json", "mine/tokenizer_config.json", "mine/vocab.txt")
    make("mine/old-vocab.json", "mine/old-merges.txt")
    assert resolve("mine/tokenizer.json").sidecars is None
    for source in ("mine", "mine/vocab.txt"):
        assert list(resolve(source).sidecars) == ["tokenizer_config.json"]
    assert resolve("mine/old-vocab.json").sidecars == {"merges.txt": Path("mine/old-merges.txt")}


def test_a_folder_with_several_rank_files_asks_which():
    make("mine/a.tiktoken", "mine/b.tiktoken")
    with pytest.raises(ArgumentError, match=r"a\.tiktoken, b\.tiktoken"):
        resolve("mine")


def test_a_folder_with_no_tokenizer_says_what_it_lacks():
    make("mine/config.json")
    with pytest.raises(NotFoundError, match=r"mine holds no tokenizer\.json"):
        resolve("mine")


def test_a_tilde_is_the_home_folder(monkeypatch):
    make("home/tokenizer.json")
    monkeypatch.setenv("HOME", str(Path.cwd() / "home"))
    assert resolve("~").path == Path.cwd() / "home/tokenizer.json"


def test_a_folder_shadows_a_name_only_if_it_holds_a_tokenizer(server):
    server.answers[GPT2] = b"hub"
    make("gpt2/train.py")
    assert resolve("gpt2").path.read_bytes() == b"hub"
    make("gpt2/tokenizer.json")
    assert resolve("gpt2").path.read_bytes() == b"local"
    assert resolve("gpt2", revision="main").path.read_bytes() == b"hub"


@pytest.mark.parametrize(
    "source",
    [Path("gpt2"), "./gpt2", "a/b/c", "models/tokenizer.json", "gpt-4o-copy.tiktoken", "~no/one"],
)
def test_a_missing_path_is_not_looked_for_online(server, source):
    with pytest.raises(NotFoundError, match="no file or folder"):
        resolve(source)
    assert server.requests == []


@pytest.mark.parametrize(
    ("slip", "meant"),
    [("GPT2", "gpt2"), ("o200k-base", "o200k_base"), ("byte", "bytes"), ("llama-3", "llama3")],
)
def test_an_unknown_name_offers_the_nearest(server, slip, meant):
    with pytest.raises(NotFoundError, match=f"Did you mean '{meant}'"):
        resolve(slip)
    assert server.requests == []


@pytest.mark.parametrize(
    ("source", "revision", "error", "cause"),
    [
        (None, None, ArgumentTypeError, "not NoneType"),
        (b"gpt2", None, ArgumentTypeError, "not bytes"),
        ("", None, ArgumentError, "empty"),
        ("a\0b", None, NotFoundError, "no tokenizer"),
        pytest.param("x" * 5000, None, NotFoundError, "no tokenizer", id="too long"),
        ("https://example.invalid/tokenizer.json", None, NotFoundError, "is an address"),
        ("gpt2", 2, ArgumentTypeError, "not int"),
        ("gpt2", "", ArgumentError, "not the name of a branch"),
        ("gpt2", "../main", ArgumentError, "not the name of a branch"),
        ("gpt-4o", "main", ArgumentError, "is for hub repositories"),
        (Path("org/name"), "main", ArgumentError, "is for hub repositories"),
    ],
)
def test_a_wrong_argument_says_what_is_wrong(source, revision, error, cause):
    with pytest.raises(error, match=cause):
        resolve(source, revision=revision)
