"""`model_inputs` against transformers, in milliseconds, for pairs of lines as NumPy matrices.

Both truncate to 128 tokens and pad to the longest. The matrices are checked to be equal.
A tokenizer is a hub id, a short name, or a folder that transformers can load.

    python benchmarks/model_inputs.py -t bert -f english.jsonl
"""

import os
import sys
from functools import partial

import harness
import numpy as np
import transformers

from toksmith._sources import resolve

OPTIONS = {"max_length": 128, "truncation": True, "padding": True}


def compare(source, path, args):
    texts = harness.read_texts(path, args.megabytes)
    lines = [line for text in texts for line in text.splitlines() if 20 <= len(line) <= 400]
    count = min(args.pairs, len(lines) // 2) or sys.exit(
        f"{path} has no lines of a sentence's size"
    )
    firsts, seconds = lines[0 : 2 * count : 2], lines[1 : 2 * count : 2]

    def ours():
        tok = harness.fresh(source)
        return ready(tok.model_inputs, parse_special=True, threads=args.threads)

    def theirs():
        tok = transformers.AutoTokenizer.from_pretrained(resolve(source).path.parent)
        return ready(tok, return_tensors="np")

    def run(call):
        return call(firsts, seconds)

    got = run(ours())
    for name, expected in run(theirs()).items():
        if not np.array_equal(got[name], expected):
            sys.exit(f"{source}: the two give different {name}")
    times = [1e3 * time for time in harness.in_turns(args.rounds, (ours, run), (theirs, run))]
    return harness.label(source), harness.label(path), count, *times, times[1] / times[0]


def ready(function, **options):
    """The call with its options, once it has done its lazy imports."""
    call = partial(function, **OPTIONS, **options)
    call(["a"], ["b"])
    return call


if __name__ == "__main__":
    parser = harness.parser(__doc__, rounds=5, megabytes=40)
    parser.add_argument("--pairs", type=int, default=10_000)
    parser.add_argument("--threads", type=int, default=1)
    args = parser.parse_args()
    os.environ["RAYON_NUM_THREADS"] = str(args.threads)
    peer = f"transformers {transformers.__version__}"
    harness.print_table(
        ["tokenizer", "text", "pairs", "toksmith", peer, "ratio"],
        (compare(source, path, args) for source in args.tokenizers for path in args.files),
    )
