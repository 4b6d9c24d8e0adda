"""The models: rules that turn one word into ids.

These fields mean the same wherever they occur:

- `unknown`: the id for what has no piece.
- `fuse_unknown`: a run of such characters gets that id once.
- `byte_fallback`: they get the pieces of their bytes, "<0x41>" and so on, instead.
"""

from typing import TypeAlias, assert_never

from toksmith.spec._alphabet import BYTE_PIECES
from toksmith.spec._steps import Data, Step


class _Model(Step, frozen=True):
    pieces: tuple[str | None, ...]
    """Indexed by id, with None where an id is not the model's."""

    def __repr__(self) -> str:
        return f"<{type(self).__name__}: {len(self.pieces):,} ids>"


class PieceKinds(Data, frozen=True):
    """The ids of SentencePiece's pieces that are not ordinary, unknown or bytes."""

    control: tuple[int, ...] = ()
    """Never matched in text."""
    user_defined: tuple[int, ...] = ()
    """Kept whole wherever they occur."""
    unused: tuple[int, ...] = ()
    """Never given, though merging may pass through them."""


class MergeBPE(_Model, frozen=True):
    """Join the adjacent pair that comes first in `merges`, the leftmost such, until none is left.

    A pair listed twice has its later place. With no `unknown`, a character with no piece is
    dropped. With `whole_words`, a word that is a piece gets that piece's id without merging.
    """

    merges: tuple[tuple[str, str], ...] = ()
    whole_words: bool = False
    unknown: int | None = None
    fuse_unknown: bool = False
    byte_fallback: bool = False
    continuing_prefix: str = ""
    """Put before each character but a word's first."""
    end_suffix: str = ""
    """Put after a word's last character."""


class RankBPE(_Model, frozen=True):
    """Join the adjacent pair that makes the piece with the lowest id, the leftmost such.

    This is tiktoken's rule. A word that is a piece gets that piece's id without merging.
    """


class ScoreBPE(_Model, frozen=True):
    """Join the adjacent pair that makes the piece with the highest score, the leftmost such.

    This is SentencePiece's rule. Unknown characters fuse.
    """

    scores: tuple[float, ...]
    unknown: int | None
    byte_fallback: bool = False
    kinds: PieceKinds = PieceKinds()


class Unigram(_Model, frozen=True):
    """Take the pieces whose scores have the highest sum. Unknown characters fuse."""

    scores: tuple[float, ...]
    unknown: int | None
    byte_fallback: bool = False
    kinds: PieceKinds | None = None
    """If given, the arithmetic and the ties are SentencePiece's, and otherwise tokenizers'."""


class WordPiece(_Model, frozen=True):
    """Take the longest piece again and again. A word that this can't finish is unknown.

    With no `unknown`, such a word is an error.
    """

    unknown: int | None
    continuing_prefix: str = "##"
    max_characters: int = 100
    """A longer word is unknown too."""


class LongestMatch(_Model, frozen=True):
    """Take the longest piece again and again. A character that starts none is unknown.

    With no `unknown`, such a character is an error.
    """

    unknown: int | None = None


class WholeWords(_Model, frozen=True):
    """A word is one piece, or unknown. With no `unknown`, any other word is an error."""

    unknown: int | None
    byte_fallback: bool = False
    kinds: PieceKinds | None = None
    """If given, it is SentencePiece's model: each "▁" starts a word, and unknown words fuse."""


class Characters(_Model, frozen=True):
    """A character is one piece, or unknown."""

    unknown: int
    fuse_unknown: bool = False
    byte_fallback: bool = False
    kinds: PieceKinds = PieceKinds()


class Relabeled(_Model, frozen=True):
    """Cut a word as `cutter` does, and give each part the id that its spelling has in `pieces`.

    This is Marian's rule. A run of characters that `cutter` doesn't know is one part.
    """

    cutter: ScoreBPE | Unigram
    unknown: int


Model: TypeAlias = (
    MergeBPE
    | RankBPE
    | ScoreBPE
    | Unigram
    | WordPiece
    | LongestMatch
    | WholeWords
    | Characters
    | Relabeled
)
"""The rule that cuts a word into pieces."""


def piece_ids(model: Model) -> dict[str, int]:
    """Map each piece to its id. A repeated piece has its last."""
    return {piece: i for i, piece in enumerate(model.pieces) if piece is not None}


def unknown_id(model: Model) -> int | None:
    """Return the id that the model gives to what has no piece, if it has one."""
    return None if isinstance(model, RankBPE) else model.unknown


def has_byte_fallback(model: Model) -> bool:
    model = model.cutter if isinstance(model, Relabeled) else model
    return False if isinstance(model, RankBPE | WordPiece | LongestMatch) else model.byte_fallback


def affixes(model: Model) -> tuple[str, str]:
    """Return the prefix of a piece that continues a word, and the suffix of one that ends it."""
    match model:
        case MergeBPE():
            return model.continuing_prefix, model.end_suffix
        case WordPiece():
            return model.continuing_prefix, ""
        case (
            RankBPE()
            | ScoreBPE()
            | Unigram()
            | LongestMatch()
            | WholeWords()
            | Characters()
            | Relabeled()
        ):
            return "", ""
    assert_never(model)


def kinds(model: Model) -> PieceKinds:
    """Return SentencePiece's kinds of pieces, which are empty for any other library's model."""
    match model:
        case ScoreBPE() | Unigram() | WholeWords() | Characters():
            return model.kinds or PieceKinds()
        case MergeBPE() | RankBPE() | WordPiece() | LongestMatch() | Relabeled():
            return PieceKinds()
    assert_never(model)


def reserved(model: Model) -> set[int]:
    """Return the ids whose pieces SentencePiece never looks for: control, unknown and bytes."""
    ids = {*kinds(model).control}
    if (unknown := unknown_id(model)) is not None:
        ids.add(unknown)
    if has_byte_fallback(model):
        byte_pieces = set(BYTE_PIECES)
        ids.update(i for i, piece in enumerate(model.pieces) if piece in byte_pieces)
    return ids
