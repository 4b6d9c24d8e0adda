"""`toksmith.corpus.build`."""

import os
import warnings
from collections.abc import Sequence
from datetime import date
from functools import partial
from itertools import groupby

import msgspec

from toksmith._arguments import Paths, one_of
from toksmith._load import Loadable, as_tokenizer
from toksmith._tokenizer import Tokenizer
from toksmith.corpus import _lengths, _manifest, _options, _skipped
from toksmith.corpus._contents import stored_files
from toksmith.corpus._folder import UNFINISHED, Folder, folder_name, open_folder
from toksmith.corpus._join import join
from toksmith.corpus._layouts import LAYOUTS
from toksmith.corpus._manifest import SPLITS, Manifest, Options, Shard, Skipped, TokenizerRecord
from toksmith.corpus._plan import (
    Done,
    Plan,
    default_shard_size,
    make_plan,
    make_tasks,
    printable,
    refuse_changes,
)
from toksmith.corpus._run import PLAN, Execution, claimed, find_inputs, read_record, run_tasks
from toksmith.corpus._separator import choose_separator
from toksmith.corpus._task import is_joined, write_shards
from toksmith.errors import ArgumentError
from toksmith.formats import _native

_TOKENIZER = "tokenizer.toksmith"


def build(
    tok: Loadable,
    files: Paths,
    output: str | os.PathLike[str],
    *,
    format: str = "numpy",
    dtype: str | None = None,
    eos: str | int | bool | None = None,
    add_special: bool = True,
    validation: float = 0,
    shard_size: float | str | None = None,
    skip_bad: bool = False,
    chat: bool = False,
    template: str | os.PathLike[str] | None = None,
    field: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    ray: str | None = None,
    progress: bool = False,
) -> Manifest:
    """Encode the documents in `files` into shards in the folder or URL `output`.

    A document is stored as `tok.encode(text)` and a separator: the tokenizer's EOS, the token or
    id `eos`, or none if that is False. The same call again resumes, and the result is the same
    bytes with any `threads` and `ray`. docs/corpus.md describes the options.

    With `chat`, a document is a conversation, stored as `toksmith.chat.encode` gives it with that
    `template`, and with its assistant mask. It has no separator unless `eos` asks for one.
    """
    tok = as_tokenizer(tok)
    folder = open_folder(folder_name(output))
    template_checksum = day = None
    if chat:
        from toksmith.corpus._chats import reads_the_date, with_template

        tok, template_checksum = with_template(tok, template)
        day = _day_begun(folder) if reads_the_date(tok) else None
        eos, add_special = False if eos is None else eos, False
    elif template is not None:
        raise ArgumentError("a template is only for conversations. Add --chat (chat=True).")
    format = one_of("format", format, LAYOUTS)
    inputs = find_inputs(files, folder)
    execution = Execution(threads, ray, progress).checked(inputs)
    options = Options(
        format=format,
        dtype=_options.choose_dtype(tok, format, dtype),
        separator=choose_separator(tok, eos, LAYOUTS[format].separator_side, add_special),
        add_special=bool(add_special),
        field=field,
        encoding=encoding,
        validation=_options.share(validation),
        shard_size=_options.shard_size(shard_size) or default_shard_size(inputs),
        skip_bad=bool(skip_bad),
        masked=bool(chat),
        template=template_checksum,
        date=day,
    )
    tasks = make_tasks(
        inputs, options.shard_size, field, encoding, options.skip_bad, options.masked
    )
    plan = make_plan(tok.fingerprint, options, inputs, tasks)
    with folder.errors_named():
        finished = _finished(folder, plan)
        if finished and _is_whole(folder, finished):
            folder.remove(UNFINISHED)  # a run that was killed at its very end leaves it
            return finished
        with claimed(folder, plan, finished is not None):
            work = partial(write_shards, tok, options, folder)
            known = _results_in(folder, finished) if finished else []
            results = run_tasks(folder, work, tasks, execution, known)
            if finished and known:
                _refuse_misfits(folder, finished, results)
            skipped = finished.skipped if finished and known else _skipped.gather(folder, results)
            manifest = _finish(folder, tok, options, plan, results, skipped)
    if not manifest.documents:
        warnings.warn("the inputs hold no documents, so there are no shards.", stacklevel=2)
    return manifest


def _day_begun(folder: Folder) -> str:
    """A template is told the same date by every worker, and on whichever day a run resumes."""
    with folder.errors_named():
        plan = read_record(folder, PLAN, Plan)
        manifest = read_record(folder, _manifest.NAME, Manifest)
    recorded = (plan and plan.options.get("date")) or (manifest and manifest.options.date)
    return recorded or date.today().isoformat()


def _finish(
    folder: Folder,
    tok: Tokenizer,
    options: Options,
    plan: Plan,
    results: Sequence[Done],
    skipped: Skipped,
) -> Manifest:
    """The manifest comes last: a folder that has one is complete."""
    shards = [shard for done in results for shard in done.shards]
    shards.sort(key=lambda shard: SPLITS.index(shard.split))
    if is_joined(options):
        shards = join(folder, options, shards)
    manifest = Manifest(
        tokenizer=TokenizerRecord(
            name=tok.name and printable(tok.name),
            fingerprint=tok.fingerprint,
            vocab_size=tok.vocab_size,
            file=folder.write(_TOKENIZER, _native.with_header(tok._compiled.image.table("spec"))),
        ),
        options=options,
        documents=sum(shard.documents for shard in shards),
        tokens=sum(shard.tokens for shard in shards),
        lengths=_lengths.combine(shard.lengths for shard in shards),
        skipped=skipped,
        inputs=plan.inputs,
        shards=tuple(shards),
    )
    folder.write(_manifest.NAME, _manifest.to_bytes(manifest))
    return manifest


# A folder that has a manifest already


def _finished(folder: Folder, plan: Plan) -> Manifest | None:
    if (manifest := read_record(folder, _manifest.NAME, Manifest)) is None:
        return None
    before = Plan(
        fingerprint=manifest.tokenizer.fingerprint,
        options=msgspec.to_builtins(manifest.options),
        inputs=manifest.inputs,
        tasks=plan.tasks,
    )
    refuse_changes(before, plan, folder.name)
    return manifest


def _is_whole(folder: Folder, manifest: Manifest) -> bool:
    sizes = folder.sizes()
    return all(sizes.get(file.name) == file.size for file in stored_files(manifest))


def _results_in(folder: Folder, manifest: Manifest) -> list[Done]:
    """So that a shard that was deleted, as after a failed `verify`, costs only its own task."""
    listed = manifest.skipped.file
    if is_joined(manifest.options) or (listed and folder.sizes().get(listed.name) != listed.size):
        return []
    by_task = groupby(sorted(manifest.shards, key=_task_of), _task_of)
    return [Done(task=task, shards=tuple(shards)) for task, shards in by_task]


def _refuse_misfits(folder: Folder, manifest: Manifest, results: Sequence[Done]) -> None:
    """A shard that is built again must fill its gap exactly, or documents are lost or doubled."""
    before = {(shard.name, shard.documents, shard.tokens) for shard in manifest.shards}
    now = {(shard.name, shard.documents, shard.tokens) for done in results for shard in done.shards}
    if misfits := before ^ now:
        raise ArgumentError(
            f"{folder.name}: {min(misfits)[0]} came out with other documents than before, so an "
            "input or toksmith itself has changed. Build the corpus anew in another folder."
        )


def _task_of(shard: Shard) -> int:
    return int(shard.name.partition("-")[2].partition("_")[0])
