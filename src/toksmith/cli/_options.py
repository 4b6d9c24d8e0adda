"""The options that commands share, each spelled and explained once."""

import json
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import wraps
from typing import Any, TypeAlias, TypedDict

import click

import toksmith
from toksmith.cli import _values as values

_Function: TypeAlias = Callable[..., None]
_Decorator: TypeAlias = Callable[[_Function], _Function]


class LoadOptions(TypedDict):
    """A command's `loading` argument: the keyword arguments of `toksmith.load`."""

    revision: str | None
    subfolder: str | None
    pattern: str | None
    special_tokens: dict[str, int] | None


class LoadArguments(LoadOptions):
    """A command's `tokenizer` argument: all the arguments of `toksmith.load`."""

    source: str


def _together(*options: _Decorator) -> _Decorator:
    """Combine decorators into one. The help lists their options in the order given."""

    def decorate(command: _Function) -> _Function:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def _gathered(name: str, fields: type[LoadOptions]) -> _Decorator:
    """Hand a command the options that `fields` lists as one argument, called `name`."""

    def decorate(command: _Function) -> _Function:
        @wraps(command)
        def run(**given: object) -> None:
            given[name] = {key: given.pop(key) for key in fields.__annotations__}
            command(**given)

        return run

    return decorate


def number(*names: str, least: int, **details: Any) -> _Decorator:
    """Declare an option that takes a whole number, of `least` or more."""
    return click.option(*names, type=click.IntRange(min=least), metavar="N", **details)


def output(**details: Any) -> _Decorator:
    """Declare -o, the path that a command writes."""
    return click.option("-o", "--output", type=values.OUTPUT, **details)


def _parse_special_tokens(
    _context: click.Context, _option: click.Parameter, given: Sequence[str]
) -> dict[str, int] | None:
    tokens: dict[str, int] = {}
    for value in given:
        text, _, digits = value.rpartition("=")
        if not text or not digits.isdecimal():
            raise click.BadParameter(f"{value!r} is not TEXT=ID, such as '<|endoftext|>=50256'.")
        if text in tokens:
            raise click.BadParameter(f"{text!r} is given twice.")
        tokens[text] = click.INT(digits)
    return tokens or None


def _source(*, required: bool) -> _Decorator:
    return click.option(
        "-t",
        "--tokenizer",
        "source",
        required=required,
        type=values.TOKENIZER,
        metavar="NAME",
        help="A name (gpt2, o200k_base, gpt-4o), a hub id (org/name), a file or a folder.",
    )


_how_to_load = _together(
    click.option("--revision", metavar="REF", help="The branch, tag or commit of a hub id."),
    click.option("--subfolder", metavar="NAME", help="A folder or file inside a hub id or folder."),
    click.option("--pattern", metavar="REGEX", help="The split pattern, for a file that has none."),
    click.option(
        "--special-token",
        "special_tokens",
        multiple=True,
        metavar="TEXT=ID",
        callback=_parse_special_tokens,
        help="A special token of a tiktoken rank file. Repeat it for each.",
    ),
)

loading = _together(_how_to_load, _gathered("loading", LoadOptions))
tokenizer = _together(_source(required=True), _how_to_load, _gathered("tokenizer", LoadArguments))
optional_tokenizer = _together(_source(required=False), loading)

tokenizers = click.option(
    "-t",
    "--tokenizer",
    "sources",
    multiple=True,
    type=values.TOKENIZER,
    metavar="NAME",
    help="A name (gpt2, gpt-4o), a hub id (org/name), a file or a folder. Repeat it for each.",
)


def tokenizer_as_subject(command: _Function) -> _Function:
    """Add the `tokenizer` options to a command, and let its only argument stand for -t."""

    @wraps(command)
    def run(name: str | None, source: str | None, loading: LoadOptions, **others: object) -> None:
        if (name is None) == (source is None):
            raise click.UsageError("Name one tokenizer, as the argument or with -t.")
        command(tokenizer={"source": source if name is None else name, **loading}, **others)

    argument = click.argument("name", required=False, type=values.TOKENIZER)
    return _together(argument, optional_tokenizer)(run)


add_special = click.option(
    "--add-special/--no-add-special",
    default=True,
    help="Add the tokens that the tokenizer puts around a text, such as BOS. On by default.",
)

special = _together(
    add_special,
    click.option(
        "--parse-special",
        is_flag=True,
        help="Take text such as <|endoftext|> for the special token that it spells.",
    ),
)

paths = click.argument("paths", nargs=-1, metavar="[PATH]...", type=values.PATH)

field = click.option(
    "--field",
    metavar="NAME",
    help='The field or column that holds the text, if not "text". '
    "With it, every file is read as records.",
)

encoding = click.option(
    "--encoding", default="utf-8", metavar="NAME", help="The input's encoding, if not UTF-8."
)

max_tokens = number(
    "-n",
    "--max-tokens",
    least=0,
    required=True,
    help="The most tokens that a result has when it is encoded.",
)

threads = number(
    "--threads", least=1, help="How many threads to use. The default is one for each core."
)

lossy = click.option("--lossy", is_flag=True, help="Write the file even if its ids could differ.")

force = click.option(
    "--force", is_flag=True, help="Replace what is at the output's path, even if it would be lost."
)


def _parse_variables(
    context: click.Context, _option: click.Parameter, given: Sequence[str]
) -> dict[str, Any]:
    variables: dict[str, Any] = {}
    for name, equals, text in (value.partition("=") for value in given):
        if not equals or not name.isidentifier():
            raise click.BadParameter(f"{name!r} is not NAME=VALUE, such as enable_thinking=false.")
        if not context.resilient_parsing and name in toksmith.chat.fit.__annotations__:
            raise click.BadParameter(f"{name!r} comes from the chat or from its own option.")
        variables[name] = text
        with suppress(ValueError, RecursionError):
            variables[name] = json.loads(text.lower() if text in ("True", "False") else text)
    return variables


variables = click.option(
    "--set",
    "variables",
    multiple=True,
    metavar="NAME=VALUE",
    callback=_parse_variables,
    help="A variable of the template, as JSON or text. Repeat it for each.",
)

as_csv = click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")

as_json = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
