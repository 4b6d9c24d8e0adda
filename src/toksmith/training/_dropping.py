"""Taking pieces out of a tokenizer, and numbering the rest anew."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from typing import assert_never

from msgspec.structs import asdict, replace

from toksmith.errors import UnsupportedError
from toksmith.spec import (
    MARKER,
    Characters,
    LongestMatch,
    MergeBPE,
    Model,
    Pair,
    PieceKinds,
    RankBPE,
    Relabeled,
    Roles,
    ScoreBPE,
    Slot,
    Spec,
    Template,
    Unigram,
    WholeWords,
    WordPiece,
    affixes,
    effective_merges,
    kinds,
    merges_from_ranks,
    names,
    ranks_of,
    reserved,
    unknown_id,
)


def kept_ids(spec: Spec, uses: Sequence[int], least: int, most: int | None = None) -> list[int]:
    """Choose the ids that shrinking keeps, given how often a corpus yields each.

    Those are the essential ones and the commonest others, up to `most` in all, that are needed at
    least `least` times.
    """
    needs, essential = list(uses), essential_ids(spec)
    # Merging passes through a piece's parts, so they rank before it, and stay if it does.
    sizes, parts_of = _lengths(spec.model), _parts(spec.model)
    for product in sorted(parts_of, key=lambda i: -sizes[i]):
        for part in parts_of[product]:
            needs[part] += needs[product]
    used = [i for i in range(len(sizes)) if needs[i] >= least and i not in essential]
    used.sort(key=lambda i: (-needs[i], sizes[i]))
    return sorted([*essential, *used[: None if most is None else most - len(essential)]])


def essential_ids(spec: Spec) -> set[int]:
    """Find the ids that stay whatever the corpus: those with a job, and the alphabet."""
    model = spec.model
    slots = (slot.content for slot in (*spec.template.single, *spec.template.pair))
    named = {*slots, *asdict(spec.config.roles).values(), *(t.id for t in spec.added_tokens)}
    ids = {i for i in names(spec) if i in named}
    ids.update(reserved(model), kinds(model).user_defined, kinds(model).unused)
    if isinstance(model, WholeWords):
        return ids
    # Bytes can spell a character, but not the space that the space sign stands for.
    has_bytes = isinstance(model, MergeBPE | ScoreBPE) and model.byte_fallback
    for i, (piece, length) in enumerate(zip(model.pieces, _lengths(model), strict=True)):
        if piece and length == 1 and (not has_bytes or piece.isascii() or MARKER in piece):
            ids.add(i)
    return ids


def _lengths(model: Model) -> list[int]:
    """Count each piece's characters, without its affixes."""
    prefix, suffix = affixes(model)
    pieces = (piece or "" for piece in model.pieces)
    return [len(p.removeprefix(prefix).removesuffix(suffix)) or len(p) for p in pieces]


def _parts(model: Model) -> Mapping[int, Sequence[int]]:
    """Find the ids that merging passes through last on its way to each id."""
    apart = reserved(model) | {*kinds(model).user_defined}
    ids = {piece: i for i, piece in enumerate(model.pieces) if piece and i not in apart}
    pairs: Sequence[Pair]
    match model:
        case MergeBPE():
            # Where spelling a piece out doesn't show its one true merge, any of them may be it.
            pairs = [] if any(affixes(model)) else effective_merges(model.merges)
            made = set(map("".join, pairs))
            pairs = [*pairs, *(pair for pair in model.merges if "".join(pair) not in made)]
        case RankBPE() | ScoreBPE():
            pairs = merges_from_ranks(ranks_of(model))
        case Unigram() | WordPiece() | LongestMatch() | WholeWords() | Characters():
            pairs = ()
        case Relabeled():
            raise fixed_pieces()
        case _:
            assert_never(model)
    found: dict[int, list[int]] = defaultdict(list)
    for pair in pairs:
        if (product := ids.get(_product(model, pair))) is not None:
            found[product] += [ids[part] for part in pair if part in ids]
    return found


def renumbered(spec: Spec, id_map: Mapping[int, int]) -> Spec:
    """Change every mention of an id: in the added tokens, wrapping, roles and model's fields."""

    def mapped(slots: Sequence[Slot]) -> tuple[Slot, ...]:
        return tuple(
            replace(slot, content=id_map[slot.content]) if isinstance(slot.content, int) else slot
            for slot in slots
        )

    model = spec.model
    if (unknown := unknown_id(model)) is not None:
        model = replace(model, unknown=id_map[unknown])
    if has_kinds(model):
        new = {kind: tuple(id_map[i] for i in ids) for kind, ids in asdict(kinds(model)).items()}
        model = replace(model, kinds=PieceKinds(**new))
    roles = {role: id_map.get(i) for role, i in asdict(spec.config.roles).items()}
    return replace(
        spec,
        added_tokens=tuple(replace(token, id=id_map[token.id]) for token in spec.added_tokens),
        model=model,
        template=Template(mapped(spec.template.single), mapped(spec.template.pair)),
        config=replace(spec.config, roles=Roles(**roles)),
    )


def with_only(model: Model, ids: Iterable[int]) -> Model:
    """Keep only the pieces with these ids, and their scores or merges. `renumbered` must follow."""
    kept = [i for i in ids if i < len(model.pieces)]
    pieces = tuple(model.pieces[i] for i in kept)
    match model:
        case MergeBPE():
            has = set(pieces).issuperset
            merges = (pair for pair in model.merges if has(pair) and has([_product(model, pair)]))
            return replace(model, pieces=pieces, merges=tuple(merges))
        case ScoreBPE() | Unigram():
            return replace(model, pieces=pieces, scores=tuple(model.scores[i] for i in kept))
        case RankBPE() | WordPiece() | LongestMatch() | WholeWords() | Characters() | Relabeled():
            return replace(model, pieces=pieces)
        case _:
            assert_never(model)


def fixed_pieces() -> UnsupportedError:
    """Make the error for adding pieces to a `Relabeled` model, or dropping any."""
    return UnsupportedError(
        "this tokenizer cuts a text by one vocabulary and numbers it by another, so its pieces "
        "can't be changed. Save it as a tokenizer.json with lossy=True, and use that."
    )


def has_kinds(model: Model) -> bool:
    """Whether the model sorts its pieces into kinds, as a SentencePiece file does."""
    return isinstance(model, ScoreBPE | Unigram | WholeWords | Characters) and bool(model.kinds)


def _product(model: Model, pair: Pair) -> str:
    return pair[0] + pair[1][len(affixes(model)[0]) :]
