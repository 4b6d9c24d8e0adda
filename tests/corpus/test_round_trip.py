"""The ids read back equal `encode` of each document, in order, for every input and output."""

import csv
import gzip
import lzma

import pyarrow as pa
import pyarrow.parquet
import pytest
from corpus_samples import EOS, FORMATS, built, json_lines, make_texts, small_tokenizer
from msgspec.structs import replace

import toksmith
from toksmith import corpus

TEXTS = [*make_texts(60, words=30), "", "last"]
LINES = json_lines({"id": i, "text": text} for i, text in enumerate(TEXTS))
TABLE = pa.table({"id": range(len(TEXTS)), "text": TEXTS})


def write_texts(folder):
    folder.mkdir()
    for i, text in enumerate(TEXTS):
        (folder / f"{i:03}.txt").write_bytes(text.encode())


def write_csv(path):
    with path.open("w", newline="", encoding="utf-8") as file:
        rows = csv.writer(file, delimiter="\t" if path.suffix == ".tsv" else ",")
        rows.writerows([("id", "text"), *enumerate(TEXTS)])


def write_arrow(path):
    new = pa.ipc.new_stream if path.suffix == ".arrows" else pa.ipc.new_file
    with new(str(path), TABLE.schema) as file:
        file.write_table(TABLE, max_chunksize=9)


INPUTS = {
    "texts": write_texts,
    "a.jsonl": lambda path: path.write_bytes(LINES),
    "a.jsonl.gz": lambda path: path.write_bytes(gzip.compress(LINES)),
    "a.jsonl.xz": lambda path: path.write_bytes(lzma.compress(LINES, preset=0)),
    "a.jsonl.zst": lambda path: path.write_bytes(pa.compress(LINES, "zstd", asbytes=True)),
    "a.csv": write_csv,
    "a.tsv": write_csv,
    "a.parquet": lambda path: pa.parquet.write_table(TABLE, path, row_group_size=9),
    "a.arrow": write_arrow,
    "a.arrows": write_arrow,
}


def read_back(folder, split="train"):
    """By number, which must agree with iterating."""
    documents = corpus.open(folder, split)
    read = [documents[i].tolist() for i in range(len(documents))]
    assert [ids.tolist() for ids in documents] == read
    return read


def stored(ids, separator, format):
    return [separator, *ids] if format == "llmc" else [*ids, separator]


@pytest.fixture(scope="module")
def tok():
    return small_tokenizer()


@pytest.mark.parametrize("format", FORMATS)
@pytest.mark.parametrize("name", INPUTS)
def test_every_input_comes_back_from_every_output(tmp_path, tok, name, format):
    INPUTS[name](tmp_path / name)
    # Some of the TSV's quoted cells would also pass for rows, so its reading has to be named.
    path = f"csv:{tmp_path / name}" if name == "a.tsv" else tmp_path / name
    corpus.build(tok, path, tmp_path / "ids", format=format, shard_size=2000)
    assert read_back(tmp_path / "ids") == [stored(tok.encode(text), EOS, format) for text in TEXTS]


@pytest.mark.parametrize("format", FORMATS)
def test_ids_past_16_bits_come_back(tmp_path, format):
    spec = small_tokenizer().spec
    word = toksmith.spec.AddedToken(text="naïve", id=70_000)
    wide = toksmith.Tokenizer(replace(spec, added_tokens=(*spec.added_tokens, word)))
    expected = [stored(wide.encode(text), EOS, format) for text in TEXTS]
    assert max(map(max, expected)) == 70_000
    dtype = "uint32" if format == "nanogpt" else None
    assert read_back(built(tmp_path, TEXTS, wide, format=format, dtype=dtype)) == expected


def test_a_real_vocabulary_comes_back_and_a_spelled_separator_stays_text(tmp_path, gpt2):
    documents = read_back(built(tmp_path, TEXTS, gpt2))
    assert documents == [[*gpt2.encode(text), 50256] for text in TEXTS]
    assert {ids.count(50256) for ids in documents} == {1}


@pytest.mark.parametrize("format", FORMATS)
def test_empty_documents_keep_their_numbers(tmp_path, format):
    documents = ["", "", *TEXTS, ""]
    folder = built(tmp_path, documents, format=format, eos=False)
    assert read_back(folder) == [list(text.encode()) for text in documents]
    assert corpus.verify(folder).problems == []


@pytest.mark.parametrize("format", FORMATS)
def test_the_splits_share_out_the_documents_in_order(tmp_path, tok, format):
    folder = built(tmp_path, TEXTS, format=format, validation=0.3)
    train, held_out = read_back(folder), read_back(folder, "validation")
    expected = [stored(tok.encode(text), EOS, format) for text in TEXTS]
    assert 0 < len(held_out) < len(train)
    assert train == [ids for ids in expected if ids not in held_out]
    assert held_out == [ids for ids in expected if ids not in train]
    assert read_back(folder, "all") == train + held_out


@pytest.mark.parametrize("format", FORMATS)
def test_a_url_comes_back_too(tmp_path, tok, format):
    (tmp_path / "a.jsonl").write_bytes(LINES)
    url = f"memory://{tmp_path.name}/ids"
    corpus.build(tok, tmp_path / "a.jsonl", url, format=format, shard_size=2000)
    assert read_back(url) == [stored(tok.encode(text), EOS, format) for text in TEXTS]
    assert corpus.verify(url).problems == []
    assert corpus.show(url, -1).text.replace("<end>", "") == "last"
