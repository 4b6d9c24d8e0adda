"""`encode` through toksmith.compat.tiktoken against tiktoken's, with its default arguments.

python benchmarks/drop_in_tiktoken.py -t gpt2 o200k_base -f english.jsonl code.jsonl

A tokenizer is one of tiktoken's encodings, or a rank file that toksmith knows. Speeds are in MB a
second of CPU time. Each round has a new Encoding, whose word cache is empty. Texts that spell a
special token are left out, since both refuse them.
"""

import time
from functools import partial

import harness
import tiktoken

import toksmith
from toksmith._core import inner
from toksmith.compat import tiktoken as drop_in
from toksmith.compat.tiktoken._compiling import ranks_in

SHORT_LINE = 120  # characters


def arguments_of(source):
    if source in drop_in.list_encoding_names():
        return drop_in.registry.ENCODING_CONSTRUCTORS[source]()
    tok = toksmith.load(source)
    return {
        "name": source,
        "pat_str": tok.spec.splitters[0].pattern.source,
        "mergeable_ranks": ranks_in(inner(tok).compiled),
        "special_tokens": dict(tok.special_tokens),
    }


def encode_each(texts, encoding):
    for text in texts:
        encoding.encode(text)


def rows(args):
    for source in args.tokenizers:
        arguments = arguments_of(source)
        theirs, fresh = tiktoken.Encoding(**arguments), partial(drop_in.Encoding, **arguments)
        for path in args.files:
            documents = harness.read_texts(path, args.megabytes)
            documents = [
                d for d in documents if not any(map(d.__contains__, theirs._special_tokens))
            ]
            lines = [
                line
                for text in documents
                for line in text.splitlines()
                if 0 < len(line) <= SHORT_LINE
            ]
            for kind, texts in ("a document", documents), ("a short line", lines):
                if not texts:
                    continue
                assert fresh().encode_batch(texts[:100]) == theirs.encode_batch(texts[:100])
                run = partial(encode_each, texts)
                turns = (lambda theirs=theirs: theirs, run), (fresh, run)
                seconds = harness.in_turns(args.rounds, *turns, clock=time.process_time)
                slow, fast = (harness.megabytes_in(texts) / taken for taken in seconds)
                labels = harness.label(source), harness.label(path), kind
                yield *labels, len(texts), slow, fast, fast / slow


if __name__ == "__main__":
    args = harness.parser(__doc__, rounds=3, megabytes=8).parse_args()
    titles = ["tokenizer", "text", "a call takes", "calls", "tiktoken", "toksmith", "ratio"]
    harness.print_table(titles, rows(args))
