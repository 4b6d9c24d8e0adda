import csv
import gzip
import json
import lzma
import re
import shutil
import tracemalloc
import zlib
from pathlib import Path

import fsspec
import pyarrow as pa
import pyarrow.feather
import pyarrow.parquet
import pytest
import xxhash
from corpus_samples import (
    EOS,
    FORMATS,
    contents,
    expected,
    make_texts,
    read_back,
    small_tokenizer,
    write_jsonl,
)

import toksmith
from toksmith import spec
from toksmith._documents import BLOCK_SIZE
from toksmith.corpus import build

TOK = small_tokenizer()
TEXTS = make_texts(200)
SAMPLE = Path(__file__).with_name("version_1")

pytestmark = pytest.mark.usefixtures("_in_a_folder_with_input")


@pytest.fixture
def _in_a_folder_with_input(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_jsonl("in.jsonl", TEXTS)


def write_every_input():
    lines, table = Path("in.jsonl").read_bytes(), pa.table({"text": TEXTS})
    Path("in.jsonl.gz").write_bytes(gzip.compress(lines))
    Path("in.jsonl.xz").write_bytes(lzma.compress(lines))
    Path("in.jsonl.zst").write_bytes(pa.compress(lines, "zstd", asbytes=True))
    pyarrow.parquet.write_table(table, "in.parquet", row_group_size=30)
    pyarrow.feather.write_feather(table, "in.arrow", chunksize=30)
    with Path("in.csv").open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([["n", "text"], *enumerate(TEXTS)])
    files = sorted(Path().glob("in.*"))
    Path("plain.txt").write_bytes(TEXTS[1].encode())
    return [*files, "plain.txt"], TEXTS * len(files) + [TEXTS[1]]


@pytest.mark.parametrize("format", FORMATS)
def test_every_input_reads_back_as_encode_from_every_format(format):
    files, texts = write_every_input()
    manifest = build(TOK, files, "out", format=format, shard_size=20_000)
    assert read_back("out") == expected(TOK, texts, format)
    assert manifest.documents == len(texts)


@pytest.mark.parametrize("format", FORMATS)
def test_a_document_longer_than_a_batch_stays_one_and_on_one_side(gpt2, format):
    long = ["".join(make_texts(300, seed)) * (BLOCK_SIZE // 40_000) for seed in range(2)]
    for number, text in enumerate(long):
        Path(f"{number}.txt").write_bytes(text.encode())
    files = ["in.jsonl", "0.txt", "1.txt", shutil.copy("in.jsonl", "again.jsonl")]
    build(gpt2, files, "out", format=format, validation=0.5)
    held_out = [is_held_out(text, 0.5) for text in TEXTS + long + TEXTS]
    documents = list(
        zip(expected(gpt2, TEXTS + long + TEXTS, format, 50256), held_out, strict=True)
    )
    assert read_back("out") == [ids for ids, held in documents if not held]
    assert read_back("out", "validation") == [ids for ids, held in documents if held]


def is_held_out(text, share):
    return xxhash.xxh3_64_intdigest(text.encode()[:65536]) < share * 2**64


def test_validation_goes_by_the_text_alone():
    files, texts = write_every_input()
    build(TOK, files, "out", validation=0.2, shard_size=30_000)
    held_out = [text for text in texts if is_held_out(text, 0.2)]
    assert 0.1 < len(held_out) / len(texts) < 0.3
    assert read_back("out", "validation") == expected(TOK, held_out)
    assert read_back("out") == expected(TOK, [text for text in texts if text not in held_out])


@pytest.mark.parametrize("format", FORMATS)
def test_the_output_is_the_same_bytes_on_any_number_of_threads(format):
    for threads in (1, 2, 7):
        options = {"format": format, "shard_size": 10_000, "validation": 0.1, "threads": threads}
        build(TOK, "in.jsonl", f"out{threads}", **options)
    assert contents("out1") == contents("out2") == contents("out7")


@pytest.mark.parametrize("format", ["numpy", "parquet"])
def test_a_large_archive_fills_several_shards(format):
    texts = ["a" * 100_000] * 35
    Path("big.jsonl.gz").write_bytes(gzip.compress(Path(write_jsonl("big", texts)).read_bytes()))
    manifest = build(TOK, "big.jsonl.gz", "out", format=format, shard_size="1MB")
    assert [shard.name for shard in manifest.shards][:2] == ["train-00000", "train-00000_001"]
    assert read_back("out") == expected(TOK, texts)


def test_the_manifest_describes_the_files_and_the_lengths():
    manifest = build(TOK, "in.jsonl", "out", shard_size=10_000)
    lengths = [len(ids) for ids in read_back("out")]
    assert manifest.tokens == sum(lengths)
    assert (manifest.lengths.shortest, manifest.lengths.longest) == (min(lengths), max(lengths))
    bits = [length.bit_length() for length in lengths]
    assert list(manifest.lengths.histogram) == list(map(bits.count, range(max(bits) + 1)))
    files = [manifest.tokenizer.file, *(file for shard in manifest.shards for file in shard.files)]
    stored = contents("out")
    del stored["manifest.json"]
    assert toksmith.corpus.open("out").manifest == manifest
    assert {file.name: (file.size, file.checksum) for file in files} == {
        name: (len(data), f"xxh128:{xxhash.xxh3_128_hexdigest(data)}")
        for name, data in stored.items()
    }
    assert toksmith.load("out/tokenizer.toksmith").fingerprint == manifest.tokenizer.fingerprint


def test_a_corpus_of_version_1_still_opens():
    corpus = toksmith.corpus.open(SAMPLE)
    assert toksmith.corpus.verify(SAMPLE).ok
    assert [ids.tolist() for ids in corpus] == [[*b"one", EOS], [EOS], [*"naïve".encode(), EOS]]


@pytest.mark.parametrize(
    ("format", "largest", "dtype"),
    [
        ("numpy", 65_535, "uint16"),
        ("numpy", 65_536, "uint32"),
        ("parquet", 65_536, "uint32"),
        ("megatron", 65_498, "uint16"),
        ("megatron", 65_499, "int32"),
    ],
)
def test_the_width_follows_the_largest_id(format, largest, dtype):
    tok = small_tokenizer(eos=largest)
    assert build(tok, "in.jsonl", "out", format=format).options.dtype == dtype
    assert read_back("out") == expected(tok, TEXTS, eos=largest)


def test_ids_that_nanogpt_would_misread_have_to_be_asked_for():
    tok = small_tokenizer(eos=70_000)
    with pytest.raises(toksmith.ArgumentError, match="add --dtype uint32"):
        build(tok, "in.jsonl", "out", format="nanogpt")
    build(tok, "in.jsonl", "out", format="nanogpt", dtype="uint32")
    assert read_back("out") == expected(tok, TEXTS, eos=70_000)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"dtype": "uint16"}, "too narrow for this tokenizer, whose ids go up to 65,536"),
        ({"dtype": "uint32", "format": "megatron"}, "one of uint16, int32"),
        ({"format": "hdf5"}, "one of numpy, megatron"),
        ({"eos": "</s>"}, "not a token of this tokenizer. Its special tokens: <end>"),
        ({"eos": 99_999}, "no token has the id 99999"),
        ({"validation": 5}, "at least 0 and below 1"),
        ({"validation": float("nan")}, "at least 0 and below 1"),
        ({"shard_size": "big"}, "such as '500MB'"),
        ({"threads": 0}, "threads must be from 1"),
        ({"field": "body"}, "no field 'body'. Fields present: 'text'"),
    ],
)
def test_a_bad_option_is_refused_and_leaves_nothing(options, message):
    with pytest.raises(toksmith.ToksmithError, match=re.escape(message)):
        build(small_tokenizer(eos=65_536), "in.jsonl", "out", **options)
    assert contents("out") == {}


def with_tokens(*names, **fields):
    added = tuple(spec.AddedToken(name, 256 + i, special=True) for i, name in enumerate(names))
    model = TOK.spec.model
    return toksmith.Tokenizer(
        spec.Spec(added_tokens=added, splitters=TOK.spec.splitters, model=model, **fields)
    )


def test_the_separator_is_the_tokenizers_own_eos():
    tok = with_tokens("<|endoftext|>", "<stop>", config=spec.Config(spec.Roles(eos=257)))
    build(tok, "in.jsonl", "out")
    assert read_back("out") == expected(tok, TEXTS, eos=257)


def test_with_no_roles_the_one_usual_eos_is_the_separator():
    tok = with_tokens("<stop>", "<|endoftext|>")
    build(tok, "in.jsonl", "out")
    assert read_back("out") == expected(tok, TEXTS, eos=257)


@pytest.mark.parametrize("names", [(), ("<stop>",), ("<|endoftext|>", "</s>")])
def test_a_separator_that_is_in_doubt_is_asked_for(names):
    with pytest.raises(toksmith.ArgumentError, match="Name one with --eos"):
        build(with_tokens(*names), "in.jsonl", "out")


@pytest.mark.parametrize("eos", ["<stop>", "257", 257])
def test_the_separator_can_be_named(eos):
    build(tok := with_tokens("</s>", "<stop>"), "in.jsonl", "out", eos=eos)
    assert read_back("out") == expected(tok, TEXTS, eos=257)


def test_an_ordinary_token_as_separator_gets_a_warning():
    with pytest.warns(UserWarning, match="not a special token"):
        build(TOK, "in.jsonl", "out", eos="\n")
    assert read_back("out") == expected(TOK, TEXTS, eos=10)


@pytest.mark.parametrize(
    ("options", "ids"),
    [
        ({}, [256, 97, 257]),
        ({"add_special": False}, [97, 257]),
        ({"eos": "<s>"}, [256, 97, 257, 256]),
        ({"eos": "<s>", "format": "llmc"}, [256, 97, 257]),
        ({"eos": False, "add_special": False}, [97]),
    ],
)
def test_a_separator_that_encode_adds_is_not_doubled(options, ids):
    slots = (spec.Slot(256), spec.Slot("A"), spec.Slot(257))
    tok = with_tokens("<s>", "</s>", template=spec.Template(slots))
    build(tok, write_jsonl("a.jsonl", ["a", "a"]), "out", **options)
    assert read_back("out") == [ids, ids]


@pytest.mark.parametrize("format", FORMATS)
def test_empty_documents_keep_their_places(format):
    build(TOK, write_jsonl("a.jsonl", ["", "a", "", ""]), "out", format=format, eos=False)
    assert read_back("out") == [[], [97], [], []]


def test_no_documents_give_no_shards_and_a_warning():
    with pytest.warns(UserWarning, match="no documents"):
        assert build(TOK, write_jsonl("a.jsonl", []), "out").shards == ()


RECORDS = ['{"text": "a, b"}', '{"text": "c"}']


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("bom.jsonl", "\ufeff" + "\n".join(RECORDS) + "\n"),
        ("crlf.jsonl", "\r\n".join(RECORDS) + "\r\n"),
        ("blank.jsonl", "\n" + "\n\n".join(RECORDS)),
        ("cased.jsonl", "\n".join(RECORDS).replace("text", "Text")),
        ("semicolons.csv", "\ufeffid;TEXT\r\n1;a, b\r\n\r\n2;c"),
    ],
)
def test_records_give_the_same_ids_however_they_were_saved(name, content):
    Path(name).write_bytes(content.encode())
    build(TOK, name, "out")
    assert read_back("out") == expected(TOK, ["a, b", "c"])


def spoil(*numbers):
    lines = Path("in.jsonl").read_text().splitlines()
    for number in numbers:
        lines[number - 1] = "{oops"
    Path("in.jsonl").write_text("\n".join(lines))
    return [text for number, text in enumerate(TEXTS, 1) if number not in numbers]


def test_a_bad_record_stops_the_run_which_skip_bad_then_finishes():
    good = spoil(150, 199)
    with pytest.raises(toksmith.DocumentError, match=r"in\.jsonl, line 150: not valid JSON"):
        build(TOK, "in.jsonl", "out", shard_size=10_000, threads=1)
    first = Path("out/train-00000.ids.npy").stat()
    assert build(TOK, "in.jsonl", "out", shard_size=10_000, skip_bad=True).skipped.count == 2
    assert Path("out/train-00000.ids.npy").stat().st_ino == first.st_ino
    assert read_back("out") == expected(TOK, good)
    listed = map(json.loads, Path("out/skipped.jsonl").read_text().splitlines())
    assert [(bad["path"], bad["line"]) for bad in listed] == [("in.jsonl", 150), ("in.jsonl", 199)]


def test_skip_bad_leaves_out_what_it_cannot_read_of_a_file_and_says_so():
    lines = Path("in.jsonl").read_bytes()
    cut_off = gzip.compress(lines)[:-2000]
    whole_lines = zlib.decompressobj(31).decompress(cut_off).count(b"\n")
    files = {
        "cp1252.txt": "café".encode("cp1252"),
        "cut.json.gz": cut_off[:30],
        "cut.jsonl.gz": cut_off,
        "cut.parquet": b"PAR1",
        "cut.txt.gz": gzip.compress(lines.replace(b"{", b""))[:-2000],
        "late.txt": b"word " * BLOCK_SIZE + b"\xff",
        "utf-16.jsonl": lines.decode().encode("utf-16"),
    }
    for name, data in files.items():
        Path(name).write_bytes(data)
    Path("sound.txt").write_text("sound")
    with pytest.warns(UserWarning, match=r"of cp1252\.txt and 6 more could not be read"):
        build(TOK, [*files, "sound.txt"], "out", shard_size=10_000, skip_bad=True)
    assert whole_lines > 0
    assert read_back("out") == expected(TOK, [*TEXTS[:whole_lines], "sound"])
    listed = map(json.loads, Path("out/skipped.jsonl").read_text().splitlines())
    kept = dict.fromkeys(files, 0) | {"cut.jsonl.gz": whole_lines}
    assert [(bad["path"], bad["kept"]) for bad in listed] == list(kept.items())


@pytest.mark.parametrize(
    ("files", "output"),
    [(".", "shards"), (".", "."), ("file://{}", "shards"), ("memory://{}", "memory:/{}/shards")],
)
def test_an_output_inside_an_input_folder_is_not_read_back(tmp_path, files, output):
    fsspec.filesystem("memory").put_file("in.jsonl", f"{tmp_path}/in.jsonl")
    files, output = files.format(tmp_path), output.format(tmp_path)
    first = build(TOK, files, output)
    assert first.documents == len(TEXTS)
    assert build(TOK, files, output) == first


def test_a_file_that_is_given_twice_gets_a_warning():
    Path("link.jsonl").symlink_to("in.jsonl")
    with pytest.warns(UserWarning, match=r"link\.jsonl is given twice, first as in\.jsonl"):
        assert build(TOK, "*.jsonl", "out").documents == 2 * len(TEXTS)


def test_an_output_that_is_a_file_is_refused():
    with pytest.raises(toksmith.FileError, match=r"in\.jsonl: is a file"):
        build(TOK, "in.jsonl", "in.jsonl")


def test_memory_does_not_grow_with_a_stream_of_documents():
    block = gzip.compress(b'{"text": "%s"}\n' % (b"a" * 200) * (BLOCK_SIZE // 200), 1)
    peaks = []
    for blocks in (4, 12):
        Path("stream.jsonl.gz").write_bytes(block * blocks)
        tracemalloc.start()
        try:
            build(TOK, "stream.jsonl.gz", f"out{blocks}", threads=1)
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert peaks[1] < peaks[0] + 2 * BLOCK_SIZE


def test_counted_words_add_up_to_the_trainers_own():
    counted = toksmith.corpus.count_words("in.jsonl", "out", shard_size=10_000, preset="gpt2")
    assert len(counted.files) > 3
    whole = toksmith.count_words(TEXTS, preset="gpt2")
    assert dict(sum(map(toksmith.WordCounts.load, counted.files)).items()) == dict(whole.items())
    assert toksmith.train(counts="out", vocab_size=280) == toksmith.train(
        counts=whole, vocab_size=280
    )
    with pytest.raises(toksmith.ArgumentError, match="the tokenizer was"):
        toksmith.corpus.count_words("in.jsonl", "out", shard_size=10_000, split_digits=True)


@pytest.mark.parametrize(("name", "value"), [("field", 3), ("encoding", None)])
def test_a_field_or_an_encoding_that_is_no_name_is_refused(tmp_path, name, value):
    (tmp_path / "a.jsonl").write_text('{"text": "a"}\n')
    with pytest.raises(toksmith.ToksmithError, match=f"{name} must be a name"):
        build(small_tokenizer(), tmp_path / "a.jsonl", tmp_path / "out", **{name: value})
