"""Decide whether one tokenizer can stand in for another, and find texts on which it can't."""

from collections.abc import Iterable
from itertools import chain

from toksmith._core import inner
from toksmith._loading import Loadable, as_tokenizer
from toksmith.audit._diff import changes, probes, verdict
from toksmith.audit._diff.results import Diff
from toksmith.audit._diff.search import Search
from toksmith.errors import ArgumentTypeError


def diff(a: Loadable, b: Loadable, texts: Iterable[str] = ()) -> Diff:
    """Report what differs between two tokenizers, and short texts on which they disagree.

    `a` and `b` are Tokenizers, or anything that `load` takes. They are interchangeable if each id
    is the same token in both, and they encode and decode every text alike. A changed merge, score,
    flag or step counts even if no text is found to show it. The search derives its texts from what
    differs, and also tries the given `texts`.

    >>> toksmith.audit.diff("gpt2", "gpt2").interchangeable
    True
    >>> result = toksmith.audit.diff("gpt2", "bytes")
    >>> result.interchangeable, result.disagreements[0].kind
    (False, 'tokens')
    """
    if isinstance(texts, str | bytes) or not isinstance(texts, Iterable):
        raise ArgumentTypeError(f"texts must be a list of str, not {type(texts).__name__}.")
    a, b = as_tokenizer(a), as_tokenizer(b)
    old, new = changes.tokens(a), changes.tokens(b)
    forward = changes.translation(old, new)
    added, removed, moved = changes.vocabulary(a, b, old, new, forward)
    specs = inner(a).effective_spec, inner(b).effective_spec
    same_steps, same_model = verdict.steps_agree(*specs), verdict.models_agree(*specs)
    changed = tuple(verdict.changed_parts(a, b, same_steps=same_steps, same_model=same_model))
    same_ids = same_steps and same_model
    is_equal = same_ids and a.spec.decoders == b.spec.decoders

    search = Search(a, b, forward, "decoding" if same_ids else "tokens")
    if not is_equal:
        search.among(probes.around_added_tokens(*specs), parse_special=True)
        for source in chain([texts], probes.derived(a.spec, b.spec, same_steps)):
            if search.is_done:
                break
            search.among(source)
    found = search.shortest()

    is_refuted = bool(found or added or removed or moved)
    return Diff(
        interchangeable=not (is_refuted or changed),
        proven=is_refuted or "template" in changed or (is_equal and not changed),
        changed=changed,
        fingerprints=(a.fingerprint, b.fingerprint),
        added=added,
        removed=removed,
        moved=moved,
        steps=tuple(changes.steps(*specs)),
        settings=tuple(changes.settings(a.spec, b.spec)),
        disagreements=found,
        texts_tried=search.tried,
    )
