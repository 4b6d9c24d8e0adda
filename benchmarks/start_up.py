"""What a new process takes, in milliseconds. The ratios are of times, so less is better.

First `toksmith count` on a small file, with the tokenizer cached, against `python -c pass`. Then a
process that loads a tokenizer with nothing cached and encodes a sentence, against tokenizers'.

    python benchmarks/start_up.py -t gpt2 bert
"""

import os
import subprocess
import sys
from tempfile import TemporaryDirectory

import harness

LOAD = "import sys, {}; {}(sys.argv[1]).encode('Every tokenizer has to start somewhere.')"


def python(*arguments):
    """A run for `in_turns`. It takes the cache folder, or None for the user's."""

    def run(cache):
        variables = dict(os.environ, **({"TOKSMITH_CACHE": cache.name} if cache else {}))
        variables.pop("PYTHONDONTWRITEBYTECODE", None)  # an installed package has its bytecode
        command = [sys.executable, *arguments]
        subprocess.run(command, env=variables, stdout=subprocess.DEVNULL, check=True)

    return run


def row(source, times):
    ours, theirs = times
    return harness.label(source), 1e3 * ours, 1e3 * theirs, ours / theirs


def count(source, rounds):
    runs = python("-m", "toksmith", "count", "-t", source, __file__), python("-c", "pass")
    return row(source, harness.in_turns(4 * rounds, *[(lambda: None, run) for run in runs]))


def first_load(source, rounds):
    path = harness.tokenizer_json(source)
    runs = (
        python("-c", LOAD.format("toksmith", "toksmith.load"), path),
        python("-c", LOAD.format("tokenizers", "tokenizers.Tokenizer.from_file"), path),
    )
    return row(source, harness.in_turns(rounds, *[(TemporaryDirectory, run) for run in runs]))


if __name__ == "__main__":
    args = harness.parser(__doc__, rounds=3).parse_args()
    harness.print_table(
        ["tokenizer", "toksmith count", "python -c pass", "ratio"],
        (count(source, args.rounds) for source in args.tokenizers),
    )
    print()
    harness.print_table(
        ["tokenizer", "first load", "tokenizers", "ratio"],
        (first_load(source, args.rounds) for source in args.tokenizers),
    )
