import base64
import os
import random
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import toksmith
from toksmith._engine import Compiled, cache

PATTERN = r"\S+|\s+"


def write_ranks(path, last):
    tokens = [bytes([byte]) for byte in range(256)] + [last]
    path.write_bytes(b"".join(b"%s %d\n" % (base64.b64encode(t), i) for i, t in enumerate(tokens)))
    return path


@pytest.fixture
def folder(tmp_path, monkeypatch):
    monkeypatch.setenv("TOKSMITH_CACHE", str(tmp_path / "cache"))
    return tmp_path / "cache" / "compiled"


@pytest.fixture
def ranks(tmp_path):
    return write_ranks(tmp_path / "own.tiktoken", b"ab")


def test_a_second_load_neither_reads_the_source_nor_compiles(folder, ranks, settled, monkeypatch):
    first = toksmith.load(ranks, pattern=PATTERN)
    monkeypatch.delattr(Compiled, "from_spec")
    monkeypatch.delattr("toksmith._loading.loader.image_key")
    second = toksmith.load(ranks, pattern=PATTERN)
    assert second.encode("ab a") == [256, 32, 97]
    assert second.spec == first.spec


def test_a_copy_of_the_source_shares_its_image(folder, ranks, tmp_path):
    (tmp_path / "copy").mkdir()
    for path in (ranks, write_ranks(tmp_path / "copy" / ranks.name, b"ab")):
        toksmith.load(path, pattern=PATTERN)
    assert len(list(folder.glob("*.image"))) == 1


def test_a_source_changed_with_its_size_and_date_kept_is_read_again(folder, ranks):
    assert toksmith.load(ranks, pattern=PATTERN).encode("ab") == [256]
    before = ranks.stat()
    os.utime(write_ranks(ranks, b"ba"), ns=(before.st_atime_ns, before.st_mtime_ns))
    assert toksmith.load(ranks, pattern=PATTERN).encode("ab") == [97, 98]


def test_a_sidecar_that_comes_changes_or_goes_is_noticed(folder, ranks, settled):
    def limit():
        return toksmith.load(ranks.parent, pattern=PATTERN).spec.config.max_length

    sidecar = ranks.with_name("tokenizer_config.json")
    assert limit() is None
    for length in (8, 16):
        sidecar.write_text(f'{{"model_max_length": {length}}}')
        assert limit() == length
    assert toksmith.load(ranks, pattern=PATTERN).spec.config.max_length is None
    sidecar.unlink()
    assert limit() is None


def test_other_options_get_another_image(folder, ranks, settled):
    assert toksmith.load(ranks, pattern=PATTERN).encode("ab") == [256]
    assert toksmith.load(ranks, pattern=".").encode("ab") == [97, 98]
    assert toksmith.load(ranks, pattern=".", special_tokens={"<s>": 300}).vocab_size == 301


@pytest.mark.parametrize("kind", ["*.image", "*.source"])
def test_a_damaged_cache_file_is_made_again(folder, ranks, settled, kind):
    toksmith.load(ranks, pattern=PATTERN)
    [path] = folder.glob(kind)
    whole = path.read_bytes()
    rng = random.Random(0)
    damaged = [b"", whole[:7], whole[:-1], whole + b"\0", bytes(len(whole))]
    for at in [0, 8, 15, 16, 48, 56, *rng.sample(range(len(whole)), 8)]:
        damaged.append(whole[:at] + bytes([whole[at] ^ 0x80]) + whole[at + 1 :])
    for data in damaged:
        path.unlink()
        path.write_bytes(data)
        assert toksmith.load(ranks, pattern=PATTERN).encode("ab a") == [256, 32, 97]
        assert path.read_bytes() == whole


@pytest.mark.parametrize("content", ["b''", "bytes(path.stat().st_size)"])
def test_a_tokenizer_in_use_outlives_whatever_is_copied_over_its_image(folder, ranks, content):
    toksmith.load(ranks, pattern=PATTERN)
    [image] = folder.glob("*.image")
    program = f"""
import pathlib, toksmith
tok = toksmith.load({str(ranks)!r}, pattern={PATTERN!r})
path = pathlib.Path({str(image)!r})
path.write_bytes({content})
assert tok.encode("ab a") == [256, 32, 97] and tok.decode([256]) == "ab" and tok.spec.model
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_a_cache_that_cannot_be_written_only_makes_loading_slower(ranks, settled, monkeypatch):
    monkeypatch.setenv("TOKSMITH_CACHE", str(ranks / "not a folder"))
    assert toksmith.load(ranks, pattern=PATTERN).encode("ab") == [256]


def test_the_oldest_images_go_when_the_cache_is_full(folder, ranks, monkeypatch):
    toksmith.load(ranks, pattern=PATTERN)
    [old] = folder.glob("*.image")
    os.utime(old, (0, 0))
    monkeypatch.setattr(cache, "_MOST_BYTES", old.stat().st_size * 3 // 2)
    toksmith.load(ranks, pattern=".")
    assert not old.exists()
    assert len(list(folder.glob("*.image"))) == 1


def test_a_first_load_leaves_the_collector_and_forking_alone(folder, ranks):
    program = f"""
import gc, os, random, logging, threading, concurrent.futures.thread
gc.disable = gc.freeze = gc.set_threshold = os.register_at_fork = None
import toksmith, toksmith.compat.tiktoken
toksmith.load({str(ranks)!r}, pattern={PATTERN!r})
"""
    subprocess.run([sys.executable, "-c", program], check=True)


def test_an_edit_in_a_checkout_counts_with_no_new_build(folder, ranks, tmp_path):
    package = shutil.copytree(Path(toksmith.__file__).parent, tmp_path / "src" / "toksmith")
    shutil.copy(toksmith._kernel.__file__, package)
    (tmp_path / "CMakeLists.txt").touch()
    load = f"import toksmith; toksmith.load({str(ranks)!r}, pattern={PATTERN!r})"
    path = os.pathsep.join([str(package.parent), *sys.path])

    def images_after_a_load():
        # With -S, no editable install can lead the import back to the real sources.
        program = [sys.executable, "-S", "-c", load]
        subprocess.run(program, env=os.environ | {"PYTHONPATH": path}, check=True)
        return len(list(folder.glob("*.image")))

    assert images_after_a_load() == images_after_a_load() == 1
    with (package / "_engine" / "compiler.py").open("a") as source:
        source.write("# An edit.\n")
    assert images_after_a_load() == 2


def test_a_cached_load_imports_no_heavy_package(gpt2):
    program = "import sys, toksmith; toksmith.load('gpt2').encode('a'); print(*sys.modules)"
    modules = subprocess.check_output([sys.executable, "-c", program], text=True).split()
    assert {"numpy", "msgspec", "regex", "huggingface_hub", "click", "rich"}.isdisjoint(modules)
