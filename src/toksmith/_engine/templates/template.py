"""A chat template, compiled for the sandbox."""

import re
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from traceback import walk_tb
from types import CodeType
from typing import Any

import jinja2

from toksmith._engine.templates.limits import Budget
from toksmith._engine.templates.markers import Markers, without_seals
from toksmith._engine.templates.rewrite import Rewriter
from toksmith._engine.templates.sandbox import RUN, Run, Sandbox
from toksmith._engine.templates.tracing import trails_in
from toksmith.errors import TemplateError, ToksmithError

_OUR_STRINGS = re.compile(r"""(?<=['"])([\w.]+\.)?(Own|Traced)\b""")


class Template:
    """A template whose own markers come out sealed."""

    def __init__(self, source: str, markers: Markers, tokens: Mapping[str, str]) -> None:
        self.markers = markers
        self.tokens = {name: markers.seal(text) for name, text in tokens.items()}
        code, found = _compile(source)
        self._hides_generation = found.hides_generation
        sandbox, budget = Sandbox(), Budget(len(source), 0)
        for text, name in found.strings.items():
            budget.step()
            setattr(sandbox, name, markers.seal(without_seals(text)))
        self.strings = found.strings.keys()
        self.variables = found.read - found.assigned
        """The names that it reads and never sets."""
        self.words = frozenset(re.findall(r"\w+", source))
        """Every word of its source, among which are the fields that it reads."""
        self._jinja = jinja2.Template.from_code(sandbox, code, sandbox.globals)

    def render(
        self, messages: list[dict[str, Any]], variables: Mapping[str, Any], size: int, now: datetime
    ) -> tuple[str, Run]:
        """Return the sealed text and what happened where in it. `size` is that of the inputs."""
        run = Run(self.markers, Budget(size, len(messages)), now)
        parts = []
        outer = RUN.set(run)
        try:
            for part in self._jinja.generate({**self.tokens, **variables, "messages": messages}):
                parts.append(part)
                run.written += len(part)
                if run.written > run.budget.largest:
                    run.budget.allow(run.written)
        except ToksmithError:
            raise
        except Exception as error:  # a template can raise anything that Python can
            raise self._failure(error) from None
        finally:
            RUN.reset(outer)
        if self._hides_generation:
            run.generation.clear()
        run.trails = trails_in(parts)
        return self.markers.join(parts), run

    def _failure(self, error: Exception) -> TemplateError:
        frames = walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == "<template>"]
        where = f" at its line {lines[-1]}" if lines else ""
        cause = self.markers.unseal(_OUR_STRINGS.sub("str", str(error)[:300])).text.rstrip(".")
        if isinstance(error, RecursionError):
            fix = "It calls itself without end, so it was stopped."
        elif "_token' is undefined" in cause:
            fix = "Load the model's folder, which names that token, or give it as a variable."
        else:
            fix = "Check that the messages and tools have the fields and types that it reads."
        return TemplateError(f"the chat template failed{where}: {cause}. {fix}")


@lru_cache(32)
def _compile(source: str) -> tuple[CodeType, Rewriter]:
    """Return a template's code, and the rewriter with what it found in the template."""
    sandbox, rewriter = Sandbox(), Rewriter()
    try:
        tree = sandbox.parse(source)
        rewriter.visit(tree)
        code = sandbox.compile(tree.set_environment(sandbox), raw=False)  # type: ignore[call-overload]
    except TemplateError:
        raise
    except jinja2.TemplateSyntaxError as error:
        raise TemplateError(
            f"the chat template is not valid Jinja at its line {error.lineno}: {error.message}"
        ) from None
    except (SyntaxError, RecursionError, MemoryError, ValueError) as error:
        raise TemplateError(f"the chat template can't be compiled: {error}.") from None
    return code, rewriter
