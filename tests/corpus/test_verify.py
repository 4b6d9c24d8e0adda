import random
import shutil

import msgspec
import pytest
from corpus_samples import FORMATS, built, make_texts, small_tokenizer

from toksmith import DocumentError, NotFoundError, ToksmithError, corpus
from toksmith.corpus._storage.manifest import Lengths, to_bytes
from toksmith.corpus._storage.source import Source, parse_manifest

TEXTS = make_texts(12, words=30)


@pytest.fixture(params=[*FORMATS, "packed"])
def folder(request, tmp_path):
    if request.param != "packed":
        return built(tmp_path, TEXTS, format=request.param, validation=0.3)
    corpus.pack(built(tmp_path, TEXTS, validation=0.3), tmp_path / "rows", 64)
    return tmp_path / "rows"


def flipped(data, place, bits):
    return data[:place] + bytes([data[place] ^ bits]) + data[place + 1 :]


def is_blamed(path):
    problems = corpus.verify(path.parent).problems
    return len(problems) == 1 and problems[0].startswith(f"{path}: ")


def test_a_flipped_byte_is_found_in_any_file(folder):
    rng = random.Random(8)
    assert corpus.verify(folder).files == len(list(folder.iterdir())) - 1
    for path in sorted(folder.iterdir()):
        data = path.read_bytes()
        for place in 0, rng.randrange(len(data)), len(data) - 1:
            path.write_bytes(flipped(data, place, 1 << rng.randrange(8)))
            assert is_blamed(path)
        path.write_bytes(data)
    assert corpus.verify(folder)


def test_any_byte_of_the_manifest_is_guarded(tmp_path):
    path = built(tmp_path, TEXTS[:1]) / "manifest.json"
    data, source = path.read_bytes(), Source(path.parent)
    for place in range(len(data)):
        for bits in 1, 2, 0x20, 0x80, 0xFF:
            with pytest.raises(ToksmithError):
                parse_manifest(source, path.name, flipped(data, place, bits))
    for old, new in (b" ", b"\t"), (b"\n", b"\r"), (b"{", b"\xef\xbb\xbf{"):
        path.write_bytes(data.replace(old, new, 1))
        assert is_blamed(path)


def test_a_file_that_is_missing_cut_off_or_too_long_is_found(folder):
    for path in sorted(folder.glob("train*")):
        data = path.read_bytes()
        for changed in data[:-1], b"", data + b"\0":
            path.write_bytes(changed)
            assert is_blamed(path)
        path.unlink()
        assert is_blamed(path)
        path.write_bytes(data)


def test_reading_a_flipped_byte_gives_ids_or_an_error(folder):
    rng, outcomes = random.Random(8), set()
    opened = corpus.open_packed if folder.name == "rows" else corpus.open
    for path in sorted(folder.glob("train*")):
        data = path.read_bytes()
        for _ in range(15):
            path.unlink()
            path.write_bytes(flipped(data, rng.randrange(len(data)), 0xFF))
            try:
                outcomes.add(len(list(opened(folder))))
            except ToksmithError as error:
                outcomes.add(str(error).partition("/train")[0])
        path.write_bytes(data)
    assert outcomes <= {len(opened(folder)), str(folder)}


def test_every_problem_is_listed_with_shards_that_do_not_belong(tmp_path):
    folder = built(tmp_path, make_texts(60, words=30), format="megatron")
    shutil.copy(folder / "train-00000.bin", folder / "old.bin")
    (folder / "README.md").write_text("Notes may lie beside the shards.")
    (folder / "train-00001.idx").unlink()
    (folder / "tokenizer.toksmith").write_bytes(b"")
    named = [problem.partition(": ")[0] for problem in corpus.verify(folder).problems]
    assert named == [f"{folder}/{n}" for n in ("tokenizer.toksmith", "train-00001.idx", "old.bin")]


def test_the_list_of_skipped_records_is_checked(tmp_path):
    path = built(tmp_path, ["a", None], skip_bad=True) / "skipped.jsonl"
    path.write_bytes(flipped(path.read_bytes(), 3, 1))
    assert is_blamed(path)


def test_a_manifest_that_is_sound_but_untrue_is_found(tmp_path):
    folder, replace = built(tmp_path, TEXTS), msgspec.structs.replace
    manifest = corpus.open(folder).manifest
    first, *others = manifest.shards
    outside = replace(manifest.tokenizer.file, name="../tokenizer.toksmith")
    for changes, problem in [
        ({"tokenizer": replace(manifest.tokenizer, file=outside)}, "$.tokenizer.file.name"),
        ({"tokens": 1}, "its totals"),
        ({"tokenizer": replace(manifest.tokenizer, fingerprint="v1:0")}, "its fingerprint"),
        ({"shards": (replace(first, lengths=Lengths()), *others)}, "lengths"),
    ]:
        (folder / "manifest.json").write_bytes(to_bytes(replace(manifest, **changes)))
        assert problem in corpus.verify(folder).problems[0]


def test_an_unfinished_build_fails_and_no_folder_is_an_error(tmp_path):
    with pytest.raises(DocumentError):
        built(tmp_path, [*make_texts(60, words=30), None], small_tokenizer(), threads=1)
    assert "is unfinished" in corpus.verify(tmp_path / "ids").problems[0]
    with pytest.raises(NotFoundError, match="is unfinished"):
        corpus.open(tmp_path / "ids")
    with pytest.raises(NotFoundError, match="no such folder"):
        corpus.verify(tmp_path / "absent")
