"""Mends click's completion for bash, which hands it --keep=e as three words."""

from click.shell_completion import BashComplete, add_completion_class


class _Bash(BashComplete):
    def get_completion_args(self) -> tuple[list[str], str]:
        words, incomplete = super().get_completion_args()
        after_option = [False, *(word.startswith("--") for word in words)]
        pairs = zip(words, after_option, strict=False)
        return [word for word, follows in pairs if not (follows and word == "=")], incomplete


def install() -> None:
    add_completion_class(_Bash)
