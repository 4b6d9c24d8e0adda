"""`tokenize` against tokenizers' `encode`, in MB/s. Each document's ids and offsets are read.

python benchmarks/offsets.py -t gpt2 bert -f english.jsonl
"""

from functools import partial

import harness
import tokenizers


def reference(source):
    theirs = tokenizers.Tokenizer.from_file(harness.tokenizer_json(source))
    theirs.no_padding()
    theirs.no_truncation()
    return theirs


def compare(source, path, args):
    texts = harness.read_texts(path, args.megabytes)

    def read_all(tokenize):
        for tokens in map(tokenize, texts):
            _ = tokens.ids, tokens.offsets

    times = harness.in_turns(
        args.rounds,
        (lambda: partial(harness.fresh(source).tokenize, parse_special=True), read_all),
        (lambda: reference(source).encode, read_all),
    )
    speeds = [harness.megabytes_in(texts) / seconds for seconds in times]
    return harness.label(source), harness.label(path), *speeds, speeds[0] / speeds[1]


if __name__ == "__main__":
    args = harness.parser(__doc__, rounds=3, megabytes=4).parse_args()
    harness.print_table(
        ["tokenizer", "text", "toksmith", f"tokenizers {tokenizers.__version__}", "ratio"],
        (compare(source, path, args) for source in args.tokenizers for path in args.files),
    )
