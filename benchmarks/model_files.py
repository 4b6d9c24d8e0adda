"""SentencePiece's .model against the same model's tokenizer.json, in MB/s on one thread.

Each tokenizer is a folder that holds both files.

    python benchmarks/model_files.py -t llama2/ t5-small/ -f english.jsonl
"""

import sys
from functools import partial
from pathlib import Path

import harness


def compare(folder, path, args):
    model = next(Path(folder).glob("*.model"), None) or sys.exit(f"{folder} holds no .model file")
    texts = harness.read_texts(path, args.megabytes)

    def encode(tok):
        return tok.encode_batch(texts, threads=1)

    files = (model, Path(folder, "tokenizer.json"))
    times = harness.in_turns(args.rounds, *[(partial(harness.fresh, f), encode) for f in files])
    speeds = [harness.megabytes_in(texts) / seconds for seconds in times]
    return harness.label(folder), harness.label(path), *speeds, speeds[0] / speeds[1]


if __name__ == "__main__":
    args = harness.parser(__doc__, rounds=5, megabytes=16).parse_args()
    harness.print_table(
        ["tokenizer", "text", ".model", "tokenizer.json", "ratio"],
        (compare(folder, path, args) for folder in args.tokenizers for path in args.files),
    )
