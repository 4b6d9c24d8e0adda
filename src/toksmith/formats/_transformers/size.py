"""Notice a list of pieces that is cut off at a line end, which only its size gives away."""

from collections.abc import Sequence

from toksmith.errors import FormatError
from toksmith.formats._evidence import full_size
from toksmith.formats._transformers.settings import Settings
from toksmith.spec import Spec, WordPiece

_BERTS_SIZE = 30_522
_UNLISTED_TOKENS = 32


def check_size(spec: Spec, settings: Settings, free_ids: int = 0) -> None:
    """Refuse pieces that are fewer than the sidecars show, or than were published.

    `free_ids` is how many ids the format's makers may leave unused before the added tokens.
    """
    pieces, numbered = spec.model.pieces, settings.numbered_tokens()
    size = len(pieces)
    first = min((i for i in numbered if i >= size), default=size)
    if first > size + free_ids and numbered[first].content not in pieces:
        raise _cut(size, f"its sidecars give the next token the id {first:,}", "mend that id")

    stated, full = settings.model_size(), full_size(pieces)
    fix = f'put "vocab_size": {size} in config.json'
    if isinstance(spec.model, WordPiece) and settings.main_name != "vocab.txt":
        fix = f"name it vocab.txt and {fix}"
    if size < full and not 0 < stated < full:
        raise _cut(size, f"the published file that starts so has {full:,}", fix)
    if _ends_among_letters(pieces) and stated != size:
        raise _cut(size, 'none starts with "##", though its first ones are BERT\'s', fix)
    if stated - max(size, max(numbered, default=0) + 1) > max(_spare_rows(stated), free_ids):
        # Some models have far more embeddings than pieces, and need their vocab_size as it is.
        apart = "load a copy of its folder that has no config.json"
        raise _cut(size, f"its config.json has the vocab_size {stated:,}", apart)


def _ends_among_letters(pieces: Sequence[str | None]) -> bool:
    """Tell whether this is a start of one of BERT's files, too short for `full_size` to know."""
    has_spares = all(piece and piece.startswith("[unused") for piece in pieces[1:100])
    is_berts = has_spares and "[UNK]" in pieces[100:101]
    return is_berts and not any(piece and piece.startswith("##") for piece in pieces)


def _spare_rows(size: int) -> int:
    """Estimate how many of a model's `size` embeddings can lack a piece, if nothing is amiss.

    They are often padded to a round number, or sized before the vocabulary is trained.
    """
    if size % 8 and size % 100 and size != _BERTS_SIZE:
        return _UNLISTED_TOKENS
    multiple = min(size & -size, 1024)
    return max(multiple, size // 10, _UNLISTED_TOKENS)


def _cut(size: int, evidence: str, fix: str) -> FormatError:
    return FormatError(
        f"the file is cut off: it has {size:,} pieces, but {evidence}. Get a new copy. "
        f"If it is meant to be so short, {fix}."
    )
