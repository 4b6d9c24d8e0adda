"""The stages of the splitters that only cut, and that the scanner has no rule for."""

from typing import get_args

from toksmith import spec
from toksmith._engine import unicode
from toksmith._engine.character_tables import CodeTable
from toksmith._engine.image import Tables, within
from toksmith._engine.patterns import matchers
from toksmith.errors import FormatError

_ANY = 255  # a group, as in kernel/steps/cutter.cpp


def stages(step: spec.Splitter) -> list[Tables]:
    match step:
        case spec.Split():
            return [_at_matches(matchers.tables(step.pattern), step.behavior, step.invert)]
        case spec.Digits():
            digits = matchers.run(unicode.ranges("numeric"))
            return [_at_matches(digits, "isolated" if step.individual else "contiguous")]
        case spec.Punctuation():
            return [_at_matches(matchers.run(unicode.ranges("punctuation")), step.behavior)]
        case spec.UnicodeScripts():
            return [_scripts()]
        case spec.FixedLength() if step.length > 0:
            return [{"kind": b"by_length", "length": min(step.length, 0xFFFFFFFF)}]
    raise FormatError(f"{step!r} can't cut a text; its length must be 1 or more.")


def _at_matches(matcher: Tables, behavior: spec.Behavior, invert: bool = False) -> Tables:
    number = get_args(spec.Behavior).index(behavior)
    return {
        "kind": b"at_matches",
        "behavior": number,
        "invert": invert,
        **within("pattern", matcher),
    }


def _scripts() -> Tables:
    groups = CodeTable(_ANY)
    for number, script in enumerate(unicode.script_groups(), 1):
        groups.set(script, number)
    return {"kind": b"by_group", **groups.tables("groups")}
