import hashlib
import json
import shutil
import sys
from pathlib import Path

import pytest
import tiktoken
import tiktoken_ext

from toksmith._loading import openai
from toksmith.compat import tiktoken as ours
from toksmith.compat.tiktoken import _openai_public
from toksmith.formats._published import OPENAI_FILES

PLUGIN = """
def mine():
    ranks = {bytes([byte]): byte for byte in range(256)}
    return dict(name="mine", pat_str=".+", mergeable_ranks=ranks, special_tokens={"<e>": 256})
"""


@pytest.fixture
def plugin(tmp_path, monkeypatch):
    monkeypatch.setattr(tiktoken_ext.__spec__, "submodule_search_locations", [str(tmp_path)])
    monkeypatch.setattr(tiktoken_ext, "__path__", [str(tmp_path)])
    yield lambda last_line: (tmp_path / "mine.py").write_text(PLUGIN + last_line)
    del sys.modules["tiktoken_ext.mine"]


def test_the_names_are_tiktokens():
    assert ours.list_encoding_names() == tiktoken.list_encoding_names()


@pytest.mark.parametrize("name", ["gpt-4o", "cl100k", "bert", None, []])
def test_any_other_name_is_a_value_error(name):
    with pytest.raises(ValueError, match=r"Unknown encoding .*cl100k_base|is a str"):
        ours.get_encoding(name)


def test_a_plugin_adds_an_encoding(plugin):
    plugin("ENCODING_CONSTRUCTORS = {'mine': mine}")
    assert ours.list_encoding_names()[-1] == "mine"
    assert ours.get_encoding("mine").encode("a<e>", allowed_special="all") == [97, 256]


@pytest.mark.parametrize(
    ("line", "cause"), [("", "has no"), ("ENCODING_CONSTRUCTORS = {'gpt2': mine}", "second time")]
)
def test_a_broken_plugin_is_named_every_time(plugin, line, cause):
    plugin(line)
    for _ in range(2):
        with pytest.raises(ValueError, match=f"tiktoken_ext.mine .*{cause}"):
            ours.get_encoding("gpt2")


def test_a_caller_can_replace_a_constructor():
    ours.list_encoding_names()
    ours.registry.ENCODING_CONSTRUCTORS["o200k_base"] = _openai_public.gpt2
    assert ours.get_encoding("o200k_base").n_vocab == 50257


def test_gpt2_is_taken_from_tiktokens_cache_first(monkeypatch):
    data = json.dumps({"Ġa": 0, "<|endoftext|>": 1}).encode()
    monkeypatch.setattr(_openai_public, "_GPT2_SHA256", hashlib.sha256(data).hexdigest())
    openai.write_atomically(openai.in_tiktoken_cache(_openai_public._GPT2_URL), data)
    assert _openai_public.gpt2()["mergeable_ranks"] == {b" a": 0}


@pytest.mark.shared
@pytest.mark.parametrize("name", OPENAI_FILES)
def test_openais_encodings_are_tiktokens_and_fill_its_cache(shared, tmp_path, monkeypatch, name):
    monkeypatch.setenv("TOKSMITH_CACHE", str(tmp_path / "cache"))
    mirror = Path(tmp_path, "mirror", OPENAI_FILES[name].name)
    mirror.parent.mkdir()
    if name == "r50k_base":
        ours.load.dump_tiktoken_bpe(_gpt2_ranks(shared), mirror)
    else:
        shutil.copy(next(shared.glob(f"vocab/*/{mirror.name}")), mirror)

    mine = ours.get_encoding(name)
    theirs = tiktoken.get_encoding(name)  # which can only read the cache
    for attribute in "name", "n_vocab", "_pat_str", "_special_tokens", "_mergeable_ranks":
        assert getattr(mine, attribute) == getattr(theirs, attribute)
    assert getattr(_openai_public, name)()["mergeable_ranks"] == theirs._mergeable_ranks
    text = " naïve ".join(theirs.special_tokens_set)
    ids = theirs.encode(text, allowed_special="all")
    assert mine.encode(text, allowed_special="all") == ids
    assert mine.decode(ids) == theirs.decode(ids)


def _gpt2_ranks(shared):
    folder = shared / "vocab" / "gpt2"
    return ours.load.data_gym_to_mergeable_bpe_ranks(folder / "merges.txt", folder / "vocab.json")
