"""Building a corpus: checking the call, running its tasks, and writing the manifest."""

import os
import warnings
from collections.abc import Mapping
from datetime import date
from functools import partial
from math import inf
from pathlib import Path

import msgspec

from toksmith._core import Tokenizer, inner
from toksmith._loading import Loadable, as_tokenizer
from toksmith._support import Paths, as_paths, counted, one_of, would_lose
from toksmith.corpus._build.join import Joiner, fewest_tokens
from toksmith.corpus._build.mend import Gaps
from toksmith.corpus._build.options import (
    choose_dtype,
    choose_separator,
    choose_shard_size,
    held_out_share,
)
from toksmith.corpus._build.plan import Plan, Task, is_same_run, make_plan, printable
from toksmith.corpus._build.run import Runner, claimed
from toksmith.corpus._build.skipped import gather_skipped
from toksmith.corpus._build.task import write_shards
from toksmith.corpus._layouts import LAYOUTS
from toksmith.corpus._storage import UNFINISHED, Folder, folder_name, open_folder
from toksmith.corpus._storage.manifest import (
    NAME,
    Manifest,
    Options,
    TokenizerRecord,
    combine_lengths,
    to_bytes,
)
from toksmith.corpus._storage.output import PLAN, Output, read_record, read_result
from toksmith.errors import ArgumentError
from toksmith.formats import with_header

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
    variables: Mapping[str, object] | None = None,
    split_replies: bool = False,
    lossy: bool = False,
    field: str | None = None,
    encoding: str = "utf-8",
    threads: int | None = None,
    ray: str | None = None,
    force: bool = False,
    progress: bool = False,
) -> Manifest:
    """Encode the documents in `files` into shards in the folder or URL `output`.

    A document is stored as `tok.encode(text, add_special=add_special)` and a separator. The same
    call again resumes, and the result is the same bytes with any `threads` and `ray`.

    - `format`: "numpy", "megatron", "llmc", "nanogpt" or "parquet".
    - `dtype`: the type of the ids. By default it is the narrowest that holds them.
    - `eos`: the separator or its id, or False for none. By default it is the tokenizer's EOS.
    - `validation`: the share of the documents to hold out, chosen by a hash of their text.
    - `shard_size`: how much of the input goes into a shard, such as "500MB".
    - `skip_bad`: list bad records and files in `skipped.jsonl`, and go on.
    - `field`, `encoding`: the field of a record that has the text, and the files' encoding.
    - `ray`: the address of a Ray cluster to run on, or "auto" or "local".
    - `force`: replace what is in the way, such as another corpus. Otherwise that is refused.

    With `chat`, a document is a conversation, stored as `toksmith.chat.encode` gives it with that
    `template` and its `variables`, and with its assistant mask. It has no separator unless `eos`
    asks for one. A reply whose reasoning the template leaves out is not learned, unless
    `split_replies` gives each reply of such a chat its own document. `lossy` stores and learns
    whatever the template writes.

    >>> from pathlib import Path
    >>> _ = Path("a.txt").write_text("The capital is Paris")
    >>> toksmith.corpus.build("gpt2", "a.txt", "shards/", format="megatron")
    <Manifest: megatron, uint16, 1 documents, 5 tokens, 1 shards>
    """
    tok = as_tokenizer(tok)
    folder = open_folder(folder_name(output))
    files = as_paths("files", files)
    tokenizer_files = inner(tok).files
    template_checksum = day = stored_variables = None
    if chat:
        from toksmith.corpus._build.chats import as_stored, reads_the_date, with_template

        if split_replies and lossy:
            raise ArgumentError("--lossy keeps each chat whole, so give it or --split-replies.")
        tok, template_checksum = with_template(tok, template, lossy)
        stored_variables = as_stored(variables)
        day = _day_begun(folder) if reads_the_date(tok) else None
        eos, add_special = False if eos is None else eos, False
    elif template is not None or variables or split_replies or lossy:
        raise ArgumentError(
            "a template, its variables, split_replies and lossy are only for conversations. "
            "Add --chat (chat=True)."
        )
    format = one_of("format", format, LAYOUTS)
    runner = Runner(files, folder, threads, ray, progress)
    options = Options(
        format=format,
        dtype=choose_dtype(tok, format, dtype),
        separator=choose_separator(tok, eos, LAYOUTS[format].separator_side, add_special),
        add_special=bool(add_special),
        field=field,
        encoding=encoding,
        validation=held_out_share(validation),
        shard_size=choose_shard_size(shard_size, runner.inputs),
        skip_bad=bool(skip_bad),
        masked=bool(chat),
        template=template_checksum,
        date=day,
        variables=stored_variables,
        lossy=bool(lossy),
        split_replies=bool(split_replies),
        turn_markers=" ".join(inner(tok).turn_markers) or None,
    )
    plan, tasks = make_plan(tok.fingerprint, options, runner.inputs)
    sources: list[str | Path] = [*tokenizer_files, *runner.sources]
    target = Output(folder, LAYOUTS[format].suffixes, sources, bool(force))
    with folder.errors_named():
        manifest = _run(target, tok, options, plan, tasks, runner)
    _warn_of_surprises(manifest)
    return manifest


def _run(
    output: Output, tok: Tokenizer, options: Options, plan: Plan, tasks: list[Task], runner: Runner
) -> Manifest:
    """Do whatever is left of a build: all of it, the rest, or the files that it has since lost."""
    folder, finished = output.folder, _finished(output, plan)
    gaps = finished and Gaps(folder, finished)
    if finished and not gaps:
        folder.remove(UNFINISHED)  # a run that was killed at its very end leaves it
        return finished
    with claimed(output, plan, finished is not None):
        if gaps:  # whatever a task writes is then a part, so no sound shard is touched
            work = partial(write_shards, tok, options, folder, inf)
            results = runner.run(work, gaps.tasks(tasks))
            shards, skipped = gaps.fill(results)
        else:
            work = partial(write_shards, tok, options, folder, fewest_tokens(options))
            results = runner.run(work, tasks)
            skipped = gather_skipped(folder, results)
            shards = Joiner(folder, options).gather([s for done in results for s in done.shards])
        rewritten = finished.rewritten if finished else sum(done.rewritten for done in results)
        manifest = Manifest(
            tokenizer=TokenizerRecord(
                name=tok.name and printable(tok.name),
                fingerprint=tok.fingerprint,
                vocab_size=tok.vocab_size,
                file=folder.write(_TOKENIZER, with_header(inner(tok).spec_bytes)),
            ),
            options=options,
            documents=sum(shard.documents for shard in shards),
            tokens=sum(shard.tokens for shard in shards),
            lengths=combine_lengths(shard.lengths for shard in shards),
            skipped=skipped,
            rewritten=rewritten,
            inputs=plan.inputs,
            shards=tuple(shards),
        )
        if manifest != finished:  # it comes last: a folder that has one is complete
            folder.write(NAME, to_bytes(manifest))
    return manifest


def _warn_of_surprises(manifest: Manifest) -> None:
    options, splits = manifest.options, {shard.split for shard in manifest.shards}
    if not splits:
        warnings.warn("the inputs hold no documents, so there are no shards.", stacklevel=3)
    elif options.validation and len(splits) == 1:
        warnings.warn(
            f"every document fell to {splits.pop()}, so the other split has no shards. "
            "Give more documents, or another --validation.",
            stacklevel=3,
        )
    if manifest.rewritten and not (options.split_replies or options.lossy):
        warnings.warn(
            f"in {counted(manifest.rewritten, 'chat')}, the template rewrites earlier replies "
            "without their reasoning, so those are not learned. To learn each with its reasoning, "
            "build again with --split-replies (split_replies=True) and --force.",
            stacklevel=3,
        )


def _day_begun(folder: Folder) -> str:
    """Find the day that the build began, which every worker and resumed run takes for today."""
    with folder.errors_named():
        plan = read_record(folder, PLAN, Plan)
        manifest = read_result(folder, NAME, Manifest)
    recorded = (plan and plan.options.get("date")) or (manifest and manifest.options.date)
    return recorded or date.today().isoformat()


def _finished(output: Output, plan: Plan) -> Manifest | None:
    """Read the folder's manifest, if it is that of this very build."""
    if (manifest := read_result(output.folder, NAME, Manifest)) is None:
        if not output.force and NAME in output.folder.sizes():
            where = output.folder.where(NAME)
            raise would_lose(where, "is not a manifest that this toksmith can read")
        return None
    before = Plan(
        fingerprint=manifest.tokenizer.fingerprint,
        options=msgspec.to_builtins(manifest.options),
        inputs=manifest.inputs,
        tasks=plan.tasks,
    )
    return manifest if is_same_run(output, before, plan) else None
