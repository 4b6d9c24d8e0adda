"""A folder is written to only if nothing in it would be lost."""

import os
import shutil
from pathlib import Path

import fsspec
import pytest
from corpus_samples import contents, make_texts, small_tokenizer, write_jsonl

from toksmith import ArgumentError, DocumentError, FileError, corpus, load

TOK = small_tokenizer()
TEXTS = make_texts(40)


@pytest.fixture(autouse=True)
def _in_a_folder_with_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl("in.jsonl", TEXTS)
    Path("out").mkdir()


def build(output="out", files="in.jsonl", tok=TOK, **options):
    return corpus.build(tok, files, output, **options)


def parquet(output="out", **options):
    return build(output, format="parquet", **options)


def llmc(output="out", **options):
    return build(output, format="llmc", **options)


def count_words(output="out", files="in.jsonl", **options):
    return corpus.count_words(files, output, **options)


def pack(output="out", length=64, **options):
    build("ids")
    return corpus.pack("ids", output, length, **options)


@pytest.mark.parametrize(
    ("run", "name"),
    [
        (build, "manifest.json"),
        (build, "tokenizer.toksmith"),
        (build, "skipped.jsonl"),
        (build, "train-00007.ids.npy"),
        (parquet, "train-00000.parquet"),
        (parquet, "train-00000-of-00002.parquet"),
        (llmc, "train_001.bin"),
        (count_words, "words-00003.counts"),
        (count_words, ".words.json"),
        (pack, "packed.json"),
        (pack, "train-00009.rows.npy"),
    ],
)
def test_a_file_in_the_way_is_kept_unless_force_is_given(run, name):
    Path("out", name).write_text('{"mine": 1}')
    Path("out/notes.txt").write_text("mine")
    before = contents("out")
    with pytest.raises(FileError, match=f"out/{name} .*so it is kept.*--force"):
        run()
    assert contents("out") == before
    run(force=True)
    run("clean")
    assert contents("out") == contents("clean") | {"notes.txt": b"mine"}


@pytest.mark.parametrize("run", [build, count_words, pack])
def test_other_files_are_no_obstacle(run):
    mine = {"README.md": b"mine", "tokenizer.json": b"{}", "config.json": b"{}"}
    for name, data in mine.items():
        Path("out", name).write_bytes(data)
    run()
    assert contents("out").items() > mine.items()


@pytest.mark.parametrize(("run", "name"), [(llmc, "model.bin"), (count_words, "web.counts")])
def test_a_file_that_a_pattern_would_take_for_a_shard_is_refused_but_never_removed(run, name):
    Path("out", name).write_text("mine")
    with pytest.raises(FileError, match=f"{name} could be taken for a shard"):
        run()
    run(force=True)
    assert Path("out", name).read_text() == "mine"


@pytest.mark.parametrize("output", ["out", "memory://replaced/out"])
def test_force_replaces_another_build_and_leaves_none_of_its_shards(output):
    build(output, shard_size=1000, validation=0.3)
    with pytest.raises(ArgumentError, match="holds another build"):
        llmc(output)
    assert llmc(output, force=True) == llmc("clean")
    files, root = fsspec.url_to_fs(output)
    assert {Path(name).name for name in files.find(root)} == set(contents("clean"))


def test_force_replaces_a_run_that_stopped_and_still_resumes_its_own():
    Path("in.jsonl").write_text(Path("in.jsonl").read_text() + "a bad record\n")
    for size in 1000, 2000:
        with pytest.raises(DocumentError):
            build(shard_size=size, threads=1, force=True)
    first = Path("out/train-00000.ids.npy").stat()
    build(shard_size=2000, skip_bad=True, force=True)
    assert os.path.samestat(first, Path("out/train-00000.ids.npy").stat())
    build("clean", shard_size=2000, skip_bad=True)
    assert contents("out") == contents("clean")


def test_a_forced_run_that_comes_to_nothing_loses_nothing():
    build()
    before = contents("out")
    with pytest.raises(DocumentError, match="no field"):
        build(field="absent", force=True)
    with pytest.raises(ArgumentError, match="a row holds"):
        pack(length=4, method="best-fit", too_long="error", force=True)
    assert contents("out") == before


@pytest.mark.parametrize("run", [build, count_words])
@pytest.mark.parametrize("given", ["out/skipped.jsonl", "out", "out/*.jsonl", "link.jsonl"])
def test_an_input_is_never_replaced(run, given):
    shutil.copy("in.jsonl", "out/skipped.jsonl")
    Path("link.jsonl").symlink_to("out/skipped.jsonl")
    with pytest.raises(ArgumentError, match="is both input and output"):
        run(files=[given, "in.jsonl"], force=True)
    assert contents("out") == {"skipped.jsonl": Path("in.jsonl").read_bytes()}


def test_neither_is_an_input_at_a_url_a_tokenizer_or_a_corpus_being_packed():
    fsspec.filesystem("memory").put_file("in.jsonl", "/kept/skipped.jsonl")
    build()
    before = contents("out")
    for run in (
        lambda: build("memory://kept", "memory://kept/skipped.jsonl", force=True),
        lambda: llmc(tok=load("out/tokenizer.toksmith"), force=True),
        lambda: count_words(like="out/tokenizer.toksmith", force=True),
        lambda: corpus.pack("out", "./out/", 64, force=True),
    ):
        with pytest.raises(ArgumentError, match="is both input and output"):
            run()
    assert contents("out") == before


@pytest.mark.parametrize(
    ("run", "other", "record", "shard"),
    [
        (build, {"eos": False}, "manifest.json", "train-00000.ids.npy"),
        (count_words, {"split_digits": True}, ".words.json", "words-00000.counts"),
        (pack, {"length": 32}, "packed.json", "train-00000.rows.npy"),
    ],
)
def test_modes_and_links_survive(run, other, record, shard):
    Path("out").chmod(0o750)
    Path("link").symlink_to("out")
    run("link")
    Path("out", record).chmod(0o600)
    Path("out", shard).rename("elsewhere").chmod(0o640)
    Path("out", shard).symlink_to("../elsewhere")
    run("link", **other, force=True)
    run("clean", **other)
    assert contents("out") == contents("clean")
    assert Path("link").is_symlink()
    assert Path("out", shard).is_symlink()
    modes = [Path(name).stat().st_mode & 0o777 for name in ("out", f"out/{record}", "elsewhere")]
    assert modes == [0o750, 0o600, 0o640]


@pytest.mark.parametrize("url", ["local://{}/new/dir", "dir://new/dir::file://{}"])
@pytest.mark.parametrize("run", [llmc, count_words, pack])
def test_folders_are_made_on_a_file_system_that_has_them(tmp_path, url, run):
    run(url.format(tmp_path))
    run("clean")
    assert contents("new/dir") == contents("clean")
