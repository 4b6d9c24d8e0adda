"""Every command and subcommand, by the words that call it."""

import click

from toksmith.cli._main import _toksmith


def _below(words, command):
    yield " ".join(words), command
    if isinstance(command, click.Group):
        context = click.Context(command)
        for name in command.list_commands(context):
            yield from _below([*words, name], command.get_command(context, name))


COMMANDS = dict(_below([], _toksmith))
