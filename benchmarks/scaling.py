"""The milliseconds for a text against those for its first tenth, on one thread.

The texts are the files, and runs with no break in them, which are one word to most tokenizers.

    python benchmarks/scaling.py -t gpt2 o200k_base -f english.jsonl
"""

import random
from functools import partial

import harness

from toksmith import Tokenizer


def long_runs(size):
    draw = random.Random(0).choices
    return {
        "one letter": "a" * size,
        "spaces": " " * size,
        "random digits": "".join(draw("0123456789", k=size)),
        "random Chinese": "".join(map(chr, draw(range(0x4E00, 0x5A00), k=size // 3))),
    }


def rows(args):
    texts = {
        harness.label(path): "\n".join(harness.read_texts(path, args.megabytes))
        for path in args.files
    }
    texts |= long_runs(int(args.megabytes * 1e6))
    for source in args.tokenizers:
        fresh = partial(harness.fresh, source)
        for name, text in texts.items():
            tenth = text.encode()[: len(text.encode()) // 10].decode(errors="ignore")
            runs = [partial(Tokenizer.encode_array, text=t, threads=1) for t in (tenth, text)]
            small, large = harness.in_turns(args.rounds, *[(fresh, run) for run in runs])
            yield harness.label(source), name, 1e3 * small, 1e3 * large, large / small


if __name__ == "__main__":
    args = harness.parser(__doc__, rounds=5, megabytes=10).parse_args()
    harness.print_table(["tokenizer", "text", "a tenth", "all", "ratio"], rows(args))
