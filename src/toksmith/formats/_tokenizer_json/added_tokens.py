"""Added tokens, with the ids that tokenizers gives them."""

import msgspec

from toksmith._support import check_id
from toksmith.formats._tokenizer_json.node import Node
from toksmith.spec import AddedToken, Model


class _Entry(msgspec.Struct):
    content: str
    special: bool
    normalized: bool
    single_word: bool
    lstrip: bool
    rstrip: bool


def read_added_tokens(file: Node, model: Model) -> tuple[AddedToken, ...]:
    """The added tokens, in order of id.

    tokenizers ignores the ids in the file. A token that is one of the model's pieces has that
    piece's id, and the others count up from the number of pieces, even where the model's ids
    have gaps. An empty token is dropped. A repeated one has its last entry's options, but is
    special if any entry says so.
    """
    entries = [entry for entry in file.get("added_tokens", list[_Entry], []) if entry.content]
    texts = {entry.content for entry in entries}
    special = {entry.content for entry in entries if entry.special}
    ids = {piece: i for i, piece in enumerate(model.pieces) if piece in texts}
    next_id = len(model.pieces) - model.pieces.count(None)

    tokens = {}
    for entry in entries:
        if entry.content not in ids:
            ids[entry.content] = check_id(next_id)
            next_id += 1
        token_id = ids[entry.content]
        tokens[token_id] = AddedToken(
            entry.content,
            token_id,
            special=entry.content in special,
            normalized=entry.normalized,
            single_word=entry.single_word,
            lstrip=entry.lstrip,
            rstrip=entry.rstrip,
        )
    return tuple(tokens[token_id] for token_id in sorted(tokens))
