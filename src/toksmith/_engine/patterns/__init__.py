"""Patterns in other libraries' dialects, translated for the `regex` module.

A pattern is parsed into a tree in which every character class is a set from the pinned tables, and
every flag has been applied. Written out again, it uses nothing that depends on `regex`'s own
Unicode version.
"""

import regex

from toksmith import spec
from toksmith._engine.patterns.parser import parse_pattern
from toksmith._engine.patterns.sets import Ranges
from toksmith._engine.patterns.tree import Chain, Characters, Node, Repeat, characters_of
from toksmith._engine.patterns.writer import write

__all__ = ["as_run", "characters_of", "compile_pattern", "parse_pattern"]


def compile_pattern(pattern: spec.Pattern) -> regex.Pattern[str]:
    """A pattern whose `finditer` gives the matches that the source's own library finds.

    Raises FormatError if the source is malformed, and UnsupportedError if it is past a limit or
    uses a construct that has no exact translation.
    """
    return _compile(parse_pattern(pattern))


def as_run(pattern: spec.Pattern) -> tuple[Ranges, int, int | None] | None:
    """If the pattern is `[members]{least,most}` and can't be empty: those three."""
    match parse_pattern(pattern):
        case Characters() as one:
            return one.members, 1, 1
        case Repeat(body=Characters() as one, lazy=False) as run if run.least > 0:
            return one.members, run.least, run.most
        case Chain(items=(Characters() as one, *others)) if set(others) == {one}:
            return one.members, 1 + len(others), 1 + len(others)
    return None


def _compile(tree: Node) -> regex.Pattern[str]:
    source = write(tree)
    if tree.shortest == 0:
        # After an empty match, `regex` tries for a longer one in the same place, and it allows an
        # empty match where the last one ended (\G). The references do neither.
        source = rf"(?>{source})(?:\A|(?!\G))"
    return regex.compile(source, regex.VERSION1)
