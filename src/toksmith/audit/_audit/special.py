"""Checks of special tokens, their roles, and a file's saved padding and truncation."""

from collections.abc import Iterator
from contextlib import suppress

from msgspec.structs import asdict

from toksmith._core import Tokenizer, inner, try_encode
from toksmith.audit._audit.finding import Finding, named, quoted, some, some_tokens
from toksmith.errors import ToksmithError
from toksmith.spec import control_ids

_GREETING = [{"role": "user", "content": "Hi"}]


def missing_roles(tok: Tokenizer) -> Iterator[Finding]:
    """Report a missing EOS or padding token. An encoder's SEP counts as its EOS."""
    roles = tok.spec.config.roles
    specials = sorted(tok.special_tokens.values())
    example = f"its special tokens: {some_tokens(tok, specials) or 'none'}"
    source = inner(tok).source
    has_config = source and source.sidecars  # most files have no place for roles
    if roles.eos is None and roles.sep is None:
        yield Finding(
            "warning" if has_config else "info",
            "no-eos",
            "No token is named as the end of a text (EOS).",
            example,
            "Generation can't stop and documents can't be separated without one. Load the model's "
            "folder, if this file stands alone, or set eos_token in tokenizer_config.json.",
        )
    if roles.pad is None:
        yield Finding(
            "info",
            "no-pad",
            "No token is named for padding.",
            example,
            "Give `model_inputs` a pad_id, or set pad_token in tokenizer_config.json. For "
            "fine-tuning, choose a token other than EOS.",
        )


def pad_is_eos(tok: Tokenizer) -> Iterator[Finding]:
    roles = tok.spec.config.roles
    if roles.pad is not None and roles.pad == roles.eos:
        yield Finding(
            "warning",
            "pad-is-eos",
            "The padding token is EOS.",
            f"pad = eos = {named(tok, roles.pad)}",
            "Training code that masks the loss by the padding's id masks EOS too, and the model "
            "never learns to stop. Mask by position, or pad with another token.",
            (roles.pad,),
        )


def roles_in_text(tok: Tokenizer) -> Iterator[Finding]:
    controls = control_ids(inner(tok).effective_spec)
    forged = {
        token_id: f"{role} {named(tok, token_id)}"
        for role, token_id in asdict(tok.spec.config.roles).items()
        if token_id is not None and token_id not in controls
        if token_id in (try_encode(tok, tok.id_to_token(token_id)) or ())
    }
    if forged:
        yield Finding(
            "warning",
            "role-not-special",
            "A token that has a role is not special, so plain text can yield it.",
            some(list(forged.values())),
            "Mark it special among the added tokens, or users' text can pass for it.",
            tuple(forged),
        )


def double_bos(tok: Tokenizer) -> Iterator[Finding]:
    before, _ = inner(tok).wrapping
    if len(before) > 1 and before[0] == before[1]:
        yield Finding(
            "error",
            "double-bos",
            "The post-processor's template adds BOS twice.",
            f"every text starts {some_tokens(tok, before)}",
            "Remove one from the template.",
            (before[0],),
        )
    bos = before[0] if before else tok.spec.config.roles.bos
    if bos is None:
        return
    for name, _ in tok.spec.config.chat_templates:
        if (ids := _chat_ids(tok, name))[:1] != [bos]:
            continue
        start = f"{quoted(tok.id_to_token(bos) * 2)}…"
        if ids[1:2] == [bos]:
            yield Finding(
                "error",
                "double-bos",
                f"The chat template {name!r} writes BOS twice.",
                f"a chat starts {start}",
                "Remove one from the chat template.",
                (bos,),
            )
        elif before:
            yield Finding(
                "warning",
                "double-bos",
                f"The chat template {name!r} writes BOS, and encoding its text adds a second.",
                f"a rendered chat, once encoded, starts {start}",
                "Use `toksmith.chat.encode`. Or encode the rendered text with add_special=False "
                "and parse_special=True (add_special_tokens=False in transformers), though a "
                "message can then forge control tokens.",
                (bos,),
            )


def _chat_ids(tok: Tokenizer, template: str) -> list[int]:
    """Encode a greeting as a chat, or return no ids if the template needs more, such as tools."""
    from toksmith import chat

    with suppress(ToksmithError):
        return chat.encode(tok, _GREETING, template).ids
    return []


def saved_settings(tok: Tokenizer) -> Iterator[Finding]:
    config = tok.spec.config
    advice = "toksmith ignores it, but tokenizers applies it to every text. Set {} to null."
    if truncation := config.truncation:
        yield Finding(
            "warning",
            "saved-truncation",
            f"The file was saved with truncation to {truncation.max_length:,} ids.",
            f"tokenizers gives {truncation.max_length:,} ids for any longer text, with no warning",
            advice.format('"truncation"'),
        )
    if padding := config.padding:
        length = f"{padding.length:,} ids" if padding.length else "the longest text of a batch"
        yield Finding(
            "warning",
            "saved-padding",
            f"The file was saved with padding to {length}.",
            f'tokenizers pads "hi" to {length}, and so its counts are wrong',
            advice.format('"padding"'),
        )
    if config.dropout:
        yield Finding(
            "warning",
            "saved-dropout",
            f"The file was saved with a BPE dropout of {config.dropout:g}.",
            "tokenizers gives other ids for the same text each time",
            advice.format('the model\'s "dropout"'),
        )
