"""Reasoning that stands between tags in a reply's text."""

import re

_NAME = r"(?:\w{1,16}[:|])?think(?:ing)?(?::\w{1,16})?"
_OPENS = rf"<{_NAME}>|\[THINK\]|◁think▷|<\|channel>(?:thought)?"
_CLOSES = rf"</{_NAME}>|\[/THINK\]|◁/think▷|<channel\|>"

OPENER, CLOSER = re.compile(_OPENS), re.compile(_CLOSES)
TAG = re.compile(f"{_OPENS}|{_CLOSES}")


def has_reasoning(text: str) -> bool:
    """Whether a block of reasoning ends in the text. The first test is only for speed."""
    return (">" in text or "]" in text or "▷" in text) and bool(CLOSER.search(text))


def first_tag(text: str) -> re.Match[str] | None:
    """The first tag of a text that opens with reasoning or ends some, and doesn't just name one."""
    return TAG.search(text) if OPENER.match(text.lstrip()) or has_reasoning(text) else None


def stretches(text: str) -> list[tuple[slice, bool]]:
    """The stretches of text between the tags, each with whether it is reasoning.

    A closing tag ends reasoning even with no opening one, since the prompt often writes that.
    """
    found, start = [], 0
    for tag in TAG.finditer(text):
        found.append((slice(start, tag.start()), bool(CLOSER.fullmatch(tag[0]))))
        start = tag.end()
    return [*found, (slice(start, None), False)]


def last_tags(text: str) -> int:
    """Where the tags that end a text begin, if there is only space between and after them."""
    end = len(text)
    for tag in reversed(list(TAG.finditer(text, max(0, end - 200)))):
        if text[tag.end() : end].strip():
            break
        end = tag.start()
    return end
