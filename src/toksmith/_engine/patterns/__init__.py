"""Compiles the regular expressions of tokenizers and tiktoken for the kernel.

`parser` reads either dialect into a `tree`, whose classes come from the pinned Unicode tables. That
becomes a `program`, and the program an `automaton`. `cutter` says what words its matches make, and
`tables` lays it out. `scan_rule` recognizes the patterns that the vector scanner can run instead.
"""

from typing import TYPE_CHECKING

from toksmith._support import lazily

__all__ = [
    "Characters",
    "Cutter",
    "Group",
    "Repeat",
    "classes_of",
    "cutter_for",
    "find_matches",
    "for_cutting",
    "for_finding",
    "matcher_for",
    "opening_bytes",
    "parse_pattern",
]

# Most tokenizers have a usual pattern or none, and need not wait for the compiler's import.
if TYPE_CHECKING:
    from toksmith._engine.patterns.cutter import Cutter, cutter_for, matcher_for
    from toksmith._engine.patterns.parser import parse_pattern
    from toksmith._engine.patterns.tables import (
        find_matches,
        for_cutting,
        for_finding,
        opening_bytes,
    )
    from toksmith._engine.patterns.tree import Characters, Group, Repeat, classes_of
else:
    _LAZY = {
        "cutter": "Cutter cutter_for matcher_for",
        "parser": "parse_pattern",
        "tables": "find_matches for_cutting for_finding opening_bytes",
        "tree": "Characters Group Repeat classes_of",
    }
    __getattr__, __dir__ = lazily(globals(), _LAZY)
