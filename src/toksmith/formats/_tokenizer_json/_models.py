"""Readers for models."""

from collections.abc import Callable, Mapping
from typing import cast

from toksmith._alphabet import spell
from toksmith.formats._limits import check_id
from toksmith.formats._tokenizer_json._node import Id, Node, damaged, unsupported
from toksmith.spec import MergeBPE, Model

_UTF8_BYTES = bytes([*range(0xC0), *range(0xC2, 0xF5)])
"""The bytes that can occur in text. Some vocabularies leave out the others."""


def read_model(node: Node) -> Model:
    kind = node.get("type", str, "") or _kind_by_fields(node)
    if kind not in _MODELS:
        raise unsupported(f"the model {kind!r}")
    return _MODELS[kind](node)


def _kind_by_fields(node: Node) -> str:
    """The type of a model in a file too old to state it."""
    if not node.is_null("merges"):
        return "BPE"
    if not node.is_null("max_input_chars_per_word"):
        return "WordPiece"
    if node.holds("vocab", b"["):
        return "Unigram"
    if node.holds("vocab", b"{") and not node.is_null("unk_token"):
        return "WordLevel"
    raise damaged("its model has neither a type nor the fields of one")


def _bpe(node: Node) -> Model:
    if node.get("dropout", float, 0.0):
        raise unsupported("BPE with dropout")
    for affix in ("continuing_subword_prefix", "end_of_word_suffix"):
        if text := node.get(affix, str, ""):
            raise unsupported(f"BPE with the {affix} {text!r}")

    vocab = node.get("vocab", dict[str, Id])
    # Both fallbacks are for a character with no piece, so with every byte there they never act.
    if not all(piece in vocab for piece in spell(_UTF8_BYTES)):
        if node.get("byte_fallback", bool, False):
            raise unsupported("BPE with byte_fallback")
        if not node.is_null("unk_token"):
            raise unsupported("BPE with an unk_token for characters that have no piece")
    return MergeBPE(_pieces(vocab), _merges(node), node.get("ignore_merges", bool, False))


def _pieces(vocab: Mapping[str, int]) -> tuple[str | None, ...]:
    if not vocab:
        raise damaged("its vocabulary is empty")
    pieces: list[str | None] = [None] * (check_id(max(vocab.values())) + 1)
    for piece, token_id in vocab.items():
        if (other := pieces[token_id]) is not None:
            raise unsupported(f"one id for two pieces ({token_id} for {other!r} and {piece!r})")
        pieces[token_id] = piece
    return tuple(pieces)


def _merges(node: Node) -> tuple[tuple[str, str], ...]:
    """The merges, as pairs. The engine checks them against the pieces when it looks up ids."""
    merges = node.get("merges", tuple[str | tuple[str, str], ...])
    forms = set(map(type, merges))
    if str not in forms:
        return cast("tuple[tuple[str, str], ...]", merges)
    if tuple in forms:
        raise damaged("its merges are a mix of strings and pairs")

    pairs = []
    for merge in cast("tuple[str, ...]", merges):
        if merge.startswith("#version"):  # the header of a merges.txt
            continue
        left, space, right = merge.partition(" ")
        if not space or " " in right:
            raise damaged(f"the merge {merge!r} is not two pieces with a space between them")
        pairs.append((left, right))
    return tuple(pairs)


_MODELS: Mapping[str, Callable[[Node], Model]] = {"BPE": _bpe}
