"""The command line. A command is a module here that parses, calls the library and prints.

Start-up time is most of a small job, so a command's module is imported only when it is
needed. The help and shell completion need them all, so each imports what is heavy only as it runs.
"""

from toksmith.cli._main import main

__all__ = ["main"]
