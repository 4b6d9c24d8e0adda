"""A chat template, made ready for one tokenizer."""

import os
from collections.abc import Mapping
from datetime import datetime
from functools import lru_cache

from msgspec.structs import asdict

from toksmith._core import Tokenizer, inner
from toksmith._documents import File, read_text
from toksmith._engine import Markers, StoppedError, Template, looks_like_marker
from toksmith.chat._ids import Encoder
from toksmith.chat._messages import ASSISTANTS, SYSTEMS, TOOLS, for_template
from toksmith.errors import ArgumentError, ArgumentTypeError, TemplateError
from toksmith.spec import Config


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
    added = {token.text: token for token in reversed(inner(tok).effective_spec.added_tokens)}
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
    template = Template(source, Markers([]), tokens)
    texts = [*template.strings, *tokens.values()]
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
