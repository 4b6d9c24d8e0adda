"""Text and tokens made safe to look at: nothing in them hides, reorders or moves the cursor."""

import re

PALETTE = ("#afd7ff", "#ffd7af", "#d7ffaf", "#ffd7ff", "#ffffaf", "#d7d7ff", "#afffd7")
"""Backgrounds for black text. All are in xterm's 256, so they stay distinct on such a terminal."""

# Listed here because the interpreter's tables would take every emoji newer than it for unprintable.
_INVISIBLE = (
    r"\x00-\x1f\x7f-\x9f"  # controls
    r"\xa0\u1680\u2000-\u200a\u2028\u2029\u202f\u205f\u3000"  # spaces and breaks other than ASCII's
    r"\u061c\u200e\u200f\u202a-\u202e\u2066-\u2069"  # direction
    r"\xad\u034f\u200b-\u200d\u2060-\u2064\ufeff"  # joiners and other things of no width
    r"\u115f\u1160\u17b4\u17b5\u3164\uffa0"  # fillers
    r"\u180b-\u180f\ufe00-\ufe0f\U000e0000-\U000e0fff"  # variation selectors and tags
    r"\u206a-\u206f\ufff9-\ufffb\U0001bca0-\U0001bca3\U0001d173-\U0001d17a"  # other formatting
    r"\ud800-\udfff"  # surrogates
)
_NON_ASCII = rf"[^ -~{_INVISIBLE}]"

# Where an invisible character shapes its neighbours, it is part of the spelling and shows in them.
_SPELLING = "|".join(
    [
        r"\U0001f3f4[\U000e0061-\U000e007a]{5}\U000e007f",  # the flags of Scotland, Wales, England
        r"[0-9#*]\ufe0f\u20e3",  # keycaps
        rf"(?<={_NON_ASCII})[\ufe0e\ufe0f]?[\u200c\u200d](?={_NON_ASCII})",  # Persian, Hindi, emoji
        rf"(?<={_NON_ASCII})[\ufe0e\ufe0f]",  # a symbol drawn as text or as emoji
    ]
)
_SHOWN = 72
_NAMED = {"\t": r"\t", "\n": r"\n", "\r": r"\r"}


def visible(text: str) -> str:
    """Escape a text's control, invisible and direction characters, which leaves it on one line."""
    if text.isascii() and text.isprintable():
        return text
    return re.sub(f"{_SPELLING}|([{_INVISIBLE}])", _escape, text)


def token_label(data: bytes) -> str:
    r"""Show a token's bytes as visible text, with `\xNN` for each byte of a partial character.

    A backslash is doubled, so that the token for a line break and the one for `\n` differ.
    """
    return visible(data.replace(b"\\", b"\\\\").decode("utf-8", "backslashreplace"))


def where_they_part(a: str, b: str) -> tuple[str, str]:
    """Shorten two long texts to what is around their first difference."""
    alike = next((i for i, character in enumerate(a) if character != b[i : i + 1]), len(a))
    start = max(0, alike - _SHOWN // 3) if max(len(a), len(b)) > _SHOWN else 0
    end = start + _SHOWN
    before = "…" if start else ""
    first, second = (before + text[start:end] + ("…" if text[end:] else "") for text in (a, b))
    return first, second


def counted(number: int, noun: str) -> str:
    """Put a number before a noun, as in "1 token" or "1,024 tokens"."""
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def _escape(match: re.Match[str]) -> str:
    character = match[1]
    if character is None:
        return match[0]
    code = ord(character)
    if code < 0x80:
        return _NAMED.get(character, rf"\x{code:02x}")
    if 0xDC80 <= code <= 0xDCFF:  # how Python holds a byte of a file name that isn't UTF-8
        return rf"\x{code - 0xDC00:02x}"
    return rf"\u{code:04x}" if code <= 0xFFFF else rf"\U{code:08x}"
