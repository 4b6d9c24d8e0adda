"""Saying what the figures could hide."""

from collections.abc import Iterator, Sequence

from toksmith.audit._compare.results import SLIGHT_LOSS, Measurement

_FORM_MATTERS = 1.1
_MOST_NAMED = 4


def notes(columns: Sequence[Sequence[Measurement]]) -> Iterator[str]:
    """A column is one tokenizer's rows."""
    for rows in columns:
        losses = [
            (row.lost_rate, f"{row.lost_rate:.1%} of {row.name}{_unknown(row)}")
            for row in rows
            if row.lost_rate >= SLIGHT_LOSS
        ]
        if losses:
            yield f"{rows[0].tokenizer} loses text, so its counts are too low: {_worst(losses)}."
    whole = [row for rows in columns for row in rows if row.nfc_tokens and not row.loses_text]
    forms = {"As it is stored, the text takes": "tokens", "In NFD it would take": "nfd_tokens"}
    for opening, field in forms.items():
        ratios = [
            (ratio, f"{ratio:.1f} times for {row.name} in {row.tokenizer}")
            for row in whole
            if (ratio := getattr(row, field) / row.nfc_tokens) >= _FORM_MATTERS
        ]
        if ratios:
            yield f"The Unicode form matters. {opening} more tokens than in NFC: {_worst(ratios)}."


def _unknown(row: Measurement) -> str:
    return f" ({row.unknown_rate:.0%} of the tokens unknown)" * (row.unknown_rate >= 0.01)


def _worst(cases: list[tuple[float, str]]) -> str:
    phrases = [phrase for _, phrase in sorted(cases, reverse=True)[:_MOST_NAMED]]
    if len(cases) > _MOST_NAMED:
        phrases.append(f"and {len(cases) - _MOST_NAMED:,} lesser cases")
    return "; ".join(phrases)
