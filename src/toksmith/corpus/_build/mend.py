"""Building again the files that a finished corpus has lost, as after a failed `verify`."""

from collections.abc import Sequence

from toksmith.corpus._build.join import Joiner, is_one_file
from toksmith.corpus._build.plan import Done, Task
from toksmith.corpus._build.skipped import gather_skipped
from toksmith.corpus._storage import Folder
from toksmith.corpus._storage.manifest import Manifest, Shard, Skipped, combine_lengths
from toksmith.corpus._storage.source import stored_files
from toksmith.errors import ArgumentError


class Gaps:
    """What a folder lacks of the files in its manifest."""

    def __init__(self, folder: Folder, manifest: Manifest) -> None:
        sizes = folder.sizes()
        self._folder, self._manifest = folder, manifest
        self._lost = {file for file in stored_files(manifest) if sizes.get(file.name) != file.size}
        self._shards = [shard for shard in manifest.shards if self._lost.intersection(shard.files)]
        self._lacks_list = manifest.skipped.file in self._lost

    def __bool__(self) -> bool:
        return bool(self._lost)

    def tasks(self, every: Sequence[Task]) -> list[Task]:
        """Choose the tasks that have to run again."""
        if self._lacks_list or (self._shards and is_one_file(self._manifest.options)):
            return list(every)
        names = (name for shard in self._shards for name in shard.parts or [shard.name])
        numbers = {int(name.partition("-")[2].partition("_")[0]) for name in names}
        return [task for task in every if task.number in numbers]

    def fill(self, results: Sequence[Done]) -> tuple[list[Shard], Skipped]:
        """Remake the lost files from the tasks' results. Give all the shards and bad records."""
        made = {shard.name: shard for done in results for shard in done.shards}
        parts = {shard.name: self._parts(shard, made) for shard in self._shards}
        joiner = Joiner(self._folder, self._manifest.options)
        shards = [
            joiner.join(parts[shard.name]) if shard.name in parts else shard
            for shard in self._manifest.shards
        ]
        if self._lacks_list:
            return shards, gather_skipped(self._folder, results)
        return shards, self._manifest.skipped

    def _parts(self, shard: Shard, made: dict[str, Shard]) -> list[Shard]:
        """Find a lost shard's new parts.

        They must fill its gap exactly, or documents are lost or doubled.
        """
        if is_one_file(self._manifest.options):
            parts = [part for part in made.values() if part.split == shard.split]
        else:
            parts = [made[name] for name in shard.parts or [shard.name] if name in made]
        lengths = combine_lengths(part.lengths for part in parts)
        if (sum(part.tokens for part in parts), lengths) != (shard.tokens, shard.lengths):
            raise ArgumentError(
                f"{self._folder.name}: {shard.name} came out with other documents than before, so "
                "an input or toksmith itself has changed. Build the corpus anew in another folder."
            )
        return parts
