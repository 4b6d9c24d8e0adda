"""A limit on processor time doesn't blame a pattern or a template for a pause in its thread.

Collecting a large program's garbage takes seconds, on the clock of the thread that set it off.
"""

import time
from array import array
from operator import methodcaller

import pytest

from toksmith import TemplateError
from toksmith._engine.patterns import regex_search
from toksmith._engine.templates import limits

SPARE_SECONDS = 0.1


def pausing_once(function):
    ends = []

    def paused(*arguments):
        if not ends:
            ends.append(time.thread_time() + 2 * SPARE_SECONDS)
            while time.thread_time() < ends[0]:
                pass
        return function(*arguments)

    return paused


@pytest.mark.parametrize("place", ["between matches", "after the last match"])
def test_a_pause_fails_neither_its_own_search_nor_the_next(place, monkeypatch):
    monkeypatch.setattr(regex_search, "SPARE_SECONDS", SPARE_SECONDS)
    monkeypatch.setattr(regex_search, "_account", regex_search._Account())
    if place == "between matches":
        span = pausing_once(methodcaller("span"))
        monkeypatch.setattr(regex_search, "methodcaller", lambda _: span)
    else:
        late = pausing_once(array)
        monkeypatch.setattr(regex_search, "array", lambda kind, items: late(kind, list(items)))
    for _ in range(2):
        assert list(regex_search.search(rb"\w+", b"tiktoken", b"ab c de")) == [0, 2, 3, 4, 5, 7]


def test_a_template_goes_on_after_a_pause_but_not_for_long(monkeypatch):
    now = 0
    monkeypatch.setattr(limits, "thread_time", lambda: now)
    monkeypatch.setattr(limits, "monotonic", lambda: now)
    budget = limits.Budget(0, 0)
    now = 60
    budget.step()
    now = 60.2
    budget.step()
    now = 60.3
    with pytest.raises(TemplateError, match="still running"):
        budget.step()
