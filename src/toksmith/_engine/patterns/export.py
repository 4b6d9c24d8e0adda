"""Patterns written for the other library, when a tokenizer is saved in its format."""

import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Literal, assert_never

from toksmith import spec
from toksmith._engine.patterns import sets
from toksmith._engine.patterns.parser import parse_pattern
from toksmith._engine.patterns.program import Op, Program
from toksmith._engine.patterns.tree import (
    Anchor,
    Capture,
    Chain,
    Characters,
    Choice,
    Group,
    Node,
    Reference,
    Repeat,
    chain,
    options_of,
)
from toksmith.errors import FormatError, UnsupportedError

_ALL = sets.complement(())


def translate_pattern(
    pattern: spec.Pattern, dialect: Literal["oniguruma", "tiktoken"]
) -> spec.Pattern:
    """Write a pattern in `dialect` with the same matches, and the same spelling where possible.

    Raises UnsupportedError if that library is known to mistake a pattern of this shape.
    """
    if pattern.dialect == dialect:
        return pattern
    tree = parse_pattern(pattern)
    respelled = re.sub(r"(?<=[0-9]\})\+(?=\||\Z)", "", pattern.source).replace("$", r"\z")
    for source in (pattern.source, respelled):
        with suppress(FormatError, UnsupportedError):
            if _meaning(parse_pattern(spec.Pattern(source, dialect))) == _meaning(tree):
                return spec.Pattern(source, dialect)
    spelled_out = spec.Pattern("|".join(map(_write, options_of(tree))), dialect)
    parse_pattern(spelled_out)
    return spelled_out


def matches_all(pattern: spec.Pattern) -> bool:
    """Whether it is certain that the matches leave out nothing of any text."""
    tree = parse_pattern(pattern)
    return tree.shortest > 0 and _sure_starts(tree) == _ALL


def can_be_embedded(pattern: spec.Pattern) -> bool:
    r"""Whether a pattern means the same as a part of another, and never matches nothing.

    A back-reference would get another group, and `\G` another place. A comment at its end would
    swallow what follows.
    """
    if pattern.dialect == "literal":
        return bool(pattern.source)
    try:
        tree = parse_pattern(spec.Pattern(f"(?:{pattern.source})", pattern.dialect))
    except (FormatError, UnsupportedError):
        return False
    program = Program(tree)
    return tree.shortest > 0 and not program.uses(Op.SAVE) and not program.uses(Op.RESUME)


def escape_pattern(text: str) -> str:
    """Write a pattern that matches `text` in either dialect."""
    return "".join(_character(ord(character)) for character in text)


def pattern_for_any(characters: Iterable[str], *, negated: bool = False) -> str:
    """Write a class, in either dialect, that matches any of the characters, or any other."""
    members = sets.union(sets.single(ord(character)) for character in characters)
    return _class(sets.complement(members) if negated else members)


def _meaning(tree: Node) -> list[Node]:
    """List the alternatives to compare. Being atomic means nothing to a group that ends one."""
    options = []
    for option in options_of(tree):
        items = list(option.items if isinstance(option, Chain) else [option])
        if items and isinstance(last := items[-1], Group) and last.kind == ">":
            items[-1] = last.body
        options.append(chain(*items))
    return options


def _sure_starts(node: Node) -> sets.Ranges:
    """Find characters at which `node` matches, whatever is around them."""
    match node:
        case Characters(members=members):
            return members
        case Group(kind=">", body=body) | Repeat(body=body, least=1):
            return _sure_starts(body)
        case Choice(options=options):
            return sets.union(map(_sure_starts, options))
        case Chain(items=items):
            needed = [index for index, item in enumerate(items) if not _never_fails(item)]
            if len(needed) == 1:
                before = [item for item in items[: needed[0]] if isinstance(item, Group)]
                return sets.intersection([_sure_starts(items[needed[0]]), *map(_spared, before)])
    return ()


def _never_fails(node: Node) -> bool:
    body = node.body if isinstance(node, Group) and node.kind == ">" else node
    return isinstance(body, Repeat) and body.least == 0


def _spared(atomic: Group) -> sets.Ranges:
    """Find characters that an optional atomic group can't take away from what follows it."""
    match atomic.body:
        case Repeat(body=Characters(members=members)):
            return sets.complement(members)
    return ()


def _write(node: Node) -> str:
    """Write `node` in the syntax that the dialects share, with every class listed in full."""
    match node:
        case Characters(members=members):
            return _class(members)
        case Anchor(source=source):
            return source
        case Capture(body=body):
            return f"({_write(body)})"
        case Reference(group=group):
            return rf"\k<{group.number}>"
        case Group(kind=kind, body=body):
            return f"(?{kind}{'|'.join(map(_write, options_of(body)))})"
        case Repeat(body=body, least=least, most=most, lazy=lazy):
            counts = f"{least},{'' if most is None else most}"
            return f"(?:{_write(body)}){{{counts}}}{'?' if lazy and least != most else ''}"
        case Chain(items=items):
            return "".join(map(_write, items))
        case Choice(options=options):
            return f"(?:{'|'.join(map(_write, options))})"
        case _:
            assert_never(node)


def _class(members: sets.Ranges) -> str:
    members = sets.intersection([members, ((0, 0xD800), (0xE000, sets.END))])
    spans = (
        _character(start) + (f"-{_character(end - 1)}" if end - start > 1 else "")
        for start, end in members
    )
    return f"[{''.join(spans)}]" if members else r"[^\s\S]"


def _character(code_point: int) -> str:
    character = chr(code_point)
    if character in r"\.+*?()|[]{}^$&-~":
        return "\\" + character
    return f"\\x{code_point:02x}" if code_point < 0x20 or code_point == 0x7F else character
