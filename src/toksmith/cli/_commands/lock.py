"""`toksmith lock`"""

from typing import Unpack

import click

from toksmith import audit
from toksmith._support import visible
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._render.output import print_json, print_line


@click.command()
@options.tokenizer_as_subject
@click.option(
    "-o",
    "--output",
    default=values.LOCK_FILE,
    type=values.OUTPUT,
    metavar="FILE",
    help=f"By default, {values.LOCK_FILE}.",
)
@click.option(
    "--probe",
    "probes",
    multiple=True,
    metavar="TEXT",
    help="A text of your own to pin the ids of. Repeat it for each.",
)
@options.force
@options.as_json
def lock(
    source: str,
    output: str,
    probes: tuple[str, ...],
    force: bool,
    as_json: bool,
    **loading: Unpack[options.LoadOptions],
) -> None:
    """Pin a tokenizer in a lock file, for `verify` to check.

    It holds the fingerprint, the special tokens, the chat templates and the ids of some texts.

    \b
    Example:
      toksmith lock -t my-model/ -o toksmith.lock
    """
    import msgspec

    pinned = audit.lock(source, output, probes=probes, force=force, **loading)
    if as_json:
        print_json({"path": output, **msgspec.to_builtins(pinned)})
    else:
        print_line(visible(f"Wrote {output}: {source} is {pinned.fingerprint}"))
