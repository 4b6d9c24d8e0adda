"""Taking pieces out of a tokenizer, and numbering the rest anew."""

from collections import defaultdict
from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import asdict, replace

from toksmith.spec import (
    MARKER,
    MergeBPE,
    Model,
    Pair,
    PieceKinds,
    RankBPE,
    Roles,
    ScoreBPE,
    Slot,
    Spec,
    Template,
    WholeWords,
    affixes,
    effective_merges,
    kinds,
    merges_from_ranks,
    names,
    ranks_of,
    reserved,
)


def kept_ids(spec: Spec, uses: Sequence[int], least: int, most: int | None = None) -> list[int]:
    """The ids that shrinking keeps, given how often a corpus yields each.

    Those are the essential ones and the commonest others, up to `most` in all, that are needed at
    least `least` times.
    """
    needs, essential = list(uses), essential_ids(spec)
    # Merging passes through a piece's parts, so they rank before it, and stay if it does.
    sizes, parts_of = lengths(spec.model), parts(spec.model)
    for product in sorted(parts_of, key=lambda i: -sizes[i]):
        for part in parts_of[product]:
            needs[part] += needs[product]
    used = [i for i in range(len(sizes)) if needs[i] >= least and i not in essential]
    used.sort(key=lambda i: (-needs[i], sizes[i]))
    return sorted([*essential, *used[: None if most is None else most - len(essential)]])


def essential_ids(spec: Spec) -> set[int]:
    """Those that stay whatever the corpus: the ids with a job, and what spells any other text."""
    model = spec.model
    slots = (slot.content for slot in (*spec.template.single, *spec.template.pair))
    named = {*slots, *asdict(spec.config.roles).values(), *(t.id for t in spec.added_tokens)}
    ids = {i for i in names(spec) if i in named}
    ids.update(reserved(model), kinds(model).user_defined, kinds(model).unused)
    if isinstance(model, WholeWords):
        return ids
    # Bytes can spell a character, but not the space that the marker stands for.
    has_bytes = isinstance(model, MergeBPE | ScoreBPE) and model.byte_fallback
    for i, (piece, length) in enumerate(zip(model.pieces, lengths(model), strict=True)):
        if piece and length == 1 and (not has_bytes or piece.isascii() or MARKER in piece):
            ids.add(i)
    return ids


def lengths(model: Model) -> list[int]:
    """Of each piece, in characters, less its affixes."""
    prefix, suffix = affixes(model)
    pieces = (piece or "" for piece in model.pieces)
    return [len(p.removeprefix(prefix).removesuffix(suffix)) or len(p) for p in pieces]


def parts(model: Model) -> Mapping[int, Sequence[int]]:
    """The ids that merging passes through last on its way to each id."""
    apart = reserved(model) | {*kinds(model).user_defined}
    ids = {piece: i for i, piece in enumerate(model.pieces) if piece and i not in apart}
    pairs: Sequence[Pair] = ()
    match model:
        case MergeBPE():
            # Where spelling a piece out doesn't show its one true merge, any of them may be it.
            pairs = [] if any(affixes(model)) else effective_merges(model.merges)
            made = set(map("".join, pairs))
            pairs = [*pairs, *(pair for pair in model.merges if "".join(pair) not in made)]
        case RankBPE() | ScoreBPE():
            pairs = merges_from_ranks(ranks_of(model))
    found: dict[int, list[int]] = defaultdict(list)
    for pair in pairs:
        if (product := ids.get(_product(model, pair))) is not None:
            found[product] += [ids[part] for part in pair if part in ids]
    return found


def only(spec: Spec, id_map: Mapping[int, int]) -> Spec:
    """`spec` with the ids that `id_map` has. It keeps their order, and leaves no gap."""
    return replace(renumbered(spec, id_map), model=_model_with_only(spec.model, id_map))


def renumbered(spec: Spec, id_map: Mapping[int, int]) -> Spec:
    """`spec` with new ids in its added tokens, its template and its roles."""

    def mapped(slots: Sequence[Slot]) -> tuple[Slot, ...]:
        return tuple(
            replace(slot, content=id_map[slot.content]) if isinstance(slot.content, int) else slot
            for slot in slots
        )

    roles = {role: id_map.get(i) for role, i in asdict(spec.config.roles).items()}
    return replace(
        spec,
        added_tokens=tuple(replace(token, id=id_map[token.id]) for token in spec.added_tokens),
        template=Template(mapped(spec.template.single), mapped(spec.template.pair)),
        config=replace(spec.config, roles=Roles(**roles)),
    )


def _model_with_only(model: Model, id_map: Mapping[int, int]) -> Model:
    kept = [i for i in id_map if i < len(model.pieces)]
    fields: dict[str, Any] = asdict(model)
    for name in fields.keys() & {"pieces", "scores"}:
        fields[name] = tuple(fields[name][i] for i in kept)
    if fields.get("unknown") is not None:
        fields["unknown"] = id_map[fields["unknown"]]
    if fields.get("kinds") is not None:
        old = asdict(fields["kinds"])
        fields["kinds"] = PieceKinds(**{k: tuple(map(id_map.__getitem__, old[k])) for k in old})
    if isinstance(model, MergeBPE):
        pieces = set(fields["pieces"])
        fields["merges"] = tuple(
            pair for pair in model.merges if pieces.issuperset((*pair, _product(model, pair)))
        )
    return replace(model, **fields)


def _product(model: Model, pair: Pair) -> str:
    return pair[0] + pair[1][len(affixes(model)[0]) :]
