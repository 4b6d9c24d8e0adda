"""The command `toksmith corpus build`, which writes shards or word counts."""

from collections.abc import Sequence
from typing import Any

import click
from click.core import ParameterSource

import toksmith
from toksmith._support import counted
from toksmith.cli import _options as options
from toksmith.cli import _training as training
from toksmith.cli import _values as values
from toksmith.cli._reading.paths import chat_template, input_files
from toksmith.cli._render.output import is_watched, print_result

_FOR_SHARDS = (
    *("format", "dtype", "eos", "no_eos", "add_special", "validation"),
    *("chat", "template", "variables", "split_replies", "lossy"),
)
_FOR_WORDS = ("preset", "split_digits", "max_memory")


@click.command()
@options.paths
@options.optional_tokenizer
@options.output(required=True, metavar="DIR", help="A folder, or an fsspec URL.")
@click.option(
    "--format",
    type=values.one_of(*values.LAYOUTS),
    default="numpy",
    help="The shards' layout. numpy by default.",
)
@click.option("--dtype", metavar="TYPE", help="The ids' type. By default, the narrowest that fits.")
@click.option("--eos", metavar="TOKEN", help="The separator or its id, if not the tokenizer's EOS.")
@click.option("--no-eos", is_flag=True, help="Put no separator between documents.")
@options.add_special
@click.option(
    "--validation",
    default=0.0,
    metavar="SHARE",
    help="Hold out this share of the documents, such as 0.001, chosen by a hash of their text.",
)
@click.option(
    "--shard-size",
    metavar="SIZE",
    help="The input that goes into a shard, such as 500MB. By default 64MB to 1GB, by the total.",
)
@click.option("--skip-bad", is_flag=True, help="List bad records and files, and go on.")
@click.option("--chat", is_flag=True, help="Read conversations, and store the assistant mask.")
@click.option(
    "--template",
    type=values.PATH,
    metavar="FILE",
    help="With --chat: a Jinja file, or a template's name.",
)
@options.variables
@click.option(
    "--split-replies",
    is_flag=True,
    help="With --chat: if the template drops earlier reasoning, store a document for each reply.",
)
@click.option(
    "--lossy", is_flag=True, help="With --chat: store what the template writes, whatever it drops."
)
@options.field
@options.encoding
@options.threads
@click.option("--ray", metavar="ADDRESS", help="Run on this Ray cluster, or on auto or local.")
@click.option("--count-words", is_flag=True, help="Write word counts, for `train --counts`.")
@click.option(
    "--preset",
    type=values.one_of(*values.PRESETS),
    help="The pipeline that --count-words cuts words with, if not that of -t.",
)
@click.option("--split-digits", is_flag=True, help="With --count-words, count each digit alone.")
@training.max_memory
@options.force
@options.as_json
def build(paths: Sequence[str], count_words: bool, as_json: bool, **settings: Any) -> None:
    """Encode documents into shards for training.

    A PATH is a file of text, JSON Lines, CSV, Parquet or Arrow, a folder, a pattern or a URL.
    If a run stops, the same command resumes it. The output is the same bytes on any workers.

    \b
    Examples:
      toksmith corpus build -t gpt2 -o shards/ --validation 0.001 data/*.jsonl.gz
      toksmith corpus build -t gpt2 -o s3://data/ids --format megatron --ray auto s3://data/text
      toksmith corpus build --count-words -o counts/ data/
    """
    context = click.get_current_context()
    for name in _FOR_SHARDS if count_words else _FOR_WORDS:
        if context.get_parameter_source(name) is not ParameterSource.DEFAULT:
            relation = "has no use with" if count_words else "is only for"
            option = "set" if name == "variables" else name.replace("_", "-")
            raise click.UsageError(f"--{option} {relation} --count-words.")
        del settings[name]
    settings["files"] = paths or [file.path for file in input_files(paths)]
    settings["progress"] = is_watched()
    result, line = (_count_words if count_words else _write_shards)(**settings)
    lines = [line]
    if result.get("rewritten") and settings["split_replies"]:
        lines.append(f"Split {counted(result['rewritten'], 'chat')} by reply.")
    if result["skipped"]:
        from toksmith.corpus import SKIPPED_IN_COUNTS, SKIPPED_RECORDS

        listed = SKIPPED_IN_COUNTS if count_words else SKIPPED_RECORDS
        skipped = counted(result["skipped"], "bad record")
        lines.append(f"Skipped {skipped}, listed in {result['path'].rstrip('/')}/{listed}.")
    print_result(result, lines, as_json=as_json)


def _write_shards(
    source: str | None, loading: options.LoadOptions, no_eos: bool, **settings: Any
) -> tuple[dict[str, Any], str]:
    if no_eos:
        if settings["eos"] is not None:
            raise click.UsageError("Give either --eos or --no-eos.")
        settings["eos"] = False
    if source is None:
        raise click.UsageError("Missing option '-t' / '--tokenizer'. Name one, as with -t gpt2.")
    tok = toksmith.load(source, **loading)
    settings["template"] = chat_template(tok, settings["template"])
    manifest = toksmith.corpus.build(tok, **settings)
    result = {
        "path": settings["output"],
        "format": manifest.options.format,
        "dtype": manifest.options.dtype,
        "documents": manifest.documents,
        "tokens": manifest.tokens,
        "shards": len(manifest.shards),
        "skipped": manifest.skipped.count,
        "rewritten": manifest.rewritten,
    }
    return result, (
        f"{result['path']} holds {counted(manifest.documents, 'document')} and "
        f"{counted(manifest.tokens, 'token')} in {counted(len(manifest.shards), 'shard')} "
        f"({result['format']}, {result['dtype']})."
    )


def _count_words(
    source: str | None, loading: options.LoadOptions, **settings: Any
) -> tuple[dict[str, Any], str]:
    # With no tokenizer to load, --pattern has the meaning that it has for `train`.
    pattern = loading["pattern"] if source is None else None
    like = None if source is None else toksmith.load(source, **loading)
    files, skipped = toksmith.corpus.count_words(like=like, pattern=pattern, **settings)
    result = {"path": settings["output"], "files": files, "skipped": skipped}
    return result, (
        f"{result['path']} holds {counted(len(files), 'file')} of word counts, "
        "for `toksmith train --counts`."
    )
