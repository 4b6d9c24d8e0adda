"""`toksmith lock`"""

from typing import Any

import click

from toksmith import audit
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._render.output import print_result


@click.command()
@options.tokenizer_as_subject
@options.output(default=values.LOCK_FILE, metavar="FILE", help=f"By default, {values.LOCK_FILE}.")
@click.option(
    "--probe",
    "probes",
    multiple=True,
    metavar="TEXT",
    help="A text of your own to pin the ids of. Repeat it for each.",
)
@options.force
@options.as_json
def lock(output: str, as_json: bool, tokenizer: dict[str, Any], **settings: Any) -> None:
    """Pin a tokenizer in a lock file, for `verify` to check.

    It holds the fingerprint, the special tokens, the chat templates and the ids of some texts.

    \b
    Example:
      toksmith lock -t my-model/ -o toksmith.lock
    """
    import msgspec

    source = tokenizer.pop("source")
    pinned = audit.lock(source, output, **tokenizer, **settings)
    line = f"Wrote {output}: {source} is {pinned.fingerprint}"
    print_result({"path": output, **msgspec.to_builtins(pinned)}, [line], as_json=as_json)
