"""How the time grows on text with no break in it: 10 MB against 1 MB.

python benchmarks/long_runs.py gpt2 o200k_base
"""

import argparse
import random
import time

import toksmith

COMMON_HAN = [chr(code) for code in range(0x4E00, 0x5A00)]
KINDS = {
    "one letter": lambda size: "a" * size,
    "spaces": lambda size: " " * size,
    "digits": lambda size: "".join(random.Random(0).choices("0123456789", k=size)),
    "Chinese": lambda size: "".join(random.Random(0).choices(COMMON_HAN, k=size // 3)),
}


def seconds(source, text, rounds):
    """The best time of a newly loaded tokenizer, whose word cache is empty."""
    times = []
    for _ in range(rounds):
        tok = toksmith.load(source)
        start = time.perf_counter()
        tok.encode_array(text, threads=1)
        times.append(time.perf_counter() - start)
    return min(times)


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("tokenizers", nargs="+")
    parser.add_argument("--rounds", type=int, default=5)
    args = parser.parse_args()
    print(f"{'':12}{'1 MB':>10}{'10 MB':>10}{'ratio':>8}")
    for source in args.tokenizers:
        print(source)
        for kind, make in KINDS.items():
            small, large = (seconds(source, make(size), args.rounds) for size in (10**6, 10**7))
            print(f"{kind:12}{small * 1e3:7.0f} ms{large * 1e3:7.0f} ms{large / small:8.1f}")


if __name__ == "__main__":
    main()
