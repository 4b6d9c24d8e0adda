"""`toksmith convert`"""

import click

import toksmith
from toksmith._core import inner
from toksmith._support import check_apart
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._render.output import print_result, warn


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="[NAME] OUTPUT", type=values.TOKENIZER)
@options.optional_tokenizer
@click.option(
    "--format",
    type=values.one_of(*values.FORMATS),
    help="The format, if OUTPUT's name doesn't tell it.",
)
@options.lossy
@options.force
@options.as_json
def convert(
    paths: tuple[str, ...],
    format: str | None,
    lossy: bool,
    force: bool,
    as_json: bool,
    source: str | None,
    loading: options.LoadOptions,
) -> None:
    """Save a tokenizer in another format.

    The format follows OUTPUT's name: .json, .model, .tiktoken, .toksmith, or a folder for
    transformers. If that format's library could give other ids, nothing is written without --lossy.

    \b
    Examples:
      toksmith convert -t o200k_base tokenizer.json
      toksmith convert model.gguf my-tokenizer/
    """
    from toksmith.formats import Target

    names = paths if source is None else (source, *paths)
    if len(names) != 2:
        raise click.UsageError("Name one tokenizer, as an argument or with -t, and one output.")
    target = Target(names[1], format, force=force)
    tok = toksmith.load(names[0], **loading)
    check_apart(target.files, inner(tok).files)
    path, format, report = target.save(tok.spec, lossy=lossy)

    for loss in report.losses:
        warn(f"{loss}.")
    facts = {"losses": report.losses, "notes": report.notes, **report.arguments}
    lines = [f"Wrote {path} ({format})."]
    if report.arguments:
        lines.append("The file doesn't hold these, so pass them with it:")
        lines += (f"  {name}={value!a}" for name, value in report.arguments.items())
    lines += report.notes
    print_result({"path": str(path), "format": format, **facts}, lines, as_json=as_json)
