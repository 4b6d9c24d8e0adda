"""Checks of how digits, indentation and spaces are split."""

from collections.abc import Iterable, Iterator
from itertools import pairwise

from toksmith._core import Tokenizer, try_encode, words_after
from toksmith._support import counted
from toksmith.audit._audit.finding import Finding, quoted
from toksmith.spec import Characters, Spec, unknown_id

_NUMBERS = ("1234567", "9081726", "2024", "1999", "31415", "86420975", "1000000", "480", "739")
_PHRASE = "in the end"


def digits(tok: Tokenizer) -> Iterator[Finding]:
    if not all(_knows(tok, number) for number in _NUMBERS):
        return
    # A prefix takes the first digit's place, so only the starts are true.
    splits = [_cut(x, [start for start, _ in _offsets(tok, x)]) for x in _NUMBERS]
    rules = {"one digit at a time": [list(number) for number in _NUMBERS]}
    for size in (2, 3, 4):
        groups = f"into groups of {size} from the"
        rules[f"{groups} left"] = [_cut(x, range(0, len(x), size)) for x in _NUMBERS]
        rules[f"{groups} right"] = [_cut(x, range(len(x), 0, -size)) for x in _NUMBERS]
    rule = next((rule for rule, expected in rules.items() if expected == splits), None)
    if rule is None:
        advice = "Like numbers get unlike tokens, which hurts arithmetic. For a new vocabulary, "
        advice += "split off single digits (--split-digits)."
    elif rule.endswith("left"):
        advice = "A group's place value depends on the number's length. Writing 1,234,567 with "
        advice += "separators lines the groups up, which helps arithmetic."
    else:
        advice = "Each token has one place value, which suits arithmetic."
    example = ", ".join("|".join(parts) for parts in splits[:5])
    message = f"Numbers are split {rule or 'irregularly, as the vocabulary has pieces for them'}."
    yield Finding("info", "digits", message, example, advice)


def indentation(tok: Tokenizer) -> Iterator[Finding]:
    if not _knows(tok, "a b") or try_encode(tok, "\n\t") is None:
        return
    indents = {"4 spaces": " " * 4, "8 spaces": " " * 8, "16 spaces": " " * 16, "2 tabs": "\t\t"}
    flat, *deeper = (try_encode(tok, f"a\n{indent}b") or [] for indent in ["", *indents.values()])
    example = ", ".join(
        f"{name}: {len(ids) - len(flat):+}" for name, ids in zip(indents, deeper, strict=True)
    )
    if deeper[0] == deeper[2]:
        message = "Indentation is lost: its depth changes no token."
        advice = "Don't use it for Python, YAML or other text whose layout has meaning."
    elif len(deeper[2]) - len(deeper[1]) >= 8:
        message = "Indentation takes a token for each space."
        advice = "Code costs far more than it needs to. "
        if _can_learn_runs(tok.spec):
            advice += "`toksmith extend` learns runs of spaces from indented text."
        else:
            advice += "No piece can join its spaces, so train a vocabulary with --preset o200k."
    else:
        message = "Runs of spaces are joined, so indentation is cheap."
        advice = "This suits code."
    yield Finding(
        "info", "indentation", message, f"tokens for a line's indent of {example}", advice
    )


def _can_learn_runs(spec: Spec) -> bool:
    """Return whether the model joins characters, and gets a run of spaces in one word."""
    indented = words_after(f"a\n{' ' * 16}b", spec.normalizers, spec.splitters)
    return len(indented) < 16 and not isinstance(spec.model, Characters)


def spaces(tok: Tokenizer) -> Iterator[Finding]:
    if not _knows(tok, _PHRASE):
        return
    # Some files trim the spaces off a token's start, so only the ends are true.
    parts = _cut(_PHRASE, [end for _, end in _offsets(tok, _PHRASE)])
    inside, alone = try_encode(tok, "in the") or [], try_encode(tok, "the") or []
    if try_encode(tok, "in  the") == inside and try_encode(tok, "in the ") == inside:
        message = "Spaces only separate words, and have no tokens of their own."
        advice = "Decoding guesses the spaces. Use `tokenize`'s offsets to find the source text."
    elif " " in parts:
        message = "A space is a token of its own."
        advice = "Pieces that start with a space would make text much shorter."
    elif any(part.endswith(" ") for part in parts):
        message = "A space goes with the word before it."
        advice = "End a prompt with its space, or repair it with `toksmith.heal`."
    else:
        is_prefixed = bool(alone) and inside[-len(alone) :] == alone
        first = "gets one too" if is_prefixed else "has none, and so is another token"
        message = f"A space goes with the word after it. A text's first word {first}."
        advice = "Don't end a prompt with a space, or repair it with `toksmith.heal`."
    example = f"{quoted('|'.join(parts))}, in {counted(len(_offsets(tok, _PHRASE)), 'token')}"
    yield Finding("info", "spaces", message, example, advice)


def _knows(tok: Tokenizer, text: str) -> bool:
    """Return whether every character of the text has a token other than the unknown one."""
    ids = try_encode(tok, text)
    if not ids or unknown_id(tok.spec.model) in ids:
        return False
    return all(try_encode(tok, character) for character in text.replace(" ", ""))


def _offsets(tok: Tokenizer, text: str) -> list[tuple[int, int]]:
    return tok.tokenize(text, add_special=False).offsets


def _cut(text: str, places: Iterable[int]) -> list[str]:
    return [text[start:end] for start, end in pairwise(sorted({0, *places, len(text)}))]
