"""Python's threads making short calls on one Tokenizer, against one thread, in calls a second.

It needs a free-threaded Python. Each thread goes over the lines again and again, with a warm cache.
The row `upper` calls `str.upper`, and shows what this machine gives threads that share nothing.

    python benchmarks/free_threads.py -t gpt2 -f english.jsonl
"""

import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import harness

import toksmith

SECONDS = 0.05


def calls_a_second(run, make_inputs, threads):
    """The threads start together, and the last to end sets the time."""
    ready = threading.Barrier(threads)

    def work(_):
        inputs = make_inputs()  # a server's threads read their own requests too
        run(inputs)
        ready.wait()
        calls, start = 0, time.perf_counter()
        while time.perf_counter() < start + SECONDS:
            run(inputs)
            calls += len(inputs)
        return calls, start, time.perf_counter()

    with ThreadPoolExecutor(threads) as pool:
        calls, starts, ends = zip(*pool.map(work, range(threads)), strict=True)
    return sum(calls) / (max(ends) - min(starts))


def jobs(tok, lines):
    """Each call's loop, and what makes its inputs. All threads reach `tok` by one variable."""

    def encode(texts):
        for text in texts:
            tok.encode(text)

    def count(texts):
        for text in texts:
            tok.count(text)

    def decode(rows):
        for ids in rows:
            tok.decode(ids)

    def upper(texts):
        for text in texts:
            text.upper()

    def texts():
        return [line.encode().decode() for line in lines]

    def encoded():
        return [tok.encode(line) for line in lines]

    return [(encode, texts), (count, texts), (decode, encoded), (upper, texts)]


def rows(args):
    for path in args.files:
        lines = harness.read_sentences(path, args.megabytes, 200)
        for source in args.tokenizers:
            for run, make_inputs in jobs(toksmith.load(source), lines):
                rounds = [
                    [calls_a_second(run, make_inputs, count) for count in (1, args.threads)]
                    for _ in range(args.rounds)
                ]
                one, many = map(max, zip(*rounds, strict=True))
                names = harness.label(source), harness.label(path), run.__name__
                yield *names, round(one), round(many), many / one


if __name__ == "__main__":
    parser = harness.parser(__doc__, rounds=5, megabytes=1)
    parser.add_argument("--threads", type=int, default=2)
    args = parser.parse_args()
    if getattr(sys, "_is_gil_enabled", lambda: True)():
        sys.exit("this Python has a GIL; run the benchmark with a free-threaded one, such as 3.14t")
    titles = ["tokenizer", "text", "call", "1 thread", f"{args.threads} threads", "ratio"]
    harness.print_table(titles, rows(args))
