"""Numbers, with the rounding errors that tokenizers makes in reading them.

Its JSON parser turns the digits into a double and scales that by a power of ten, which rounds
twice. Many of a Unigram's scores thus miss the nearest double, and that can decide a tie.
"""

import math
import re

from toksmith.formats._tokenizer_json.node import damaged

_NUMBER = re.compile(rb"(-?)(\d{1,400})(?:\.(\d+))?(?:[eE]([+-]?\d{1,9}))?")
_POWERS_OF_TEN = [float(10**exponent) for exponent in range(309)]
_MOST_DIGITS = 2**64 - 1


def parse_score(json: bytes) -> float:
    """Read a JSON number as tokenizers does."""
    whole, _, fraction = json.partition(b".")
    if len(json) <= 20 and fraction.isdigit() and whole.removeprefix(b"-").isdigit():
        return float(whole + fraction) / _POWERS_OF_TEN[len(fraction)]  # no digit is dropped
    if not (number := _NUMBER.fullmatch(json)):
        raise damaged(f"the score {json[:40].decode(errors='replace')} is not a number")
    sign, whole, fraction, exponent = number.groups(b"")
    digits = (whole + fraction).lstrip(b"0") or b"0"
    kept = digits[:20] if int(digits[:20]) <= _MOST_DIGITS else digits[:19]
    power = int(exponent or 0) - len(fraction) + len(digits) - len(kept)
    value = _scale(float(kept), power)
    if math.isinf(value):
        raise damaged(f"the score {json[:40].decode()} is too large")
    return -value if sign else value


def _scale(value: float, power: int) -> float:
    while value and power < -308:
        value, power = value / 1e308, power + 308
    if value and power > 308:
        return math.inf
    if value and power < 0:
        return value / _POWERS_OF_TEN[-power]
    return value and value * _POWERS_OF_TEN[power]


def spell_score(score: float) -> bytes | None:
    """Find a JSON number that tokenizers reads as exactly `score`, if there is one."""
    if parse_score(shortest := repr(score).encode()) == score:
        return shortest
    longer = (b"%.*e" % (decimals, score) for decimals in range(14, 20))
    return next((number for number in longer if parse_score(number) == score), None)
