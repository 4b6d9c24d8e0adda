"""Picks what finds a pattern's matches: the kernel for plain shapes, else the `regex` module."""

from collections.abc import Iterable

from toksmith._engine.character_tables import CodeTable
from toksmith._engine.image import Tables
from toksmith.spec import Pattern


def tables(pattern: Pattern) -> Tables:
    if pattern.dialect == "literal" and pattern.source:
        return {"kind": b"literal", "literal": pattern.source.encode()}

    from toksmith._engine import patterns

    if repeat := patterns.as_run(pattern):
        return run(*repeat)
    patterns.compile_pattern(pattern)  # refuses it now, rather than at the first text
    return {
        "kind": b"regex",
        "source": pattern.source.encode(),
        "dialect": pattern.dialect.encode(),
    }


def run(members: Iterable[tuple[int, int]], least: int = 1, most: int | None = 1) -> Tables:
    """`[members]{least,most}`."""
    table = CodeTable()
    table.set(members, 1)
    return {"kind": b"run", "least": least, "most": most or 0, **table.tables("members")}
