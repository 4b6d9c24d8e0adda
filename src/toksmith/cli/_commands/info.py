"""`toksmith info`"""

from collections.abc import Iterable

import click

import toksmith
from toksmith._core import inner
from toksmith._support import visible
from toksmith.cli import _options as options
from toksmith.cli._render.output import print_json, print_line

_MOST_SPECIAL_TOKENS = 10
"""How many special tokens are listed. Some vocabularies reserve thousands."""


@click.command()
@options.tokenizer_as_subject
@options.as_json
def info(as_json: bool, tokenizer: options.LoadArguments) -> None:
    """Describe a tokenizer, and how it runs on this machine.

    \b
    Example:
      toksmith info gpt2
    """
    from msgspec.structs import asdict

    tok = toksmith.load(**tokenizer)
    model = type(tok.spec.model).__name__
    normalizers, splitters = _kinds(tok.spec.normalizers), _kinds(tok.spec.splitters)
    decoders = _kinds(tok.spec.decoders)
    before, after = inner(tok).wrapping
    config = tok.spec.config
    roles = {role: id for role, id in asdict(config.roles).items() if id is not None}
    chat_templates = [name for name, _ in config.chat_templates]
    if as_json:
        print_json(
            {
                "name": tok.name,
                "fingerprint": tok.fingerprint,
                "vocab_size": tok.vocab_size,
                "normalizers": normalizers,
                "splitters": splitters,
                "model": model,
                "decoders": decoders,
                "template": {"before": before, "after": after},
                "special_tokens": dict(tok.special_tokens),
                "roles": roles,
                "max_length": config.max_length,
                "chat_templates": chat_templates,
                "scanner": inner(tok).scanner,
                "backend": toksmith.backend(),
            }
        )
        return

    wrapped = [*map(tok.id_to_token, before), "TEXT", *map(tok.id_to_token, after)]
    facts: dict[str, str | list[str]] = {
        "name": str(tok.name),
        "fingerprint": tok.fingerprint,
        "vocabulary": f"{tok.vocab_size:,} ids",
        "normalizers": ", ".join(normalizers),
        "splitters": ", ".join(splitters),
        "model": model,
        "decoders": ", ".join(decoders),
        "template": " ".join(wrapped),
        "special tokens": _special_tokens(tok),
        "roles": ", ".join(f"{role} {id}" for role, id in roles.items()),
        "max length": f"{config.max_length:,} ids" if config.max_length else "not stated",
        "chat templates": ", ".join(chat_templates),
        "scanner": inner(tok).scanner,
        "back end": toksmith.backend(),
    }
    width = max(map(len, facts))
    for heading, fact in facts.items():
        for number, line in enumerate(fact if isinstance(fact, list) else [fact]):
            print_line(f"{'' if number else heading:{width}}  {visible(line or 'none')}")


def _kinds(steps: Iterable[object]) -> list[str]:
    return [type(step).__name__ for step in steps]


def _special_tokens(tok: toksmith.Tokenizer) -> list[str]:
    by_id = sorted((id, text) for text, id in tok.special_tokens.items())
    lines = [f"{id} {text}" for id, text in by_id[:_MOST_SPECIAL_TOKENS]]
    if len(by_id) > len(lines):
        lines.append(f"and {len(by_id) - len(lines):,} more; --json lists them all")
    return lines or ["none"]
