"""Pieces that no text can reach, duplicates, and gaps in the ids."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import groupby

from toksmith._core import Tokenizer, inner
from toksmith._support import counted
from toksmith.audit._audit.finding import Finding, Severity, quoted, some, some_tokens
from toksmith.audit._reach import Reach
from toksmith.audit._reach.model import NO_FALLBACK, NOT_UTF8

_PLACEHOLDER = re.compile(r"(##)?[\[<]\W?(unused|reserved|pad)|madeupword", re.IGNORECASE)


def unreachable(tok: Tokenizer, found: Reach) -> Iterator[Finding]:
    groups = defaultdict(list)
    for token_id, reason in found.unreachable.items():
        groups[reason, bool(_PLACEHOLDER.match(tok.id_to_token(token_id)))].append(token_id)
    for (reason, is_placeholder), ids in groups.items():
        severity: Severity = "info"
        if is_placeholder:
            advice = (
                "They keep ids free. To use one, list it under extra_special_tokens in "
                "tokenizer_config.json, encode with parse_special=True, and train its row."
            )
        elif reason in (NOT_UTF8, NO_FALLBACK):
            advice = "Any vocabulary with all 256 bytes has these. Their rows are never trained."
        else:
            severity = "warning"
            advice = (
                "If the model was trained with these steps, their rows are untrained: keep it from "
                "generating them, or reuse the ids. If it was not, the file has the wrong steps."
            )
        pieces = counted(len(ids), "placeholder" if is_placeholder else "piece")
        # Bytes that are not text do reach these.
        check = "not-utf8" if reason == NOT_UTF8 else "unreachable"
        message = f"No text yields {pieces}: {reason}."
        yield Finding(severity, check, message, some_tokens(tok, ids), advice, tuple(ids))
    if ids := found.undecided:
        yield Finding(
            "info",
            "not-reached",
            f"No text that was tried yields {counted(len(ids), 'piece')}, though some other may.",
            some_tokens(tok, ids),
            "They are rare at best. Count them in your own text with --corpus.",
            tuple(ids),
        )


def duplicates(tok: Tokenizer) -> Iterator[Finding]:
    ids_by_piece = defaultdict(list)
    for token_id, piece in enumerate(inner(tok).pieces):
        ids_by_piece[piece].append(token_id)
    ids_by_piece.pop(None, None)
    if repeated := {piece: ids for piece, ids in ids_by_piece.items() if len(ids) > 1}:
        yield Finding(
            "warning",
            "duplicate-pieces",
            f"More than one id has the same piece, for {counted(len(repeated), 'piece')}.",
            some([f"{quoted(piece or '')} {ids}" for piece, ids in repeated.items()]),
            "Libraries differ in which id they give. Rename the copies rather than removing them, "
            "which would move the later ids.",
            tuple(token_id for ids in repeated.values() for token_id in ids),
        )


def shared_ids(tok: Tokenizer) -> Iterator[Finding]:
    pieces = tok.spec.model.pieces
    clashes = {
        token.id: f"{token.id} is {quoted(piece)} and {quoted(token.text)}"
        for token in tok.spec.added_tokens
        if token.id < len(pieces) and (piece := pieces[token.id]) not in (None, token.text)
        if piece
    }
    if clashes:
        yield Finding(
            "error",
            "shared-ids",
            f"An added token has the id of another piece, for {counted(len(clashes), 'id')}.",
            some(list(clashes.values())),
            "The model can't tell the two apart. Number added tokens from past the largest id, and "
            "fill any gaps, since tokenizers numbers them from the count of pieces.",
            tuple(clashes),
        )


def gaps(tok: Tokenizer) -> Iterator[Finding]:
    if ids := [token_id for token_id, piece in enumerate(inner(tok).pieces) if piece is None]:
        runs = [[i for _, i in run] for _, run in groupby(enumerate(ids), lambda p: p[1] - p[0])]
        yield Finding(
            "warning",
            "gaps",
            f"No token has {counted(len(ids), 'id')} below the largest.",
            some([f"{run[0]} to {run[-1]}" if run[1:] else str(run[0]) for run in runs]),
            f"Give the embedding {tok.vocab_size:,} rows, not the {tok.vocab_size - len(ids):,} "
            "that counting tokens gives, and mask these ids when sampling: they can't be decoded.",
            tuple(ids),
        )
