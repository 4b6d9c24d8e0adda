"""A limit on processor time doesn't blame a template for a pause in its thread.

Collecting a large program's garbage takes seconds, on the clock of the thread that set it off.
"""

import pytest

from toksmith import TemplateError
from toksmith._engine.templates import limits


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
