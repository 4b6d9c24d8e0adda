"""Readers for models."""

from collections.abc import Iterable, Mapping, Sequence
from itertools import repeat
from operator import contains
from typing import TypeAlias, cast

import msgspec

from toksmith import spec
from toksmith._support import LONGEST_INSERTION, check_id, check_limit
from toksmith.errors import FormatError
from toksmith.formats._tokenizer_json.node import Count, Id, Node, damaged, unsupported
from toksmith.spec import BYTE_PIECES, IN_UTF8, Model

_Pieces: TypeAlias = tuple[str | None, ...]
Bulk: TypeAlias = tuple[_Pieces, tuple[float, ...], tuple[tuple[str, str], ...]]
"""The pieces, scores and merges that the kernel has taken out of a file."""


def read_model(
    node: Node, bulk: Bulk | None, splitters: Sequence[spec.Splitter], *, rounds_scores: bool
) -> Model:
    """Read the model. With `rounds_scores`, its scores have the errors of tokenizers 0.23."""
    match kind := node.get("type", str, "") or _kind_by_fields(node):
        case "BPE":
            rewriting = spec.ByteLevel | spec.Metaspace | spec.PrefixSpace
            rewriters = [step for step in splitters if isinstance(step, rewriting)]
            return _bpe(node, bulk, is_byte_level=rewriters[-1:] == [spec.ByteLevel()])
        case "Unigram":
            return _unigram(node, bulk, rounds_scores)
        case "WordLevel":
            return spec.WholeWords(*_pieces_and_unknown(node, bulk))
        case "WordPiece":
            return spec.WordPiece(
                *_pieces_and_unknown(node, bulk),
                node.get("continuing_subword_prefix", str, "##"),
                node.get("max_input_chars_per_word", Count, 100),
            )
    raise unsupported(f"the model {kind!r}")


def _kind_by_fields(node: Node) -> str:
    """Tell the type of a model in a file too old to state it."""
    if not node.is_null("merges"):
        return "BPE"
    if not node.is_null("max_input_chars_per_word"):
        return "WordPiece"
    if node.holds("vocab", b"["):
        return "Unigram"
    if node.holds("vocab", b"{") and not node.is_null("unk_token"):
        return "WordLevel"
    raise damaged("its model has neither a type nor the fields of one")


def _bpe(node: Node, bulk: Bulk | None, is_byte_level: bool) -> Model:
    pieces = _pieces(node, bulk)
    prefix, suffix = _affix(node, "continuing_subword_prefix"), _affix(node, "end_of_word_suffix")
    spelled = [a + byte + b for a in {"", prefix} for b in {"", suffix} for byte in spec.ALPHABET]
    unknown_text = node.get("unk_token", str) if node.holds("unk_token", b'"') else ""
    vocab = ids_of(pieces, [*spelled, *BYTE_PIECES, unknown_text])
    # The fallbacks are for a character with no piece. Where there is none, they are left out.
    can_miss = not (is_byte_level and has_every_byte(vocab, prefix, suffix))
    byte_fallback = can_miss and node.get("byte_fallback", bool, False)
    if byte_fallback and all(BYTE_PIECES[byte] in vocab for byte in IN_UTF8):
        unknown = None if node.is_null("unk_token") else vocab.get(node.get("unk_token", str))
    else:
        unknown = _unknown(node, vocab) if can_miss and not node.is_null("unk_token") else None
    return spec.MergeBPE(
        pieces,
        _merges(node) or (bulk[2] if bulk else ()),
        whole_words=node.get("ignore_merges", bool, False),
        unknown=unknown,
        fuse_unknown=unknown is not None and node.get("fuse_unk", bool, False),
        byte_fallback=byte_fallback,
        continuing_prefix=prefix,
        end_suffix=suffix,
    )


def _affix(node: Node, key: str) -> str:
    """Read a prefix or a suffix. It is limited now, since reading makes hundreds of copies."""
    affix = node.get(key, str, "")
    check_limit(len(affix.encode()), LONGEST_INSERTION, f"bytes in {key}")
    return affix


def _pieces(node: Node, bulk: Bulk | None) -> _Pieces:
    vocab = node.get("vocab", dict[str, Id])
    return bulk[0] if bulk else pieces_by_id(vocab)


def ids_of(pieces: _Pieces, texts: Iterable[str]) -> dict[str, int]:
    """Find those of the texts that are pieces. A repeated piece has its last id."""
    return {str(pieces[i]): i for i in spec.in_kernel(pieces).ids_of(texts)}


def _pieces_and_unknown(node: Node, bulk: Bulk | None) -> tuple[_Pieces, int | None]:
    pieces, unknown = _pieces(node, bulk), node.get("unk_token", str)
    return pieces, ids_of(pieces, [unknown]).get(unknown)


def _unigram(node: Node, bulk: Bulk | None, rounds_scores: bool) -> Model:
    vocab = node.get("vocab", list[tuple[str, msgspec.Raw]])
    pieces, scores = bulk[:2] if bulk else _scored_pieces(node, vocab, rounds_scores)
    unknown = None if node.is_null("unk_id") else node.get("unk_id", Id)
    if unknown is not None and unknown >= len(pieces):
        raise damaged(f"its unk_id, {unknown}, is past its {len(pieces):,} pieces")
    return spec.Unigram(pieces, scores, unknown, node.get("byte_fallback", bool, False))


def _scored_pieces(
    node: Node, vocab: Sequence[tuple[str, msgspec.Raw]], rounds_scores: bool
) -> tuple[_Pieces, tuple[float, ...]]:
    from toksmith.formats._tokenizer_json.scores import parse_score

    if not vocab:
        raise damaged("its vocabulary is empty")
    check_id(len(vocab) - 1)
    if rounds_scores:
        scores = tuple(parse_score(bytes(score)) for _, score in vocab)
    else:
        scores = tuple(score for _, score in node.get("vocab", list[tuple[str, float]]))
    return tuple(piece for piece, _ in vocab), scores


def _unknown(node: Node, vocab: Mapping[str, int]) -> int:
    """Look up the unknown id. A missing one is refused, since without it characters are dropped."""
    token = node.get("unk_token", str)
    if token not in vocab:
        raise FormatError(
            f"its unk_token, {token!r}, is not in the model's vocabulary, so tokenizers fails on "
            "any text that needs it. Add it there, or train with it among the special tokens."
        )
    return vocab[token]


def has_every_byte(vocab: Mapping[str, int], prefix: str, suffix: str) -> bool:
    """Tell whether each spelled byte has a piece, at any place in a word."""
    return all(
        before + byte + after in vocab
        for before in {"", prefix}
        for after in {"", suffix}
        for byte in spec.spell(IN_UTF8)
    )


def pieces_by_id(vocab: Mapping[str, int]) -> tuple[str | None, ...]:
    if not vocab:
        raise damaged("its vocabulary is empty")
    pieces: list[str | None] = [None] * (check_id(max(vocab.values())) + 1)
    for piece, token_id in vocab.items():
        if (other := pieces[token_id]) is not None:
            raise unsupported(f"one id for two pieces ({token_id} for {other!r} and {piece!r})")
        pieces[token_id] = piece
    return tuple(pieces)


def _merges(node: Node) -> tuple[tuple[str, str], ...]:
    """Read the merges as pairs. The engine checks them against the pieces when it looks up ids."""
    merges = node.get("merges", tuple[str | tuple[str, str], ...])
    forms = set(map(type, merges))
    if str not in forms:
        return cast("tuple[tuple[str, str], ...]", merges)
    if tuple in forms:
        raise damaged("its merges are a mix of strings and pairs")
    return split_merges(cast("tuple[str, ...]", merges))


def split_merges(lines: Sequence[str]) -> tuple[tuple[str, str], ...]:
    """Split the lines of a merges.txt into pairs."""
    if "#version" in (joined := " ".join(lines)):
        lines = [line for line in lines if line[:8] != "#version"]
        joined = " ".join(lines)
    pieces = joined.split(" ") if lines else []
    if len(pieces) != 2 * len(lines) or not all(map(contains, lines, repeat(" "))):
        bad = next(line for line in lines if line.count(" ") != 1)
        raise damaged(f"the merge {bad[:80]!r} is not two pieces with a space between them")
    in_turn = iter(pieces)
    return tuple(zip(in_turn, in_turn, strict=True))
