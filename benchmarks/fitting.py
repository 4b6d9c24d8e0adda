"""`chunk` against other chunkers, and `truncate` on a huge text against a small one.

pip install chonkie semchunk semantic-text-splitter
taskset -c 1 python benchmarks/fitting.py -t gpt2 -t o200k_base notes/ posts.jsonl

Each path is one corpus. Each round starts from a newly loaded tokenizer, with empty caches. The
peers count with tokie, which is chonkie's default and much faster than the others' own. Chonkie
adds up the counts of a chunk's parts, so some of its chunks are over the limit.
"""

import gc
import tempfile
import time
from pathlib import Path

import harness

import toksmith
from toksmith._documents import find_files, read_documents

LIMIT = 256


def ours(file):
    tok = toksmith.load(file)
    return lambda text: toksmith.chunk(tok, text, LIMIT, add_special=False)


def peers():
    """They are imported only now, so that --help can say what to install."""
    import chonkie
    import semchunk
    import tokie
    from semantic_text_splitter import TextSplitter

    def peer(make):
        return lambda file: make(tokie.Tokenizer.from_json(file))

    return {
        "chonkie": peer(lambda tok: chonkie.RecursiveChunker(tok, LIMIT).chunk),
        "semchunk": peer(lambda tok: semchunk.chunkerify(lambda t: tok.count_tokens(t), LIMIT)),
        "semantic-text-splitter": peer(
            lambda tok: TextSplitter.from_callback(tok.count_tokens, LIMIT).chunks
        ),
    }


def read(path, megabytes):
    """Documents of about this size in all, from all over the corpus."""
    files = find_files([path])
    texts = ["".join(document) for file in files for document in read_documents(file)]
    return texts[:: max(1, round(harness.megabytes_in(texts) / megabytes))]


def measure(make, file, texts):
    import chonkie

    cut = make(file)
    cut("What a first call sets up is not timed. " * 100)
    # This cache is the class's. It would free the last round's tokenizer on this round's time.
    chonkie.RecursiveChunker._estimate_token_count.cache_clear()
    gc.collect()
    start = time.process_time()
    chunks = sum(len(cut(text)) for text in texts)
    return time.process_time() - start, chunks


def race(file, texts, rounds):
    makers = {"toksmith": ours, **peers()}
    runs = [[measure(make, file, texts) for make in makers.values()] for _ in range(rounds)]
    results = dict(zip(makers, map(min, zip(*runs, strict=True)), strict=True))
    size = harness.megabytes_in(texts)
    our_seconds, our_chunks = results["toksmith"]
    for name, (seconds, chunks) in results.items():
        ratios = f"{seconds / our_seconds:9.1f}{our_chunks / chunks:12.3f}" * (name != "toksmith")
        print(f"  {name:24}{size / seconds:8.1f}{chunks:9,}{ratios}", flush=True)


def truncation(tok, text):
    def seconds(text, keep):
        start = time.process_time()
        for _ in range(200):
            toksmith.truncate(tok, text, 100, keep)
        return (time.process_time() - start) / 200

    small = text.encode()[:10_000].decode(errors="ignore")
    huge = small * (10**8 // len(small.encode()))
    for keep in ("start", "end", "ends"):
        short, long = (min(seconds(each, keep) for _ in range(3)) for each in (small, huge))
        times = f"10 KB {short * 1e6:.0f} µs, 100 MB {long * 1e6:.0f} µs"
        print(f"  truncate to 100 tokens, keep={keep}: {times}, ratio {long / short:.2f}")


def main():
    parser = harness.bare_parser(__doc__)
    parser.add_argument("paths", nargs="+")
    parser.add_argument("-t", "--tokenizer", action="append", required=True)
    parser.add_argument("--megabytes", type=float, default=8, help="the sample of each corpus")
    parser.add_argument("--rounds", type=int, default=2)
    args = parser.parse_args()
    corpora = {path: read(path, args.megabytes) for path in args.paths}
    print(f"{'':26}{'MB/s':>8}{'chunks':>9}{'speed-up':>9}{'ours/theirs':>12}")
    for source in args.tokenizer:
        tok = toksmith.load(source)
        with tempfile.TemporaryDirectory() as folder:
            file = str(tok.save(Path(folder, "tokenizer.json"), lossy=True))
            for path, texts in corpora.items():
                print(f"{source}, {path}")
                race(file, texts, args.rounds)
        truncation(tok, "".join(corpora[args.paths[0]]))


if __name__ == "__main__":
    main()
