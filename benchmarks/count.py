"""`count` against `encode_array`, in MB/s on one thread, by document and on all the text at once.

python benchmarks/count.py -t gpt2 o200k_base -f english.jsonl
"""

from functools import partial

import harness

from toksmith import Tokenizer


def call_on_each(method, texts, tok):
    for text in texts:
        method(tok, text, threads=1)


def rows(args):
    for path in args.files:
        documents = harness.read_texts(path, args.megabytes)
        for source in args.tokenizers:
            for calls, texts in ("a document", documents), ("all", ["\n".join(documents)]):
                turns = [
                    (partial(harness.fresh, source), partial(call_on_each, method, texts))
                    for method in (Tokenizer.count, Tokenizer.encode_array)
                ]
                size = harness.megabytes_in(texts)
                count, encode = (size / time for time in harness.in_turns(args.rounds, *turns))
                yield (
                    harness.label(source),
                    harness.label(path),
                    calls,
                    count,
                    encode,
                    count / encode,
                )


if __name__ == "__main__":
    args = harness.parser(__doc__, rounds=7, megabytes=32).parse_args()
    titles = ["tokenizer", "text", "a call takes", "count", "encode_array", "ratio"]
    harness.print_table(titles, rows(args))
