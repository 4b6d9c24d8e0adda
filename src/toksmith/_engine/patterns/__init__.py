"""Patterns in other libraries' dialects, translated for the `regex` module.

A pattern is parsed into a tree in which every character class is a set from the pinned tables, and
every flag has been applied. Written out again, it uses nothing that depends on `regex`'s own
Unicode version.
"""

from collections.abc import Iterable

import regex

from toksmith import spec
from toksmith._engine.character_tables import CodeTable
from toksmith._engine.image import Tables
from toksmith._engine.patterns.parser import parse_pattern
from toksmith._engine.patterns.tree import Chain, Characters, Repeat, characters_of
from toksmith._engine.patterns.writer import write

__all__ = ["characters_of", "compile_pattern", "matcher", "parse_pattern", "run_matcher"]


def matcher(pattern: spec.Pattern) -> Tables:
    """Choose what finds a pattern's matches: the kernel for plain shapes, or else `regex`."""
    if pattern.dialect == "literal" and pattern.source:
        return {"kind": b"literal", "literal": pattern.source.encode()}
    match parse_pattern(pattern):
        case Characters() as one:
            return run_matcher(one.members)
        case Repeat(body=Characters() as one, lazy=False) as run if run.least > 0:
            return run_matcher(one.members, run.least, run.most)
        case Chain(items=(Characters() as one, *others)) if set(others) == {one}:
            return run_matcher(one.members, 1 + len(others), 1 + len(others))
    compile_pattern(pattern)  # refuses it now, rather than at the first text
    source, dialect = pattern.source.encode(), pattern.dialect.encode()
    return {"kind": b"regex", "source": source, "dialect": dialect}


def run_matcher(members: Iterable[tuple[int, int]], least: int = 1, most: int | None = 1) -> Tables:
    """Build the kernel's matcher for `[members]{least,most}`."""
    table = CodeTable()
    table.set(members, 1)
    return {"kind": b"run", "least": least, "most": most or 0, **table.tables("members")}


def compile_pattern(pattern: spec.Pattern) -> regex.Pattern[str]:
    """Compile a pattern, so that `finditer` gives the matches that its own library finds.

    Raises FormatError if the source is malformed, and UnsupportedError if it is past a limit or
    uses a construct that has no exact translation.
    """
    tree = parse_pattern(pattern)
    source = write(tree)
    if tree.shortest == 0:
        # After an empty match, `regex` tries for a longer one in the same place, and it allows an
        # empty match where the last one ended (\G). The references do neither.
        source = rf"(?>{source})(?:\A|(?!\G))"
    return regex.compile(source, regex.VERSION1)
