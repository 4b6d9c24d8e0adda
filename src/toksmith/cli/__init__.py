"""The command line. Each command is a module in `_commands` that parses, calls and prints.

`_options`, `_values` and `_training` hold the options that commands share, `_reading` their shared
readers of files, and `_render` their shared output. What only one command uses is in its module.

Start-up time is most of a small job, so a command's module is imported only when it is needed. The
help and shell completion need them all, so each imports what is heavy only as it runs.
"""

from toksmith.cli._main import main

__all__ = ["main"]
