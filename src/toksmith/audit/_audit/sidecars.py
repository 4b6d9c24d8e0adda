"""Checks of where tokenizer_config.json disagrees with the tokenizer's own file.

A Spec holds only the outcome of such a dispute, so the files are read again.
"""

import codecs
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

import msgspec

from toksmith._core import Tokenizer, inner
from toksmith._support import counted
from toksmith.audit._audit.finding import Finding, named, quoted, some
from toksmith.formats import Settings


class _Added(msgspec.Struct):
    id: int
    content: str
    special: bool = False


class _File(msgspec.Struct):
    """The fields of a tokenizer.json that matter here. No other format has `model`."""

    model: msgspec.Raw
    added_tokens: list[_Added] = []


class Files(NamedTuple):
    settings: Settings
    added: list[_Added] | None
    """The added tokens as a tokenizer.json lists them; None for any other format."""


def read_files(tok: Tokenizer) -> Files:
    """Read the files that `tok` was loaded from, as far as they are still there."""
    contents, added = {}, None
    if source := inner(tok).source:
        with suppress(OSError, ValueError, msgspec.DecodeError):
            contents = {name: path.read_bytes() for name, path in (source.sidecars or {}).items()}
            if source.path.suffix == ".json":
                text = source.path.read_bytes().removeprefix(codecs.BOM_UTF8)
                added = msgspec.json.decode(text, type=_File).added_tokens
    return Files(Settings(contents, ""), added)


def moved_tokens(tok: Tokenizer, files: Files) -> Iterator[Finding]:
    stated = {
        "tokenizer.json": [(token.id, token.content) for token in files.added or ()],
        "The config": [(i, token.content) for i, token in files.settings.numbered_tokens().items()],
    }
    for place, tokens in stated.items():
        moved = {
            token_id: f"{quoted(text)} is listed as {token_id} but is {actual}"
            for token_id, text in tokens
            if (actual := tok.token_to_id(text)) not in (None, token_id)
        }
        if moved:
            yield Finding(
                "error",
                "config-ids",
                f"{place} lists {counted(len(moved), 'added token')} under another id than "
                "encoding gives.",
                some(list(moved.values())),
                "Libraries number added tokens themselves, whatever is listed. Find out which ids "
                "the model was trained with, and make the files agree.",
                tuple(moved),
            )


def invented_tokens(tok: Tokenizer, files: Files) -> Iterator[Finding]:
    if files.added is None:
        return
    own = {token.content for token in files.added}
    pieces = tok.spec.model.pieces
    new = [
        token.id
        for token in tok.spec.added_tokens
        if token.text not in own and pieces[token.id : token.id + 1] != (token.text,)
    ]
    if new:
        yield Finding(
            "warning",
            "config-tokens",
            f"The config names {counted(len(new), 'token')} that tokenizer.json lacks, so loading "
            "the folder grows the vocabulary.",
            some([named(tok, token_id) for token_id in new]),
            "Programs that read only tokenizer.json split them up, and the model may have no rows "
            "for them. Check the spelling, or save the tokenizer again so that both files agree.",
            tuple(new),
        )


def flags(tok: Tokenizer, files: Files) -> Iterator[Finding]:
    roles = tok.spec.config.roles
    for role, token_id, added in zip(
        ("bos", "eos"), (roles.bos, roles.eos), inner(tok).wrapping, strict=True
    ):
        wanted = files.settings.get(f"add_{role}_token", bool, None)
        if wanted is None or token_id is None or wanted == (token_id in added):
            continue
        yield Finding(
            "warning",
            "config-template",
            f"The config has add_{role}_token = {str(wanted).lower()}, but the file's template "
            f"{'leaves out' if wanted else 'adds'} {role.upper()}.",
            f'"" encodes to {tok.encode("")}, and {role.upper()} is {named(tok, token_id)}',
            "toksmith and tokenizers follow the file, and some classes of transformers the config. "
            "Make both say what the model was trained with.",
            (token_id,),
        )
