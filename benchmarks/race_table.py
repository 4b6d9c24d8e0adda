"""Turn what race.py prints into the Markdown table of docs/performance.md.

    python ../shared/tools/race.py batch --all | python benchmarks/race_table.py

Without --all, race.py leaves out the slow peers that it has timed before.
"""

import sys

import harness

TITLES = ["tokenizer", "text", "toksmith", "best peer", "its speed"]
TITLES += ["tiktoken", "tokenizers 0.23", "ratio"]
PEERS = {"hf0.23": "tokenizers 0.23", "hf1.0": "tokenizers 1.0", "spm": "sentencepiece"}


def rows(lines):
    libraries = []
    for cells in map(str.split, lines):
        if cells[-1:] == ["ratio"]:
            libraries = [PEERS.get(name, name) for name in cells[:-1]]
        elif libraries and len(cells) == len(libraries) + 3 and cells[-1][-1].isdigit():
            tokenizer, text, *figures, ratio = cells
            # "-" is a library that was not timed, and "!" marks one that gave other ids.
            named = zip(libraries, figures, strict=True)
            speeds = {name: float(figure) for name, figure in named if figure[-1].isdigit()}
            ours = speeds.pop("toksmith", None)
            best = max(speeds, key=speeds.get)
            slow = speeds.get("tiktoken"), speeds.get("tokenizers 0.23")
            yield tokenizer, text, ours, best, speeds[best], *slow, float(ratio)


if __name__ == "__main__":
    harness.bare_parser(__doc__).parse_args()
    harness.print_table(TITLES, rows(sys.stdin))
