"""Several threads against one, in MB/s, on a batch and on the same text as one document.

A file that is shorter than --megabytes is repeated to make the document.

    python benchmarks/threads.py -t gpt2 o200k_base -f english.jsonl chinese.jsonl
"""

from functools import partial

import harness

from toksmith import Tokenizer


def rows(args):
    for path in args.files:
        texts = harness.read_texts(path, args.megabytes)
        whole = "\n".join(texts).encode()
        size = int(args.megabytes * 1e6)
        document = (whole * (size // len(whole) + 1))[:size].decode(errors="ignore")
        shapes = {
            "batch": (partial(Tokenizer.encode_batch, texts=texts), harness.megabytes_in(texts)),
            "document": (partial(Tokenizer.encode_array, text=document), args.megabytes),
        }
        for source in args.tokenizers:
            fresh = partial(harness.fresh, source)
            for shape, (encode, megabytes) in shapes.items():
                turns = [(fresh, partial(encode, threads=count)) for count in (1, args.threads)]
                one, many = (megabytes / time for time in harness.in_turns(args.rounds, *turns))
                names = harness.label(source), harness.label(path), f"{megabytes:.0f} MB {shape}"
                yield *names, one, many, many / one


if __name__ == "__main__":
    parser = harness.parser(__doc__, rounds=5, megabytes=50)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    titles = ["tokenizer", "text", "input", "1 thread", f"{args.threads} threads", "ratio"]
    harness.print_table(titles, rows(args))
