"""`model_inputs` against transformers, in milliseconds, for pairs of lines as NumPy matrices.

Both truncate to 128 tokens and pad to the longest. The matrices are checked to be equal.
A tokenizer is a hub id, a short name, or a folder that transformers can load.

    python benchmarks/model_inputs.py -t bert -f english.jsonl
"""

import os
from functools import partial

import harness
import transformers

from toksmith._loading import resolve

OPTIONS = {"max_length": 128, "truncation": True, "padding": True}


def compare(source, path, args):
    lines = harness.read_sentences(path, args.megabytes, 400)
    count = min(args.pairs, len(lines) // 2)
    firsts, seconds = lines[0 : 2 * count : 2], lines[1 : 2 * count : 2]

    def ours():
        tok = harness.fresh(source)
        return ready(tok.model_inputs, parse_special=True, threads=args.threads)

    def theirs():
        tok = transformers.AutoTokenizer.from_pretrained(resolve(source).path.parent)
        return ready(tok, return_tensors="np")

    def run(call):
        return call(firsts, seconds)

    figures = harness.against_transformers(source, args.rounds, ours, theirs, run)
    return harness.label(source), harness.label(path), count, *figures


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
