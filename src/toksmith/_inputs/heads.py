"""Where a text can end early with its first ids unchanged, for tokenizers like Llama 2's.

These take a whole text as one word, and put a marker before it, so they have no safe cuts. But
truncation on the right needs only the head, and no piece reaches from a word into the next space.
"""

import re

from toksmith import spec
from toksmith._alphabet import MARKER

_SPACE = spec.Pattern(" ", "literal")
_MARK_SPACES = spec.Replace(_SPACE, MARKER)


def pattern(source: spec.Spec) -> re.Pattern[str] | None:
    """Matches each space before which a text may end, if that can be shown for any."""
    steps = (*source.normalizers, *source.splitters)
    if not (any(map(_marks_spaces, steps)) and all(map(_keeps_words, steps))):
        return None
    if not _gives_inner_pieces(source.model):
        return None
    pieces = [piece for piece in source.model.pieces if piece]
    texts = "\n".join([*pieces, *(token.text for token in source.added_tokens)])
    joining = set(re.findall(f"(.)(?=[ {MARKER}])", texts))
    # A character with no piece can be dropped, and let the one before it join the marker.
    ends = {piece for piece in pieces if len(piece) == 1 and piece.isalnum()} - joining
    if not ends or MARKER not in pieces:
        return None
    return re.compile(f"(?<=[{''.join(ends)}]) ")


def _marks_spaces(step: object) -> bool:
    match step:
        case spec.Metaspace():
            return step.marker == MARKER
        case spec.SentencePieceNormalizer():
            return step.escape_whitespaces and not (step.charsmap or step.whitespace_as_suffix)
    return step == _MARK_SPACES


def _keeps_words(step: object) -> bool:
    """Whether the step touches nothing but spaces and the text's start."""
    splits_at_spaces = spec.Split(_SPACE, "merged_with_previous")
    return _marks_spaces(step) or step in (spec.Prepend(MARKER), splits_at_spaces)


def _gives_inner_pieces(model: spec.Model) -> bool:
    """Whether the model's pieces are the same at a word's end as inside it."""
    if isinstance(model, spec.MergeBPE):
        return not (model.whole_words or model.continuing_prefix or model.end_suffix)
    return isinstance(model, spec.ScoreBPE | spec.Unigram)
