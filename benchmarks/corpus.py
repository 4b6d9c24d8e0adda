"""JSON Lines to shards, beside `encode_batch` in memory and the usual `datasets.map` script.

The files' texts are written again as one JSON Lines file, repeated to fill --megabytes. Shards go
to --folder and are synced, so the disk counts. `datasets` must be installed. Instead of that,
--inputs compares the kinds of input, and --memory gives the command's peak at 300 MB and at 3 GB,
on Linux or macOS. --chats gives the CPU time of `--chat`, over that of the toksmith beside another
Python, such as the last release.

    python benchmarks/corpus.py -t gpt2 -f english.jsonl code.jsonl
    python benchmarks/corpus.py -t gpt2 -f english.jsonl --memory
    python benchmarks/corpus.py -t smollm2 -f english.jsonl --megabytes 3 --chats old/bin/python
"""

import argparse
import gzip
import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from itertools import cycle, product
from pathlib import Path

import harness
import numpy as np

import toksmith

SCRIPT_MEGABYTES = 20
"""The script is too slow to wait for on the whole text."""


def write_corpus(path, texts, megabytes):
    """Gives the texts that it wrote."""
    records = [(text, json.dumps({"text": text}, ensure_ascii=False).encode()) for text in texts]
    written = []
    with path.open("wb") as file:
        for text, line in cycle(records):
            if file.tell() >= megabytes * 1e6:
                break
            file.write(line + b"\n")
            written.append(text)
        file.flush()
        os.fsync(file.fileno())  # or the builds would wait for it
    return written


def usual_script(tokenizer, corpus, folder, threads):
    """After nanoGPT's prepare.py, but in batches, which is quicker."""
    import datasets

    datasets.disable_progress_bars()
    eos = tokenizer.get_vocab_size() - 1

    def encode(batch):
        encodings = tokenizer.encode_batch_fast(batch["text"])
        return {"ids": [[*encoding.ids, eos] for encoding in encodings]}

    data = datasets.Dataset.from_json(str(corpus), cache_dir=str(folder))
    processes = threads if threads > 1 else None
    data = data.map(encode, batched=True, remove_columns=["text"], num_proc=processes)
    with (folder / "train.bin").open("wb") as file:
        for batch in data.with_format("numpy").iter(1000):
            np.concatenate(batch["ids"]).astype("uint16" if eos < 2**16 else "uint32").tofile(file)


def builder(source, corpus, args):
    """A contender that builds from `corpus`, into a folder beside it."""
    output = corpus.with_name("out")

    def prepare():
        shutil.rmtree(output, ignore_errors=True)
        return harness.fresh(source)

    return prepare, lambda tok: toksmith.corpus.build(tok, corpus, output, threads=args.threads)


def speeds(source, path, args, folder):
    import datasets  # noqa: F401 - so that no round pays for it
    import tokenizers

    texts = harness.read_texts(path, args.megabytes)
    sample = write_corpus(folder / "sample.jsonl", texts, min(SCRIPT_MEGABYTES, args.megabytes))
    texts = write_corpus(folder / "in.jsonl", texts, args.megabytes)
    in_memory, built = harness.in_turns(
        args.rounds,
        (lambda: harness.fresh(source), lambda tok: tok.encode_batch(texts, args.threads)),
        builder(source, folder / "in.jsonl", args),
    )
    tokenizer = tokenizers.Tokenizer.from_file(harness.tokenizer_json(source))
    start = time.perf_counter()
    usual_script(tokenizer, folder / "sample.jsonl", folder / "cache", args.threads)
    script = time.perf_counter() - start
    size = harness.megabytes_in(texts)
    rates = size / in_memory, size / built, harness.megabytes_in(sample) / script
    return *rates, 100 * rates[1] / rates[0], rates[1] / rates[2]


def inputs(source, path, args, folder):
    import pyarrow
    import pyarrow.parquet

    texts = harness.read_texts(path, args.megabytes)
    texts = write_corpus(folder / "in.jsonl", texts, args.megabytes)
    lines = (folder / "in.jsonl").read_bytes()
    (folder / "in.jsonl.zst").write_bytes(pyarrow.compress(lines, "zstd", asbytes=True))
    (folder / "in.jsonl.gz").write_bytes(gzip.compress(lines, 1))
    table = pyarrow.table({"text": pyarrow.array(texts, pyarrow.large_string())})
    pyarrow.parquet.write_table(table, folder / "in.parquet", row_group_size=1000)
    names = ["in.jsonl", "in.parquet", "in.jsonl.zst", "in.jsonl.gz"]
    seconds = harness.in_turns(args.rounds, *(builder(source, folder / n, args) for n in names))
    size, tokens = harness.megabytes_in(texts), toksmith.corpus.open(folder / "out").tokens
    return *(size / taken for taken in seconds), size * 1e6 / tokens


def peaks(source, path, args, folder):
    texts, row = harness.read_texts(path, 30), []
    harness.fresh(source)  # compiles it
    for megabytes in (300, 3000):
        write_corpus(folder / "in.jsonl", texts, megabytes)
        command = [sys.executable, "-m", "toksmith", "corpus", "build", "-t", source]
        command += ["--threads", str(args.threads), "-o", folder / "out", folder / "in.jsonl"]
        row.append(float(subprocess.check_output([sys.executable, "-c", _PEAK, *command])))
        shutil.rmtree(folder / "out")
    return [peak * harness.PEAK_UNIT / 1e6 for peak in row]


# A child's peak starts from its parent's size, so a small process has to start the command.
_PEAK = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""

# The first build compiles the tokenizer and the template.
_CHAT_SECONDS = """
import sys, tempfile, time, toksmith, warnings
warnings.simplefilter("ignore")
tok, seconds = toksmith.load(sys.argv[1]), []
for _ in range(1 + int(sys.argv[3])):
    with tempfile.TemporaryDirectory() as folder:
        start = time.process_time()
        toksmith.corpus.build(tok, sys.argv[2], folder, chat=True, threads=1)
        seconds.append(time.process_time() - start)
print(min(seconds[1:]))
"""

CHAT_SHAPES = [(2, 200), (20, 2000), (400, 200)]
"""The turns in a chat, and the characters in a turn."""


def chats(source, path, args, folder):
    text, row = "".join(harness.read_texts(path, args.megabytes)), []
    for turns, size in CHAT_SHAPES:
        messages = [
            {"role": ["user", "assistant"][i % 2], "content": text[i * size : (i + 1) * size]}
            for i in range(len(text) // (size * turns) * turns)
        ]
        records = ({"messages": messages[i : i + turns]} for i in range(0, len(messages), turns))
        (folder / "in.jsonl").write_text("".join(json.dumps(record) + "\n" for record in records))
        arguments = ["-c", _CHAT_SECONDS, source, folder / "in.jsonl", str(args.rounds)]
        ours, theirs = (
            float(subprocess.check_output([python, *arguments]))
            for python in (sys.executable, args.chats)
        )
        row.append(ours / theirs)
    return row


TITLES = {
    chats: [f"× time, {turns} turns of {size:,}" for turns, size in CHAT_SHAPES],
    speeds: ["encode_batch MB/s", "build MB/s", "script MB/s", "% of encode_batch", "× script"],
    inputs: ["JSON Lines MB/s", "Parquet MB/s", "zstd MB/s", "gzip MB/s", "bytes a token"],
    peaks: ["peak MB at 300 MB", "peak MB at 3 GB"],
}


def rows(args):
    for source, path in product(args.tokenizers, args.files):
        with tempfile.TemporaryDirectory(dir=args.folder) as folder:
            figures = args.measure(source, path, args, Path(folder))
        yield harness.label(source), harness.label(path), *figures


if __name__ == "__main__":
    parser = harness.parser(__doc__, rounds=3, megabytes=300)
    parser.add_argument("--threads", type=int, default=1, help="for each contender")
    parser.add_argument("--folder", help="where the input and the shards go")
    parser.add_argument("--inputs", dest="measure", action="store_const", const=inputs)
    parser.add_argument("--memory", dest="measure", action="store_const", const=peaks)
    parser.add_argument("--chats", metavar="PYTHON", help="the Python to compare --chat with")
    args = parser.parse_args(namespace=argparse.Namespace(measure=speeds))
    if args.chats:
        args.measure = chats
    os.environ |= {"TOKENIZERS_PARALLELISM": "false", "HF_DATASETS_OFFLINE": "1"}
    harness.print_table(["tokenizer", "text", *TITLES[args.measure]], rows(args))
