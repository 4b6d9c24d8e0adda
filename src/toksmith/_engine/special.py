"""Which tokens are special: those that a file flags, and those that mark its chats' turns.

The Spec keeps the file's own flags, so its fingerprint doesn't depend on what is derived here.
"""

from collections.abc import Mapping

from msgspec.structs import asdict, replace

from toksmith.spec import AddedToken, Spec, kinds, unknown_id

_USED_BY_DEFAULT = ("default", "tool_use")
_USUAL_MARKERS = (
    *("<｜User｜>", "<｜Assistant｜>"),
    *("<start_of_turn>", "<end_of_turn>"),
    *("<|im_start|>", "<|im_end|>"),
)
"""Markers that published files leave unflagged. They count without a template that runs."""


def turn_markers(spec: Spec) -> dict[str, int]:
    """Find the tokens that open or close a turn, and that the Spec doesn't flag."""
    pieces = spec.model.pieces
    whole = [(pieces[i], i) for i in kinds(spec.model).user_defined if 0 <= i < len(pieces)]
    ids = {text: i for text, i in whole if text}
    ids |= {token.text: token.id for token in reversed(spec.added_tokens)}
    flagged = {token.text for token in spec.added_tokens if token.special}
    unknown = unknown_id(spec.model)
    unflagged = {text for text, i in ids.items() if i != unknown and text.strip()} - flagged
    templates = dict(spec.config.chat_templates)
    found = set() if templates else set(_USUAL_MARKERS)
    if templates and unflagged:
        from toksmith._engine.templates import turns  # most tokenizers need no Jinja

        sources = [templates[name] for name in _USED_BY_DEFAULT if name in templates]
        for source in sources or [spec.config.chat_templates[0][1]]:
            seen = turns.markers(source, _variables(spec), ids, flagged)
            found |= seen or {text for text in _USUAL_MARKERS if text in source}
    return {text: ids[text] for text in sorted(found & unflagged, key=ids.__getitem__)}


def for_file_without_template(spec: Spec) -> Spec:
    """Flag the markers of turns that only the Spec's template shows."""
    markers = turn_markers(spec).items()
    return flagging(spec, {text: i for text, i in markers if text not in _USUAL_MARKERS})


def flagging(spec: Spec, tokens: Mapping[str, int]) -> Spec:
    """Flag these tokens as special. Those that were only pieces come last among the added."""
    if not tokens:
        return spec
    added = [replace(t, special=True) if t.text in tokens else t for t in spec.added_tokens]
    known = {token.text for token in added}
    added += [AddedToken(text, i, special=True) for text, i in tokens.items() if text not in known]
    return replace(spec, added_tokens=tuple(added))


def _variables(spec: Spec) -> dict[str, str]:
    """Return the tokens that a chat template can name, such as `eos_token`."""
    roles = {role: i for role, i in asdict(spec.config.roles).items() if i is not None}
    pieces = spec.model.pieces
    texts = {i: piece for i in roles.values() if 0 <= i < len(pieces) and (piece := pieces[i])}
    texts |= {token.id: token.text for token in reversed(spec.added_tokens)}
    named = {f"{role}_token": texts[i] for role, i in roles.items() if i in texts}
    return dict(spec.config.named_tokens) | named
