"""Lays compiled patterns out for the kernel, whose side is in kernel/patterns/."""

from array import array
from collections.abc import Sequence
from functools import lru_cache
from itertools import chain, starmap

from toksmith import _kernel, spec
from toksmith._engine.character_tables import CodeTable
from toksmith._engine.image import Tables, pack_image, within
from toksmith._engine.patterns.alphabet import Alphabet, joint
from toksmith._engine.patterns.automaton import Automaton, Event
from toksmith._engine.patterns.cutter import Cutter, Matcher, Verdict, matcher_for
from toksmith._engine.patterns.program import Op
from toksmith._support import MOST_KINDS, STEPS_PER_CHARACTER, check_limit


def for_cutting(cutters: Sequence[Cutter]) -> Tables:
    """Build the stage in which each cutter in turn cuts the words of the one before."""
    alphabet = joint([cutter.matcher.alphabet for cutter in cutters])
    check_limit(len(alphabet), MOST_KINDS, "kinds of character in the split patterns")
    kinds = CodeTable()
    for start, end, kind in alphabet.runs():
        kinds.set([(start, end)], kind)
    tables: Tables = {
        "kind": b"patterns",
        **kinds.tables("kinds"),
        "kind_count": alphabet.kind_count,
        "has_echo": alphabet.has_echo,
        "verdicts": _verdicts(cutters, alphabet),
        "count": len(cutters),
    }
    for i, cutter in enumerate(cutters):
        behavior: Tables = {
            "cuts_before": cutter.cuts(Event.GAP, Event.START),
            "cuts_between": cutter.cuts(Event.START, Event.START),
            "cuts_after": cutter.cuts(Event.START, Event.GAP),
            "drops_matches": cutter.drops(Event.START),
            "drops_gaps": cutter.drops(Event.GAP),
        }
        tables |= within(str(i), behavior | _matching(cutter.matcher, alphabet))
    return tables


def for_finding(pattern: spec.Pattern) -> Tables:
    """Build the tables that find a pattern's matches."""
    return for_cutting([Cutter(matcher_for(pattern), "isolated")])


def opening_bytes(pattern: spec.Pattern) -> tuple[bytes, bytes]:
    """List the bytes that can come first in a match, and second. Nothing stands for any."""
    program = matcher_for(pattern).program
    run, sets = program.instructions[program.start], list(program.sets)
    opening = [sets[index] for index in run.sets[: min(run.least, 2)]]
    if len(opening) < 2 or any(end > 0x80 for members in opening for _, end in members):
        return b"", b""
    first, later = (bytes(chain(*starmap(range, members))) for members in opening)
    return first, later


def find_matches(pattern: spec.Pattern, text: bytes) -> list[tuple[int, int]]:
    """Find where each match starts and ends, as the pattern's own library does."""
    return _kernel.find_matches(_image(pattern), text)


@lru_cache(maxsize=128)
def _image(pattern: spec.Pattern) -> _kernel.Image:
    return _kernel.Image(pack_image(for_finding(pattern)))


def _verdicts(cutters: Sequence[Cutter], alphabet: Alphabet) -> bytes:
    """Judge each pair of kinds. The first cutter that isn't neutral about a place decides."""
    verdicts = [Verdict.NEUTRAL] * alphabet.kind_count**2
    for cutter in reversed(cutters):
        kinds = cutter.matcher.alphabet.symbols_of(alphabet)[: alphabet.kind_count]
        own = (cutter.verdicts[left][right] for left in kinds for right in kinds)
        pairs = zip(own, verdicts, strict=True)
        verdicts = [later if verdict == Verdict.NEUTRAL else verdict for verdict, later in pairs]
    return bytes(verdicts)


def _matching(matcher: Matcher, alphabet: Alphabet) -> Tables:
    symbols = matcher.alphabet.symbols_of(alphabet)
    if matcher.automaton:
        return _automaton(matcher.automaton, symbols)
    program, held = matcher.program, matcher.alphabet.sets_by_symbol
    code, sets = array("I"), array("I")
    for op, then, other, members, least, loops in program.instructions:
        code.extend([op, then, len(sets) if members else other, len(members), least, loops])
        sets.extend(members)
    masks = [0] * len(program.sets)
    for symbol, own in enumerate(symbols):
        for index in held[own]:
            masks[index] |= 1 << symbol
    return {
        "kind": b"backtracker",
        "code": code.tobytes(),
        "start": program.start,
        "sets": sets.tobytes(),
        "members": b"".join(mask.to_bytes(MOST_KINDS // 8, "little") for mask in masks),
        "slots": 1 + max((i.other for i in program.instructions if i.op == Op.SAVE), default=0),
        "steps": STEPS_PER_CHARACTER,
    }


def _automaton(tables: Automaton, symbols: list[int]) -> Tables:
    """Lay out both tables as one, whose entries are offsets in bytes.

    A row has the next state for each state, and then the row to the left for each symbol. A state's
    two lowest bits, which an offset leaves free, hold its event.
    """
    states = [4 * state | event for state, event in enumerate(tables.events)]
    row_size = 4 * (len(states) + len(symbols))
    rows = []
    for lefts, nexts in zip(tables.backward, tables.forward, strict=True):
        row = [0] * len(states)
        for state, after in nexts.items():
            row[state] = states[after]
        rows.append(row + [row_size * lefts[symbol] for symbol in symbols])
    table = array("I", chain.from_iterable(rows))
    return {"kind": b"automaton", "table": table.tobytes(), "states": len(states)}
