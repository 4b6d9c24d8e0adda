"""Split patterns on the automaton: its speed beside the scanner's, and how its time grows.

Each tokenizer's last pattern is forced through the automaton by one more alternative, which no
real text matches. Then come patterns that a backtracking search can't finish, on long runs.

    python benchmarks/patterns.py -t o200k_base -f english.jsonl
"""

import sys
from functools import partial

import harness
from msgspec.structs import replace

import toksmith
from toksmith._core import inner
from toksmith.spec import Pattern, Split

RUNS = {
    r"(?:a|aa)+b|[\s\S]": "a",
    r"(?:a+)+b|a": "a",
    r"\s*\n|\s": " ",
    r"\d{1,3}(?=(?:\d{3})*(?!\d))": "7",
    r"(a{1,3})\1b|.": "a",
}


def with_pattern(spec, rewrite):
    """A tokenizer with empty caches, whose last split pattern has `rewrite` of its source."""
    *earlier, last = (step for step in spec.splitters if isinstance(step, Split))
    step = replace(last, pattern=Pattern(rewrite(last.pattern.source), last.pattern.dialect))
    rest = spec.splitters[len(earlier) + 1 :]
    tok = toksmith.Tokenizer(replace(spec, splitters=(*earlier, step, *rest)))
    tok.encode_batch([""])
    return tok


def speeds(args):
    for source in args.tokenizers:
        spec = toksmith.load(source).spec
        scanned = partial(with_pattern, spec, str)
        forced = partial(with_pattern, spec, "\U0010fffe\U0010ffff+|{}".format)
        if (inner(scanned()).scanner, inner(forced()).scanner) != ("vector", "kernel"):
            sys.exit(f"{source} has no pattern that the scanner runs")
        for path in args.files:
            texts = harness.read_texts(path, args.megabytes)
            run = partial(toksmith.Tokenizer.encode_batch, texts=texts, threads=1)
            if run(scanned()).ids.tobytes() != run(forced()).ids.tobytes():
                sys.exit(f"{source}: the scanner and the automaton disagree on {path}")
            fast, slow = harness.in_turns(args.rounds, (scanned, run), (forced, run))
            size = harness.megabytes_in(texts)
            yield harness.label(source), harness.label(path), size / fast, size / slow, fast / slow


def growth(args):
    spec = toksmith.load(args.tokenizers[0]).spec
    for pattern, unit in RUNS.items():
        tok = with_pattern(spec, lambda _, pattern=pattern: pattern)
        runs = [
            (lambda size=size, unit=unit: unit * size, partial(tok.count, threads=1))
            for size in (100_000, 1_000_000)
        ]
        small, large = harness.in_turns(args.rounds, *runs)
        yield f"`{pattern}`".replace("|", r"\|"), 1e3 * small, 1e3 * large, large / small


if __name__ == "__main__":
    args = harness.parser(__doc__, rounds=3, megabytes=40).parse_args()
    harness.print_table(["tokenizer", "text", "scanner", "automaton", "ratio"], speeds(args))
    print()
    harness.print_table(["pattern", "100 KB, ms", "1 MB, ms", "ratio"], growth(args))
