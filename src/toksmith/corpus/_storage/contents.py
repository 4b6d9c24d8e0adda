"""What a folder holds: documents, packed rows, or nothing that is finished."""

from collections.abc import Sequence
from typing import TypeVar

from toksmith.corpus._storage import UNFINISHED, packed_manifest
from toksmith.corpus._storage import manifest as _manifest
from toksmith.corpus._storage.manifest import SPLITS, Manifest, Shard, StoredFile
from toksmith.corpus._storage.packed_manifest import PackedManifest, PackedShard
from toksmith.corpus._storage.source import Source
from toksmith.errors import ArgumentError, NotFoundError

MANIFESTS: dict[str, tuple[type[Manifest | PackedManifest], int]] = {
    _manifest.NAME: (Manifest, _manifest.VERSION),
    packed_manifest.NAME: (PackedManifest, packed_manifest.VERSION),
}

_Shard = TypeVar("_Shard", Shard, PackedShard)


def read_manifest(source: Source) -> Manifest | PackedManifest:
    return parse_manifest(source, *find_manifest(source))


def parse_manifest(source: Source, name: str, data: bytes) -> Manifest | PackedManifest:
    return _manifest.from_bytes(data, source.where(name), *MANIFESTS[name])


def find_manifest(source: Source) -> tuple[str, bytes]:
    """Its name and its bytes. It is written last, so a folder that has one is finished."""
    with source.errors_named():
        for name in MANIFESTS:
            if (data := source.folder.read(name)) is not None:
                return name, data
        if source.folder.sizes(UNFINISHED):
            problem = "is unfinished. If nothing is writing to it, run the same command again"
        elif source.folder.sizes():
            problem = f"has no {_manifest.NAME}. Name a folder that `toksmith corpus build` wrote"
        else:
            problem = "no such folder, or it is empty"
    raise NotFoundError(f"{source.name}: {problem}")


def stored_files(manifest: Manifest | PackedManifest) -> list[StoredFile]:
    files = [manifest.tokenizer.file, *(file for shard in manifest.shards for file in shard.files)]
    if isinstance(manifest, Manifest) and manifest.skipped.file:
        files.append(manifest.skipped.file)
    return files


def shards_of(shards: Sequence[_Shard], split: object) -> list[_Shard]:
    if split not in (*SPLITS, "all"):
        raise ArgumentError(f"split must be one of {', '.join(SPLITS)} or all, not {split!r}.")
    return [shard for shard in shards if split in (shard.split, "all")]
