"""Scores, spelled so that tokenizers reads them back exactly, in spite of its rounding errors."""

from toksmith.formats._tokenizer_json.scores import parse_score


def spell_score(score: float) -> bytes | None:
    """A JSON number that tokenizers takes for `score`, or None if there is none."""
    if parse_score(shortest := repr(score).encode()) == score:
        return shortest
    longer = (b"%.*e" % (decimals, score) for decimals in range(14, 20))
    return next((number for number in longer if parse_score(number) == score), None)
