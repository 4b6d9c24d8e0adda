"""`toksmith pull`"""

import click

from toksmith._loading import pull as load_newest
from toksmith.cli import _options as options
from toksmith.cli._render.output import print_result


@click.command()
@options.tokenizer_as_subject
@options.as_json
def pull(as_json: bool, tokenizer: options.LoadArguments) -> None:
    """Fetch and compile a tokenizer, for use offline.

    Other commands use the copy that is already here; this one asks for the newest.

    \b
    Example:
      toksmith pull gpt2
    """
    tok, path = load_newest(**tokenizer)
    result = {"name": tok.name, "fingerprint": tok.fingerprint, "path": path and str(path)}
    print_result(result, [f"{tok.name} is ready: {path or 'it is built in'}"], as_json=as_json)
