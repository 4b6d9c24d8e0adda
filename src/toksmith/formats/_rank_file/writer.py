"""Write tiktoken's rank files. The pattern and the special tokens go into the report."""

import re
from base64 import b64encode
from collections.abc import Mapping

from toksmith import spec
from toksmith._engine import can_be_embedded, matches_all, translate_pattern
from toksmith.errors import UnsupportedError
from toksmith.formats._report import Report, describe_wrapping, examples, impossible
from toksmith.spec import ALPHABET, ByteLevel, MergeBPE, Spec, spell, unspell

_RANK_LINES = rb"(?:\s*+(?:[\w+/]{2}[\w+/=]{2})++[ \t]++[0-9]++)++\s*+"


def is_tokenizer(data: bytes) -> bool:
    # A list of words with their counts can pass for ranks, but has no padded base64.
    return b"==" in data and re.fullmatch(_RANK_LINES, data) is not None


def write(source: Spec, report: Report) -> bytes:
    has_ranks = isinstance(source.model, spec.RankBPE | MergeBPE | spec.LongestMatch)
    if not (has_ranks and spec.is_byte_level(source)):
        raise impossible("a rank file holds only byte-level BPE, which this tokenizer is not")

    ranks = _ranks(source, report)
    report.losses += [
        f"tiktoken has no normalizers, so texts that {type(step).__name__} changes get other ids"
        for step in source.normalizers
    ]
    report.arguments["pattern"] = _pattern(source.splitters, report)
    report.arguments["special_tokens"] = _special_tokens(source, ranks, report)
    report.notes += describe_wrapping(source)
    return b"".join(
        b"%s %d\n" % (b64encode(unspell(piece) or b"") or b"=", rank)
        for piece, rank in ranks.items()
    )


def _ranks(source: Spec, report: Report) -> dict[str, int]:
    """Rank the pieces that spell bytes, less the added tokens that are listed only for an id."""
    model = source.model
    ranks = spec.piece_ids(model)
    if isinstance(model, MergeBPE):
        if model.continuing_prefix or model.end_suffix:
            raise impossible("a rank file can't mark the start or the end of a word in its pieces")
        used = spec.effective_merges(model.merges)
        made = {*ALPHABET, *map("".join, used)}
        for token in source.added_tokens:
            if ranks.get(token.text) == token.id and token.text not in made:
                del ranks[token.text]
    if unspelled := [piece for piece in ranks if unspell(piece) is None]:
        report.losses.append(f"pieces that spell no bytes are left out: {examples(unspelled)}")
        ranks = {piece: i for piece, i in ranks.items() if unspell(piece) is not None}

    if isinstance(model, MergeBPE):
        if odd := spec.merge_disagreements(used, spec.merges_from_ranks(ranks)):
            report.losses.append(
                "tiktoken merges in order of id and not by the merge list, which makes these "
                f"pieces differently or at another time: {examples(odd)}"
            )
        elif not model.whole_words and (unmade := [p for p in ranks if p not in made]):
            report.losses.append(
                f"tiktoken gives a word that is a piece its id, though no merge makes these: "
                f"{examples(unmade)}"
            )
    elif isinstance(model, spec.LongestMatch):
        report.losses.append("tiktoken merges pairs, where this model takes the longest piece")
    return ranks | _missing_bytes(source, ranks, report)


def _missing_bytes(source: Spec, ranks: Mapping[str, int], report: Report) -> dict[str, int]:
    """Give ranks past every id to the bytes that have none, since tiktoken panics on those."""
    missing = [piece for piece in ALPHABET if piece not in ranks]
    first = max([len(source.model.pieces), *(token.id + 1 for token in source.added_tokens)])
    if in_text := [unspell(piece) for piece in missing if piece not in spell(spec.NEVER_IN_UTF8)]:
        report.losses.append(f"bytes with no piece get new ids from {first}: {examples(in_text)}")
    elif missing:
        report.notes.append(f"Bytes that no UTF-8 text holds were given ids from {first}.")
    return {piece: rank for rank, piece in enumerate(missing, first)}


def _pattern(splitters: tuple[spec.Splitter, ...], report: Report) -> str:
    steps = [step for step in splitters if step != ByteLevel()]
    if not steps:
        return r"[\s\S]+"
    if len(steps) > 1 or splitters[-1] != ByteLevel():
        report.losses.append(
            "tiktoken cuts a text into words with one pattern, which only comes near these steps: "
            + ", ".join(type(step).__name__ for step in splitters)
        )
    return "|".join(filter(None, (_words(step, report) for step in steps))) or r"[\s\S]+"


def _words(step: spec.Splitter, report: Report) -> str | None:
    """Make a pattern whose matches are the step's words, or report that there is none."""
    if isinstance(step, spec.Split):
        try:
            regex = translate_pattern(step.pattern, "tiktoken").source
        except UnsupportedError:
            report.losses.append(f"tiktoken may read {step.pattern.source!r} differently")
            return step.pattern.source
        if step.behavior == "removed" and step.invert:
            return regex
        if step.behavior == "isolated" and matches_all(step.pattern):
            return regex
        if step.behavior == "isolated" and can_be_embedded(step.pattern):
            return rf"(?:{regex})|(?:(?!{regex})[\s\S])+"  # tiktoken drops what doesn't match
    report.losses.append(f"tiktoken's pattern can't do what this step does: {step!r:.200}")
    if isinstance(step, spec.Digits):
        return r"\p{N}" if step.individual else r"\p{N}+"
    return None


def _special_tokens(source: Spec, ranks: Mapping[str, int], report: Report) -> dict[str, int]:
    taken = set(ranks.values())
    tokens = [token for token in source.added_tokens if token.id not in taken]
    problems = {
        "added tokens that are also ranks are no longer looked for first": [
            token.text for token in source.added_tokens if token.id in taken
        ],
        "ordinary added tokens become special, and match only where allowed": [
            token.text for token in tokens if not token.special
        ],
        "added tokens lose their rules for whitespace and word ends": [
            token.text for token in tokens if token.lstrip or token.rstrip or token.single_word
        ],
    }
    report.losses += [f"{what}: {examples(texts)}" for what, texts in problems.items() if texts]
    return {token.text: token.id for token in tokens}
