"""Added tokens, placed so that tokenizers gives them their ids.

It ignores the id that is written beside an added token. One that is a piece of the model has that
piece's id, and the others count up from the number of pieces.
"""

from msgspec.structs import replace

from toksmith.formats._report import Report, examples, placeholder
from toksmith.spec import NFC, AddedToken, ByteLevel, MergeBPE, Spec, Unigram, unspell


def place(spec: Spec, report: Report) -> Spec:
    """Put the added tokens in order of id, and among the pieces if counting gives other ids."""
    first_names = {token.id: token for token in reversed(spec.added_tokens)}
    if aliases := [token.text for token in spec.added_tokens if first_names[token.id] != token]:
        report.losses.append(f"an id has only one added token, so these go: {examples(aliases)}")
    spec = replace(spec, added_tokens=tuple(first_names[i] for i in sorted(first_names)))
    has_gaps = isinstance(spec.model, Unigram) and None in spec.model.pieces
    return _among_pieces(spec, report) if has_gaps or not _count_up(spec) else spec


def _count_up(spec: Spec) -> bool:
    """Tell whether tokenizers' own numbering gives each added token its id."""
    ids = {piece: i for i, piece in enumerate(spec.model.pieces) if piece is not None}
    next_id = len(spec.model.pieces if isinstance(spec.model, Unigram) else ids)
    for token in spec.added_tokens:
        if ids.get(token.text, next_id) != token.id:
            return False
        next_id += token.text not in ids
    return True


def _among_pieces(spec: Spec, report: Report) -> Spec:
    model = spec.model
    pieces = list(model.pieces)
    pieces += [None] * (max((token.id + 1 for token in spec.added_tokens), default=0) - len(pieces))
    ids = {piece: i for i, piece in enumerate(pieces)}
    kept: list[AddedToken] = []
    dropped, exposed = [], []
    for token in spec.added_tokens:
        if token.text not in ids and pieces[token.id] is None:
            pieces[token.id], ids[token.text] = token.text, token.id
            if _model_can_meet(token, spec):
                exposed.append(token.text)
        if ids.get(token.text) == token.id:
            kept.append(token)
        else:
            dropped.append(token.text)
    if dropped:
        report.losses.append(
            f"added tokens go if another piece has their text or their id: {examples(dropped)}"
        )
    if exposed:
        report.losses.append(
            "added tokens keep their ids only as pieces, which the model can match by itself: "
            + examples(exposed)
        )
    if isinstance(model, Unigram):
        model = _without_gaps(model, pieces)
    else:
        model = replace(model, pieces=tuple(pieces))
    return replace(spec, model=model, added_tokens=tuple(kept))


def _model_can_meet(token: AddedToken, spec: Spec) -> bool:
    """Tell whether the token's text can escape the search for it, and be taken for its piece."""
    gets_past = token.single_word or (not token.normalized and _can_be_written(token.text, spec))
    model = spec.model
    only_by_merges = isinstance(model, MergeBPE) and not model.whole_words and len(token.text) > 1
    is_bytes = isinstance(model, MergeBPE) and ByteLevel() in spec.splitters and token.text[1:]
    return gets_past and not only_by_merges and not (is_bytes and _spells_no_text(token.text))


def _can_be_written(text: str, spec: Spec) -> bool:
    """Tell whether the normalizers might make `text` of another. NFC writes little of ASCII."""
    if spec.normalizers == (NFC(),) and text.isascii():
        return not set(text).isdisjoint("K;`")
    return bool(spec.normalizers)


def _spells_no_text(piece: str) -> bool:
    """Tell whether no word can have this byte-level spelling."""
    data = unspell(piece)
    return data is None or data.decode(errors="replace").encode() != data


def _without_gaps(model: Unigram, pieces: list[str | None]) -> Unigram:
    """Fill a Unigram's gaps, as its ids are places in a list, with pieces that never win."""
    lowest = min([-1.0, *model.scores])
    old = {i: model.scores[i] for i, piece in enumerate(model.pieces) if piece is not None}
    filled = [placeholder(i) if piece is None else piece for i, piece in enumerate(pieces)]
    scores = (old.get(i, lowest * (len(piece) + 1)) for i, piece in enumerate(filled))
    return replace(model, pieces=tuple(filled), scores=tuple(scores))
