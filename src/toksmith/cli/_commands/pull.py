"""`toksmith pull`"""

from typing import Unpack

import click

from toksmith._loading import pull as load_newest
from toksmith._support import visible
from toksmith.cli import _options as options
from toksmith.cli._render.output import print_json, print_line


@click.command()
@options.tokenizer_as_subject
@options.as_json
def pull(as_json: bool, **tokenizer: Unpack[options.LoadArguments]) -> None:
    """Fetch and compile a tokenizer, for use offline.

    Other commands use the copy that is already here; this one asks for the newest.

    \b
    Example:
      toksmith pull gpt2
    """
    tok, path = load_newest(**tokenizer)
    if as_json:
        print_json({"name": tok.name, "fingerprint": tok.fingerprint, "path": path and str(path)})
    else:
        print_line(visible(f"{tok.name} is ready: {path or 'it is built in'}"))
