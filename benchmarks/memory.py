"""The peak memory of `toksmith count` on a stream of random words, nearly all of them new.

It fails if a peak is over 400 MB. It needs Linux or macOS.

    python benchmarks/memory.py -t gpt2
"""

import os
import subprocess
import sys
import time

import harness
import numpy as np

BLOCK = 1_000_000
MOST_MEGABYTES = 400


def random_words(rng):
    """Letters with a space after every 6 to 24: some words are a cache's own keys, and some not."""
    block = rng.integers(ord("a"), ord("z") + 1, BLOCK, dtype=np.uint8)
    spaces = rng.integers(7, 26, BLOCK // 7).cumsum()
    block[spaces[spaces < BLOCK]] = ord(" ")
    return block.tobytes()


def measure(source, args):
    command = [sys.executable, "-m", "toksmith", "count", "-t", source, "--threads", args.threads]
    subprocess.run(command, input=b"", stdout=subprocess.DEVNULL, check=True)  # compiles it
    rng, start = np.random.default_rng(0), time.perf_counter()
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.DEVNULL) as process:
        for _ in range(args.megabytes):
            process.stdin.write(random_words(rng))
        process.stdin.close()
        _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{source}: toksmith count failed")
    seconds, peak = time.perf_counter() - start, usage.ru_maxrss * harness.PEAK_UNIT / 1e6
    return harness.label(source), args.megabytes, seconds, peak


if __name__ == "__main__":
    parser = harness.parser(__doc__)
    parser.add_argument("--megabytes", type=int, default=2000)
    parser.add_argument("--threads", default="2")
    args = parser.parse_args()
    rows = [measure(source, args) for source in args.tokenizers]
    harness.print_table(["tokenizer", "MB of text", "seconds", "peak MB"], rows)
    if max(peak for *_, peak in rows) > MOST_MEGABYTES:
        sys.exit(f"a peak is over {MOST_MEGABYTES} MB")
