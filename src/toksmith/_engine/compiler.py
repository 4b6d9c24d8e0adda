"""Compiles a Spec into the image that the kernel runs."""

from array import array

import msgspec

from toksmith._engine import character_tables, image, models, proportion, special, stages, unicode
from toksmith._engine.decoding import folding
from toksmith._engine.image import Tables, within
from toksmith._support import check_id
from toksmith.errors import FormatError, UnsupportedError
from toksmith.spec import (
    ALPHABET,
    NFC,
    ByteLevel,
    Slot,
    Spec,
    Unigram,
    fingerprint_of,
    spec_to_bytes,
    unknown_id,
)


def compile_spec(written: Spec, cache_key: str) -> bytearray:
    proportion.check(written)
    spec = special.flagging(written, special.turn_markers(written))
    size = _vocabulary_size(spec)
    takes_bytes = spec.splitters[-1:] == (ByteLevel(),) and models.can_take_bytes(spec.model)
    guarded = _guarded(spec)
    pieces = image.encoded(spec.model.pieces)
    is_cut = bool(spec.splitters)
    model = models.tables(spec.model, pieces, guarded, takes_bytes=takes_bytes, is_cut=is_cut)
    if (unknown := unknown_id(spec.model)) is not None and not _has_id(spec, unknown):
        raise FormatError(f"the unknown id {unknown} is not in the vocabulary.")
    # A marker that was only a piece is guarded, but left to the model: a search would cut the text.
    searched = spec.added_tokens[: len(written.added_tokens)]
    chain = stages.stages_for(msgspec.structs.replace(spec, added_tokens=searched), takes_bytes)
    stray_bytes = _stray_bytes(spec)
    uses_regex = any(stage.get("pattern.kind") == b"regex" for stage in chain)
    scans = any(stage["kind"] == b"scan" for stage in chain)
    name = type(spec.model).__name__
    canonical = spec_to_bytes(written)
    specials = [(token.text, token.id) for token in spec.added_tokens if token.special]
    return image.pack_image(
        {
            **within("stages", stages.tables(chain)),
            **within("model", model),
            **within("template", _wrapping(spec)),
            **within("decoder", folding.tables(spec, size)),
            **character_tables.traits(),
            "tail_start": len(chain) if spec.trim_offsets else stages.tail_start(chain),
            "uses_regex": uses_regex,
            "piece_sizes": models.piece_sizes(spec.model, pieces, takes_bytes),
            "stray_bytes": image.id_set(stray_bytes),
            "takes_any_byte": len(stray_bytes) == 0x80,
            "guarded": image.id_set(guarded),
            "trim": 0 if spec.trim_offsets is None else 1 + spec.trim_offsets.keep_prefix_space,
            "piece_spaces": _piece_spaces(spec) if spec.trim_offsets else b"",
            # The rest is for Python alone.
            "vocabulary_size": size,
            "model_name": (f"byte-level {name}" if takes_bytes else name).encode(),
            "scanner": b"regex" if uses_regex else b"vector" if scans else b"kernel",
            "special_tokens": msgspec.json.encode(specials),
            "fingerprint": fingerprint_of(written, canonical).encode(),
            "cache_key": cache_key.encode(),
            "spec": canonical,
        }
    )


def _vocabulary_size(spec: Spec) -> int:
    added = [token.id for token in spec.added_tokens]
    if min(added, default=0) < 0:
        raise FormatError(f"an added token has the id {min(added)}; ids start at 0.")
    return check_id(max([len(spec.model.pieces) - 1, *added])) + 1


def _is_piece(spec: Spec, token_id: int) -> bool:
    return 0 <= token_id < len(spec.model.pieces) and spec.model.pieces[token_id] is not None


def _has_id(spec: Spec, token_id: int) -> bool:
    return _is_piece(spec, token_id) or any(token.id == token_id for token in spec.added_tokens)


def _guarded(spec: Spec) -> set[int]:
    """Find the special tokens that the model could give for plain text, except the unknown one."""
    flagged = {token.id for token in spec.added_tokens if token.special}
    return {i for i in flagged if _is_piece(spec, i)} - {unknown_id(spec.model)}


def _stray_bytes(spec: Spec) -> list[int]:
    """List the bytes that keep their ids outside UTF-8. Any other is refused there, not lost."""
    if ByteLevel() not in spec.splitters or not set(spec.normalizers) <= {NFC()}:
        return []
    pieces = set(ALPHABET).intersection(spec.model.pieces)
    return [byte for byte in range(0x80, 0x100) if ALPHABET[byte] in pieces]


def _piece_spaces(spec: Spec) -> bytes:
    """Count the spaces at each end of each piece, which trimmed offsets leave out.

    tokenizers goes by a piece's spelling, but spells a Unigram's unknown token as its text.
    """
    spaces = "Ġ" + "".join(
        chr(code) for run in unicode.ranges("whitespace") for code in range(*run)
    )
    counts = array("I", [0, 0]) * len(spec.model.pieces)
    for i, piece in enumerate(spec.model.pieces):
        if piece:
            counts[2 * i] = len(piece) - len(piece.lstrip(spaces))
            counts[2 * i + 1] = len(piece) - len(piece.rstrip(spaces))
    if isinstance(spec.model, Unigram) and spec.model.unknown is not None:
        counts[2 * spec.model.unknown] = 0xFFFF_FFFF
    return counts.tobytes()


def _wrapping(spec: Spec) -> Tables:
    def ids_of(slots: tuple[Slot, ...]) -> list[int]:
        return [slot.content for slot in slots if isinstance(slot.content, int)]

    single, pair = spec.template.single, spec.template.pair
    contents = [slot.content for slot in single]
    if contents.count("A") != 1 or "B" in contents:
        raise UnsupportedError("a template for one text must hold that text exactly once.")
    for token_id in sorted(set(ids_of(single + pair)) - {token.id for token in spec.added_tokens}):
        if not _is_piece(spec, token_id):
            raise FormatError(
                f"the template adds the id {token_id}, which is not in the vocabulary."
            )
    text = contents.index("A")
    return {
        "before": array("I", ids_of(single[:text])).tobytes(),
        "after": array("I", ids_of(single[text:])).tobytes(),
    }
