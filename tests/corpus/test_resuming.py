"""However a run stops, the same call again gives the bytes of a run that never stopped."""

import errno
import os
import resource
import signal
import sys
from itertools import count
from pathlib import Path

import pytest
from corpus_samples import contents, make_texts, small_tokenizer, write_jsonl
from msgspec.structs import replace

import toksmith
from toksmith import spec
from toksmith.corpus._storage import UNFINISHED, LocalFolder

TOK = small_tokenizer()

pytestmark = pytest.mark.filterwarnings("ignore:.*use of fork:DeprecationWarning")


@pytest.fixture(autouse=True)
def _in_a_folder_with_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    path = Path(write_jsonl("in.jsonl", make_texts(60)))
    path.write_text(path.read_text() + "a bad record\n")


def build(output, tok=TOK, files="in.jsonl", **options):
    defaults = {"shard_size": 6000, "skip_bad": True, "threads": 1}
    return toksmith.corpus.build(tok, files, output, **defaults | options)


def count_words(output):
    toksmith.corpus.count_words("in.jsonl", output, shard_size=6000, skip_bad=True, threads=1)


def killed_at(step, run):
    """Whether `run`, in a child, got as far as its `step`th renaming or removal, and was killed."""
    if child := os.fork():
        status = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        assert status in (0, -signal.SIGKILL)
        return status != 0
    steps, status = count(), 1

    def watch(event, _):
        if event in ("os.rename", "os.remove", "os.rmdir") and next(steps) == step:
            os.kill(os.getpid(), signal.SIGKILL)

    try:
        sys.addaudithook(watch)
        run()
        status = 0
    finally:
        os._exit(status)


@pytest.mark.parametrize(
    "run",
    [
        build,
        lambda output: build(output, format="nanogpt"),
        lambda output: build(output, format="llmc", validation=0.2),
        count_words,
    ],
    ids=["numpy", "nanogpt", "llmc", "words"],
)
def test_a_run_that_is_killed_at_any_step_resumes(run):
    Path("in.jsonl").write_text(Path("in.jsonl").read_text()[:7000])
    run("whole")
    for step in count():
        if not killed_at(step, lambda: run(f"out{step}")):  # noqa: B023
            break
        run(f"out{step}")
        assert contents(f"out{step}") == contents("whole"), step
    assert step > 10


def stopped_halfway():
    assert killed_at(14, lambda: build("out"))
    assert Path("out", UNFINISHED, "done-00000.json").exists()


def inodes():
    return {path.name: path.stat().st_ino for path in Path("out").glob("train-*")}


def test_resuming_keeps_the_finished_shards():
    stopped_halfway()
    first = inodes()["train-00000.ids.npy"]
    build("out", threads=3)
    assert inodes()["train-00000.ids.npy"] == first


def test_a_deleted_shard_is_all_that_is_built_again():
    build("out")
    before, files = contents("out"), inodes()
    build("out")
    assert inodes() == files
    Path("out/train-00001.ids.npy").unlink()
    build("out")
    assert contents("out") == before
    assert inodes()["train-00000.ids.npy"] == files["train-00000.ids.npy"]


def test_a_shard_that_would_not_fill_its_gap_is_refused():
    build("out")
    manifest, source = Path("out/manifest.json").read_bytes(), Path("in.jsonl")
    status = source.stat()
    source.write_bytes(source.read_bytes().replace(b"{", b"[", 1))
    os.utime(source, ns=(status.st_atime_ns, status.st_mtime_ns))
    Path("out/train-00000.ids.npy").unlink()
    with pytest.raises(toksmith.ArgumentError, match="train-00000 came out with other documents"):
        build("out")
    assert Path("out/manifest.json").read_bytes() == manifest
    assert not toksmith.corpus.verify("out")


def test_a_run_with_nothing_to_resume_removes_only_its_own_files():
    assert killed_at(3, lambda: build("out", field="absent", skip_bad=False))
    assert Path("out", UNFINISHED, "plan.json").exists()
    Path("out/train.bin").write_bytes(b"mine")
    with pytest.raises(toksmith.DocumentError):
        build("out", field="absent", skip_bad=False)
    assert contents("out") == {"train.bin": b"mine"}


def test_a_damaged_part_is_not_joined():
    with pytest.raises(toksmith.DocumentError):
        build("out", format="nanogpt", skip_bad=False)
    part = Path("out", UNFINISHED, "train-00000.bin")
    part.write_bytes(part.read_bytes()[::-1])
    with pytest.raises(toksmith.FormatError, match=r"train-00000\.bin: is damaged"):
        build("out", format="nanogpt")
    part.unlink()
    assert build("out", format="nanogpt") == build("whole", format="nanogpt")


def test_a_disk_that_fills_at_any_file_loses_nothing(monkeypatch):
    build("whole")
    real = os.fsync
    for room in range(0, 26, 3):
        syncs = count()

        def fsync(descriptor, syncs=syncs, room=room):
            if next(syncs) >= room:
                raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))
            real(descriptor)

        with monkeypatch.context() as patch:
            patch.setattr(os, "fsync", fsync)
            with pytest.raises(toksmith.FileError, match=r"No space left.*same command resumes"):
                build(f"out{room}")
        assert not Path(f"out{room}/manifest.json").exists()
        build(f"out{room}")
        assert contents(f"out{room}") == contents("whole")


@pytest.mark.parametrize("format", ["numpy", "megatron", "parquet"])
def test_a_write_that_is_cut_short_never_becomes_a_shard(format):
    build("whole", format=format)
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (1000, limits[1]))
    try:
        with pytest.raises(toksmith.FileError, match="can't write to out"):
            build("out", format=format)
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
    assert inodes() == {}
    build("out", format=format)
    assert contents("out") == contents("whole")


def test_a_template_that_makes_other_tokens_special_is_another_build():
    added = (*TOK.spec.added_tokens, spec.AddedToken("<user>", 300))
    template = "{% for m in messages %}<user>{{ m.content }}{% endfor %}"
    config = replace(TOK.spec.config, chat_templates=(("default", template),))
    build("out", small_tokenizer(added_tokens=added))
    with pytest.raises(toksmith.ArgumentError, match="turns was unset and is now '<user>'"):
        build("out", small_tokenizer(added_tokens=added, config=config))


@pytest.mark.filterwarnings("ignore:.*is given twice")
@pytest.mark.parametrize("first_run", [stopped_halfway, lambda: build("out")], ids=["half", "all"])
def test_a_change_is_refused_by_name(first_run):
    first_run()
    write_jsonl("more.jsonl", ["a"])
    before = {name: data for name, data in contents("out").items() if "staging" not in name}
    for change, message in [
        ({"tok": small_tokenizer(eos=300)}, "the tokenizer was v1:"),
        ({"format": "megatron"}, "--format was 'numpy' and is now 'megatron'"),
        ({"eos": False}, "--eos was '<end>' and is now unset"),
        ({"validation": 0.1}, "--validation was 0.0 and is now 0.1"),
        ({"shard_size": 7000}, "--shard-size was 6000 and is now 7000"),
        ({"skip_bad": False}, "--skip-bad was True and is now False"),
        ({"files": ["in.jsonl", "more.jsonl"]}, "the input more.jsonl is new"),
        ({"files": "more.jsonl"}, "the input in.jsonl is no longer given"),
        ({"files": ["in.jsonl"] * 2}, "one is repeated"),
    ]:
        with pytest.raises(toksmith.ArgumentError, match=message):
            build("out", **change)
    Path("in.jsonl").write_text(Path("in.jsonl").read_text().replace("the", "thy"))
    with pytest.raises(toksmith.ArgumentError, match=r"the input in\.jsonl has changed"):
        build("out")
    assert contents("out").items() >= before.items()


def test_two_runs_cannot_share_a_folder():
    with LocalFolder("out").locked(), pytest.raises(toksmith.FileError, match="another run is"):
        build("out")
    assert build("out").documents == 60
