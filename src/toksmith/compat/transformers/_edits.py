"""The changes that transformers makes to a tokenizer in place, each as a new Spec."""

from collections.abc import Iterable, Mapping
from functools import lru_cache
from itertools import count
from operator import attrgetter

from msgspec.structs import replace
from transformers import AddedToken

from toksmith import spec as steps
from toksmith._core import Tokenizer
from toksmith.compat.transformers._current import Current
from toksmith.errors import ArgumentTypeError, UnsupportedError
from toksmith.spec import MARKER, Slot, Spec, Template

FLAGS = ("special", "normalized", "single_word", "lstrip", "rstrip")
"""What an added token has in both libraries, beside its text."""


def with_tokens(current: Current, new: Iterable[str | AddedToken], special: bool) -> Spec:
    """Add tokens. One that the vocabulary has keeps its id, and gets the new flags."""
    spec, ids = current.spec, count(current.size)
    added: dict[str, steps.AddedToken] = {}
    for given in new:
        token = AddedToken(given) if isinstance(given, str) else given
        if not isinstance(token, AddedToken):
            raise ArgumentTypeError(
                f"a new token must be a str or an AddedToken, not {type(token).__name__}."
            )
        token.special |= special  # unless it was set, `normalized` follows this
        if text := token.content:
            known = added[text].id if text in added else current.id_of(text)
            flags = {flag: getattr(token, flag) for flag in FLAGS}
            added[text] = steps.AddedToken(text, next(ids) if known is None else known, **flags)
    kept = [token for token in spec.added_tokens if token.text not in added]
    return replace(spec, added_tokens=tuple(sorted([*kept, *added.values()], key=attrgetter("id"))))


def renamed(spec: Spec, names: Mapping[str, str]) -> Spec:
    """Change the texts of some added tokens, and of the pieces that have their ids."""
    pieces = tuple(piece and names.get(piece, piece) for piece in spec.model.pieces)
    added = (replace(token, text=names.get(token.text, token.text)) for token in spec.added_tokens)
    return replace(spec, added_tokens=tuple(added), model=replace(spec.model, pieces=pieces))


def with_ends(spec: Spec, bos: int | None, eos: int | None) -> Spec:
    def around(text: Slot) -> tuple[Slot, ...]:
        before, after = ([] if i is None else [Slot(i, text.type_id)] for i in (bos, eos))
        return (*before, text, *after)

    single = around(Slot("A"))
    return replace(spec, template=Template(single, single + around(Slot("B", 1))))


def has_prefix_space(tok: Tokenizer) -> bool:
    return "".join(tok.tokenize("a", add_special=False).pieces).startswith((MARKER, "Ġ", " "))


def with_prefix_space(tok: Tokenizer, wanted: bool) -> Spec:
    spec = tok.spec
    if wanted == has_prefix_space(tok):
        return spec
    if steps.ByteLevel() in spec.splitters:
        others = tuple(step for step in spec.splitters if step != steps.PrefixSpace())
        splitters = (steps.PrefixSpace(), *others) if wanted else others
        trim = None if spec.trim_offsets is None else steps.TrimOffsets(wanted)
        return replace(spec, splitters=splitters, trim_offsets=trim)
    if wanted and tok.encode("a") == tok.encode(" a"):  # it drops spaces, as BERT's does
        return spec
    if not wanted and (strip := steps.StripPieces(" ", start=1)) in spec.decoders:  # Llama 2's kind
        return replace(
            spec,
            normalizers=tuple(step for step in spec.normalizers if step != steps.Prepend(MARKER)),
            splitters=tuple(
                replace(step, prepend="never") if isinstance(step, steps.Metaspace) else step
                for step in spec.splitters
            ),
            decoders=tuple(step for step in spec.decoders if step != strip),
        )
    raise UnsupportedError(f"add_prefix_space={wanted} can't change this tokenizer. Leave it out.")


@lru_cache(maxsize=2)
def without_plain_added_tokens(tok: Tokenizer) -> Tokenizer:
    specials = tuple(token for token in tok.spec.added_tokens if token.special)
    is_same = specials == tok.spec.added_tokens
    return tok if is_same else Tokenizer(replace(tok.spec, added_tokens=specials))
