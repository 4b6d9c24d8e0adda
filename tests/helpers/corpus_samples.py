"""Corpora to build, and readers of the result that share no code with toksmith's."""

import json
import random
import struct
from pathlib import Path

import numpy as np
from msgspec.structs import replace

import toksmith
from toksmith import spec
from toksmith.formats import bytes_spec

FORMATS = ["numpy", "megatron", "llmc", "nanogpt", "parquet"]
EOS = 256

_SPECIAL = ["<end>", "<|endoftext|>"]
_WORDS = ["the", "naïve", "日本語", "🎉", "1234", "\r\n", '"a,b;"', "  ", *"\n\t\\", *_SPECIAL]


def small_tokenizer(eos=EOS, **fields):
    """An id for each byte, and one for EOS."""
    own = {
        "added_tokens": (spec.AddedToken("<end>", eos, special=True),),
        "config": spec.Config(spec.Roles(eos=eos)),
    }
    return toksmith.Tokenizer(replace(bytes_spec(), **own | fields))


def make_texts(count, seed=0, words=60):
    rng = random.Random(seed)
    return [f"{i} " + " ".join(rng.choices(_WORDS, k=rng.randrange(words))) for i in range(count)]


def json_lines(records):
    return "".join(json.dumps(record) + "\n" for record in records).encode()


def write_jsonl(path, texts):
    Path(path).write_bytes(json_lines({"text": text} for text in texts))
    return path


def built(folder, documents, tok=None, **options):
    """The path of a corpus of these texts, in several shards."""
    folder.mkdir(exist_ok=True)
    texts, options = write_jsonl(folder / "texts.jsonl", documents), {"shard_size": 2000} | options
    toksmith.corpus.build(tok or small_tokenizer(), texts, folder / "ids", **options)
    return folder / "ids"


def expected(tok, texts, format="numpy", eos=EOS):
    return [[eos, *ids] if format == "llmc" else [*ids, eos] for ids in map(tok.encode, texts)]


def contents(folder):
    """Everything in a folder, however deep or hidden."""
    paths = Path(folder).rglob("*")
    return {str(p.relative_to(folder)): p.is_file() and p.read_bytes() for p in paths}


def read_back(folder, split="train"):
    manifest = json.loads(Path(folder, "manifest.json").read_bytes())
    read = _READERS[manifest["options"]["format"]]
    return [
        document
        for shard in manifest["shards"]
        if shard["split"] == split
        for document in read(f"{folder}/{shard['name']}", manifest["options"]["dtype"])
    ]


def _cut(stem, ids):
    bounds = np.load(f"{stem}.bounds.npy")
    assert (bounds[0], bounds[-1]) == (0, len(ids))
    return [part.tolist() for part in np.split(ids, bounds[1:-1])]


def _numpy(stem, dtype):
    ids = np.load(f"{stem}.ids.npy")
    assert ids.dtype == dtype
    return _cut(stem, ids)


def _llmc(stem, dtype):
    ids = np.fromfile(f"{stem}.bin", dtype, offset=1024)
    start = {"uint16": [20240520, 1], "uint32": [20240801, 7]}[dtype]
    assert np.fromfile(f"{stem}.bin", "<i4", 256).tolist() == [*start, len(ids), *[0] * 253]
    return _cut(stem, ids)


def _megatron(stem, dtype):
    index, data = Path(f"{stem}.idx").read_bytes(), Path(f"{stem}.bin").read_bytes()
    *start, count, edges = struct.unpack_from("<9sQBQQ", index)
    assert start == [b"MMIDIDX\0\0", 1, {"int32": 4, "uint16": 8}[dtype]]
    assert np.frombuffer(index, "<i8", -1, 34 + 12 * count).tolist() == list(range(edges))
    lengths = np.frombuffer(index, "<i4", count, 34)
    starts = np.frombuffer(index, "<i8", count, 34 + 4 * count)
    return [np.frombuffer(data, dtype, *at).tolist() for at in zip(lengths, starts, strict=True)]


def _parquet(stem, dtype):
    import pyarrow.parquet

    column = pyarrow.parquet.read_table(f"{stem}.parquet")["input_ids"]
    assert str(column.type.value_type) == dtype
    return column.to_pylist()


_READERS = {
    "numpy": _numpy,
    "megatron": _megatron,
    "llmc": _llmc,
    "nanogpt": lambda stem, dtype: _cut(stem, np.fromfile(f"{stem}.bin", dtype)),
    "parquet": _parquet,
}
