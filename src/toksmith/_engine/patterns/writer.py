"""Writes a tree in the syntax of the `regex` module's version 1."""

from toksmith._engine.patterns.sets import Ranges
from toksmith._engine.patterns.tree import Anchor, Chain, Characters, Choice, Group, Node, Repeat

_FAN_OUT = 9


def write(node: Node) -> str:
    match node:
        case Characters(members=members):
            return _class(members) if members else "(?!)"
        case Anchor(source=source):
            return source
        case Group(kind=kind, body=body):
            return f"(?{kind}{write(body)})"
        case Repeat(body=body, least=least, most=most, lazy=lazy):
            counts = f"{least},{'' if most is None else most}"
            return f"(?:{write(body)}){{{counts}}}{'?' if lazy else ''}"
        case Chain(items=items):
            return "".join(map(write, items))
        case Choice(options=options):
            return f"(?:{'|'.join(map(write, options))})"
    raise TypeError(node)


def _class(members: Ranges) -> str:
    """Write a class as a search tree, with ASCII tried first.

    `regex` tries a class's ranges one by one, and `\\p{L}` has 677. But it leaves `[a-z&&[...]]` at
    the first test that fails, so nesting makes a class as quick as a built-in property.
    """
    in_ascii = sum(start < 0x80 for start, _ in members)
    return f"[{_listed(members[:in_ascii])}{_nested(members[in_ascii:])}]"


def _nested(members: Ranges) -> str:
    if len(members) <= 2:
        return _listed(members)
    step = -(-len(members) // _FAN_OUT)
    branches = (members[start : start + step] for start in range(0, len(members), step))
    hull = _listed(((members[0][0], members[-1][1]),))
    return f"[{hull}&&[{''.join(map(_nested, branches))}]]"


def _listed(members: Ranges) -> str:
    return "".join(f"{_character(start)}-{_character(end - 1)}" for start, end in members)


def _character(code_point: int) -> str:
    return f"\\x{code_point:02x}" if code_point < 0x100 else chr(code_point)
