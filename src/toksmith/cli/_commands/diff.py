"""`toksmith diff`"""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from dataclasses import asdict

import click

import toksmith
from toksmith import audit
from toksmith._documents import find_files, read_documents
from toksmith._support import counted, visible
from toksmith.cli import _options as options
from toksmith.cli import _values as values
from toksmith.cli._render.output import exit_as_failed, print_json, print_line

_MOST_TOKENS = 5
_MOST_CHANGES = 12
_LONGEST_LINE = 300

_HEADINGS = {
    "tokens": "Split differently",
    "ids": "The same tokens, with other ids",
    "special": "Split differently with --parse-special",
    "template": "Wrapped in other special tokens",
    "decoding": "Decoded differently",
}


@click.command()
@click.argument("arguments", nargs=-1, metavar="A B [PATH]...", type=values.TOKENIZER)
@options.tokenizers
@options.loading
@options.field
@options.encoding
@options.as_json
def diff(
    arguments: tuple[str, ...],
    sources: tuple[str, ...],
    field: str | None,
    encoding: str,
    as_json: bool,
    loading: options.LoadOptions,
) -> None:
    """Tell whether two tokenizers are interchangeable; exit 1 if not.

    It lists what differs, and the shortest texts that it finds on which they disagree. The
    documents in any PATH are tried too. --revision, --subfolder, --pattern and --special-token
    are for B.

    \b
    Examples:
      toksmith diff gpt2 r50k_base
      toksmith diff old/tokenizer.json new/tokenizer.json samples.jsonl
    """
    if len(sources) > 2 or len(sources + arguments) < 2:
        raise click.UsageError("Name two tokenizers, as the first arguments or with -t.")
    a, b, *paths = sources + arguments
    texts = (
        block
        for file in find_files(paths)
        for document in read_documents(file, field=field, encoding=encoding)
        for block in ([document] if isinstance(document, str) else document)
    )
    result = audit.diff(toksmith.load(a), toksmith.load(b, **loading), texts)
    if as_json:
        print_json({"a": a, "b": b, **asdict(result)})
    else:
        for line in _lines(result):
            print_line(visible(f"{line[:_LONGEST_LINE]}…" if len(line) > _LONGEST_LINE else line))
    if not result.interchangeable:
        exit_as_failed()


def _lines(result: audit.Diff) -> Iterator[str]:
    yield from _verdict(result)
    for kind, heading in _HEADINGS.items():
        if found := [example for example in result.disagreements if example.kind == kind]:
            yield from ("", f"{heading}:")
            for example in found:
                yield f"  {_quoted(example.text)}"
                yield f"    A  {_outcome(example.a, kind)}"
                yield f"    B  {_outcome(example.b, kind)}"
    yield from _tokens("added", result.added)
    yield from _tokens("removed", result.removed)
    yield from _tokens("moved", result.moved)
    yield from _changes("Steps that are written differently:", result.steps)
    yield from _changes("Settings that differ, which change no id of a text:", result.settings)


def _verdict(result: audit.Diff) -> Iterator[str]:
    tried = counted(result.texts_tried, "text")
    if result.interchangeable and result.proven:
        yield "Interchangeable: it is proven that they agree on every text."
    elif result.interchangeable:
        yield f"Interchangeable: no step changed but in its format, and all {tried} tried agree."
        yield "That is not a proof."
    else:
        changed = f" Changed: {', '.join(result.changed)}." if result.changed else ""
        yield f"Not interchangeable.{changed}"
        if not result.disagreements:
            among = f", among {tried} tried" if result.texts_tried else ""
            yield f"No text was found on which they disagree{among}."


def _quoted(text: str) -> str:
    """Quote a text. A short one outside ASCII gets its code points, to tell look-alikes apart."""
    codes = " ".join(f"U+{ord(character):04X}" for character in text)
    return f'"{text}"' if text.isascii() or len(text) > 8 else f'"{text}"  ({codes})'


def _outcome(outcome: audit.Outcome, kind: str) -> str:
    if outcome.error is not None:
        return f"error: {outcome.error}"
    if kind == "decoding":
        return _quoted(outcome.decoded)
    return f"{list(outcome.ids)}  {' '.join(outcome.pieces)}".rstrip()


def _tokens(verb: str, changes: Sequence[audit.TokenChange]) -> Iterator[str]:
    if changes:
        yield from ("", f"{counted(len(changes), 'token')} {verb}:")
    for change in changes[:_MOST_TOKENS]:
        ids = " -> ".join(str(i) for i in (change.a, change.b) if i is not None)
        yield f"  {ids}  {change.piece}"
    yield from _rest(len(changes) - _MOST_TOKENS)


def _changes(heading: str, changes: Sequence[audit.Change]) -> Iterator[str]:
    if changes:
        yield from ("", heading)
    for change in changes[:_MOST_CHANGES]:
        if len(change.a + change.b) < 60:
            yield f"  {change.part}: {change.a} -> {change.b}"
        else:
            yield from (f"  {change.part}", f"    A  {change.a}", f"    B  {change.b}")
    yield from _rest(len(changes) - _MOST_CHANGES)


def _rest(count: int) -> list[str]:
    return [f"  and {count:,} more; --json lists them all"] if count > 0 else []
