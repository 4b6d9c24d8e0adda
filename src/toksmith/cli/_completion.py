"""Mends click's completion of a value that is joined to its option, as in --keep=e."""

import re

from click import shell_completion
from click.shell_completion import CompletionItem


class _Bash(shell_completion.BashComplete):
    def get_completion_args(self) -> tuple[list[str], str]:
        """Drop the = that bash splits off an option, which click would take for the value."""
        words, incomplete = super().get_completion_args()
        pairs = zip(["", *words], words, strict=False)
        return [word for last, word in pairs if word != "=" or last[:2] != "--"], incomplete


class _WholeWords(shell_completion.ShellComplete):
    def get_completions(self, args: list[str], incomplete: str) -> list[CompletionItem]:
        """Put the option before each offer, since zsh and fish replace the whole argument."""
        items = super().get_completions(args, incomplete)
        if option := re.match(r"--[\w-]+=", incomplete):
            for item in items:
                item.value = option[0] + item.value
        return items


class _Zsh(_WholeWords, shell_completion.ZshComplete):
    pass


class _Fish(_WholeWords, shell_completion.FishComplete):
    pass


def install() -> None:
    """Replace click's completers. Only a process that runs to complete a command calls this."""
    for shell in (_Bash, _Zsh, _Fish):
        shell_completion.add_completion_class(shell)
