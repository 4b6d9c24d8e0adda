"""A chat template, made ready for one tokenizer."""

import os
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache
from traceback import walk_tb
from types import CodeType
from typing import Any, NamedTuple

import jinja2
from msgspec.structs import asdict

from toksmith._documents import File, read_text
from toksmith._tokenizer import Tokenizer
from toksmith.chat._ids import Encoder
from toksmith.chat._limits import Budget, StoppedError
from toksmith.chat._markers import Markers, looks_like_marker, without_seals
from toksmith.chat._messages import ASSISTANTS, SYSTEMS, TOOLS, Message, for_template
from toksmith.chat._rewrite import Rewriter
from toksmith.chat._sandbox import RUN, Run, Sandbox
from toksmith.errors import ArgumentError, ArgumentTypeError, TemplateError, ToksmithError
from toksmith.spec import Config


class _Code(NamedTuple):
    code: CodeType
    strings: dict[str, str]
    hides_generation: bool


class Template:
    """A template whose own markers come out sealed."""

    def __init__(self, source: str, markers: Markers, tokens: Mapping[str, str]) -> None:
        self.markers = markers
        self.tokens = {name: markers.seal(text) for name, text in tokens.items()}
        self._code = _compile(source)
        sandbox, budget = Sandbox(), Budget(len(source), 0)
        for text, name in self._code.strings.items():
            budget.step()
            setattr(sandbox, name, markers.seal(without_seals(text)))
        self._jinja = jinja2.Template.from_code(sandbox, self._code.code, sandbox.globals)

    def render(
        self, messages: list[Message], variables: Mapping[str, Any], size: int, now: datetime
    ) -> tuple[str, Run]:
        """The sealed text, and what happened where in it. `size` is that of the inputs."""
        run = Run(self.markers, Budget(size, len(messages)), now)
        parts = []
        outer = RUN.set(run)
        try:
            for part in self._jinja.generate({**self.tokens, **variables, "messages": messages}):
                parts.append(part)
                run.written += len(part)
                run.budget.allow(run.written)
        except ToksmithError:
            raise
        except Exception as error:  # a template can raise anything that Python can
            raise self._failure(error) from None
        finally:
            RUN.reset(outer)
        if self._code.hides_generation:
            run.generation.clear()
        return self.markers.join(parts), run

    def _failure(self, error: Exception) -> TemplateError:
        frames = walk_tb(error.__traceback__)
        lines = [line for frame, line in frames if frame.f_code.co_filename == "<template>"]
        where = f" at its line {lines[-1]}" if lines else ""
        cause = self.markers.unseal(str(error).replace('"Own"', '"str"')[:300]).text.rstrip(".")
        if isinstance(error, RecursionError):
            fix = "It calls itself without end, so it was stopped."
        elif "_token' is undefined" in cause:
            fix = "Load the model's folder, which names that token, or give it as a variable."
        else:
            fix = "Check that the messages and tools have the fields and types that it reads."
        return TemplateError(f"the chat template failed{where}: {cause}. {fix}")


@lru_cache(32)
def _compile(source: str) -> _Code:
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
    return _Code(code, rewriter.strings, rewriter.hides_generation)


def find_source(tok: Tokenizer, template: str | os.PathLike[str] | None, has_tools: bool) -> str:
    """`template` is Jinja, a path, the name of one of the tokenizer's, or None for its default."""
    if isinstance(template, os.PathLike):
        if not (source := "".join(read_text(File(os.fspath(template))))):
            raise TemplateError(
                f"{os.fspath(template)}: is empty; it should hold a Jinja template."
            )
        return source
    named = dict(tok.spec.config.chat_templates)
    if template is None:
        template = "tool_use" if has_tools and "tool_use" in named else "default"
    if not isinstance(template, str):
        raise ArgumentTypeError(f"template must be str or a Path, not {type(template).__name__}.")
    if template in named or "{" in template:
        return named.get(template, template)
    if not named and template == "default":
        raise TemplateError(
            f"{tok.name or 'this tokenizer'} has no chat template. Load the folder, hub id or GGUF "
            "file of a chat model, or give a template with template= (--template)."
        )
    raise ArgumentError(
        f"there is no chat template called {template[:80]!r}; the tokenizer has "
        f"{', '.join(named) or 'none'}. Give such a name, Jinja source, or a file as a Path."
    )


@lru_cache(16)
def prepare(
    tok: Tokenizer, config: Config, source: str, markers: frozenset[str] | None
) -> tuple[Template, Encoder]:
    """`config` is the tokenizer's, which its equality leaves out."""
    tokens = dict(config.named_tokens) | {
        f"{role}_token": tok.id_to_token(token_id)
        for role, token_id in asdict(config.roles).items()
        if token_id is not None
    }
    added = {token.text: token for token in reversed(tok.spec.added_tokens)}
    if markers is None:
        unflagged = [text for text, token in added.items() if not token.special]
        candidates = list(filter(looks_like_marker, unflagged))
        written = _all_it_writes(source, tokens) if candidates else ""
        markers = frozenset(text for text in candidates if text in written)
    if unknown := markers - added.keys():
        raise ArgumentError(f"markers names {min(unknown)!r}, which is not an added token.")
    controls = [token for text, token in added.items() if token.special or text in markers]
    spellings = Markers([token.text for token in controls])
    return Template(source, spellings, tokens), Encoder(tok, controls)


def _all_it_writes(source: str, tokens: Mapping[str, str]) -> str:
    """A template's strings, and what it puts together from them in a chat with each role."""
    texts = [*_compile(source).strings, *tokens.values()]
    template = Template(source, Markers([]), tokens)
    variables = {"add_generation_prompt": True, "tools": None}
    chats = [[role, "user"] for role in SYSTEMS]
    chats += [["user", role] for role in ASSISTANTS]
    chats += [["user", "assistant", role] for role in TOOLS]
    for roles in chats:
        chat = [for_template({"role": role, "content": "."}, template.markers) for role in roles]
        try:
            texts.append(template.render(chat, variables, 0, datetime.now())[0])
        except StoppedError:
            break
        except TemplateError:
            continue  # most templates refuse some of these chats
    return "\0".join(texts)
