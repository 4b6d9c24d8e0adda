"""`toksmith serve`"""

import socket
import sys
from collections.abc import Sequence

import click

from toksmith import audit
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._render.output import print_result
from toksmith.errors import ArgumentError, MissingExtraError

_LOOPBACK = "127.0.0.1"


@click.command()
@click.argument("names", nargs=-1, metavar="[NAME]...", type=values.TOKENIZER)
@options.tokenizers
@click.option(
    "--port",
    default=8765,
    show_default=True,
    type=click.IntRange(0, 65535),
    metavar="N",
    help="The port to listen on. 0 takes any that is free.",
)
@options.as_json
def serve(names: Sequence[str], sources: Sequence[str], port: int, as_json: bool) -> None:
    """Run a playground for tokenizers, to open in a browser.

    Only this machine can reach it, and the text goes nowhere else. Ctrl-C stops it.

    \b
    Examples:
      toksmith serve -t gpt2 -t gpt-4o -t t5-small
      toksmith serve --port 8000 gpt2 my-model/
    """
    if not (sources := [*sources, *names]):
        raise click.UsageError("Name the tokenizers to serve, such as -t gpt2 -t gpt-4o.")
    try:
        import uvicorn

        from toksmith.web import create_app
    except ImportError:
        raise MissingExtraError("serve needs the extra: pip install 'toksmith[web]'") from None
    app = create_app(audit.named_tokenizers(sources))
    try:
        listener = socket.create_server((_LOOPBACK, port))
    except OSError as error:
        raise ArgumentError(
            f"can't listen on port {port}: {error.strerror}. Choose another with --port."
        ) from None
    url = f"http://{_LOOPBACK}:{listener.getsockname()[1]}/"
    line = f"The playground is at {url} until you press Ctrl-C."
    print_result({"url": url}, [line], as_json=as_json)
    sys.stdout.flush()
    config = uvicorn.Config(app, log_level="warning", lifespan="off", timeout_graceful_shutdown=2)
    uvicorn.Server(config).run([listener])
