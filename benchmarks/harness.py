"""What the benchmarks share: arguments, reading texts, timing in turns and printing tables."""

import argparse
import sys
import time
from pathlib import Path

import toksmith
from toksmith._documents import find_files, read_documents
from toksmith._loading import resolve

PEAK_UNIT = 1 if sys.platform == "darwin" else 1024
"""The bytes in a unit of `ru_maxrss`."""


def bare_parser(description):
    """Its --help is a script's docstring, with the example as it is written."""
    return argparse.ArgumentParser(
        description=description, formatter_class=argparse.RawDescriptionHelpFormatter
    )


def parser(description, *, rounds=None, megabytes=None):
    """A parser of tokenizers, with --rounds and with texts if there is a default for them."""
    made = bare_parser(description)
    made.add_argument(
        "-t", "--tokenizers", nargs="+", required=True, metavar="NAME", help="names or paths"
    )
    if rounds:
        made.add_argument("--rounds", type=int, default=rounds, help="the best of them counts")
    if megabytes:
        made.add_argument(
            "-f", "--files", nargs="+", required=True, help="texts, JSON Lines or folders of them"
        )
        made.add_argument("--megabytes", type=float, default=megabytes, help="to read of each")
    return made


def read_texts(path, megabytes):
    """The first documents of a file or a folder. A large text file gives one for each block."""
    texts, room = [], int(megabytes * 1e6)
    for file in find_files([path]):
        for document in read_documents(file):
            for text in [document] if isinstance(document, str) else document:
                data = text.encode(errors="replace")[:room]
                texts.append(data.decode(errors="ignore"))
                room -= len(data)
                if room == 0:
                    return texts
    if not any(texts):
        sys.exit(f"{path} holds no text")
    return texts


def read_sentences(path, megabytes, longest):
    texts = read_texts(path, megabytes)
    lines = [line for text in texts for line in text.splitlines() if 20 <= len(line) <= longest]
    return lines if len(lines) > 1 else sys.exit(f"{path} has too few lines of a sentence's size")


def megabytes_in(texts):
    return sum(len(text.encode()) for text in texts) / 1e6


def tokenizer_json(source):
    """The file that Hugging Face's libraries need to stand beside toksmith."""
    path = resolve(source).path
    if not path.name.endswith("tokenizer.json"):
        sys.exit(f"{source} is {path.name}, and this comparison needs a tokenizer.json")
    return str(path)


def label(source):
    """A short name for a tokenizer or a file."""
    path = Path(source).absolute()
    return path.parent.name if path.stem == "tokenizer" else path.stem if path.exists() else source


def fresh(source):
    """A new Tokenizer, whose word caches are empty. Its lazy imports are done."""
    tok = toksmith.load(source)
    tok.encode_batch([""])
    return tok


def in_turns(rounds, *contenders, clock=time.perf_counter):
    """The best seconds of each contender, a pair of `prepare()`, untimed, and `run(prepared)`.

    They take turns, so that a drift in the machine's speed falls on all alike.
    """

    def seconds(prepare, run):
        prepared = prepare()
        start = clock()
        _kept_until_the_clock_is_read = run(prepared)
        return clock() - start

    times = [[seconds(*contender) for contender in contenders] for _ in range(rounds)]
    return [min(column) for column in zip(*times, strict=True)]


def against_transformers(source, rounds, ours, theirs, run):
    """Both times in milliseconds, and their ratio, once the results are seen to be equal."""
    import numpy as np  # only here, or it would count in the memory that training.py measures

    got = run(ours())
    for name, expected in run(theirs()).items():
        if not np.array_equal(got[name], expected):
            sys.exit(f"{source}: the two give different {name}; see docs/transformers.md")
    del got, expected  # or the garbage collector would go through them in every round
    fast, slow = in_turns(rounds, (ours, run), (theirs, run))
    return 1e3 * fast, 1e3 * slow, slow / fast


def print_table(titles, rows):
    """Print a Markdown table a row at a time. Text is aligned left, and numbers right."""
    for number, row in enumerate(rows):
        if number == 0:
            rules = ["---" if isinstance(cell, str) else "--:" for cell in row]
            print(f"| {' | '.join(titles)} |\n|{'|'.join(rules)}|")
        print(f"| {' | '.join(map(_cell, row))} |", flush=True)


def _cell(value):
    if value is None or isinstance(value, str):
        return value or ""
    if isinstance(value, int):
        return f"{value:,}"
    return f"{value:.{0 if value >= 100 else 1 if value >= 10 else 2}f}"
