"""The loaders of the tiktoken drop-in, which take more than `toksmith.load` does."""

import json
from collections.abc import Iterator

from fuzz import mutations
from fuzz.target import target
from fuzz.targets._tokenizers import TEXT, scratch
from fuzz.targets.vocabularies import rank_files
from toksmith.compat.tiktoken import Encoding, load
from toksmith.spec._alphabet import ALPHABET


def _use(ranks: dict[bytes, int]) -> None:
    encoding = Encoding("fuzzed", pat_str=r"\S+|\s", mergeable_ranks=ranks, special_tokens={})
    encoding.decode_with_offsets(encoding.encode(TEXT))
    load.dump_tiktoken_bpe(ranks, scratch() / "dumped")


@target(rank_files, mutations.of_text)
def tiktoken_ranks(data: bytes) -> None:
    (path := scratch() / "ranks").write_bytes(data)
    _use(load.load_tiktoken_bpe(path))


def _pairs_of_files() -> Iterator[bytes]:
    ids = {piece: i for i, piece in enumerate([*sorted(ALPHABET), "ab"])}
    yield json.dumps(ids).encode() + b"\n#version: 0.2\na b\n"


@target(_pairs_of_files, mutations.of_json_lines)
def tiktoken_data_gym(data: bytes) -> None:
    """The input's first line is encoder.json, and the rest is vocab.bpe."""
    ids, merges = scratch() / "encoder.json", scratch() / "vocab.bpe"
    for path, content in zip((ids, merges), data.partition(b"\n")[::2], strict=True):
        path.write_bytes(content)
    _use(load.data_gym_to_mergeable_bpe_ranks(merges, ids, clobber_one_byte_tokens=True))
