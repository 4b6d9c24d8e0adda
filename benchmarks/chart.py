"""Draw the README's chart from the first table of docs/performance.md. It needs matplotlib.

python benchmarks/chart.py
"""

from itertools import dropwhile, takewhile
from pathlib import Path

import harness
import matplotlib.pyplot as plt
from matplotlib.patches import Patch

DOCS = Path(__file__).parents[1] / "docs"

# The background is the page's, so every colour has to show on both white and near-black.
INK = "#7a828c"
SERIES = {
    "toksmith": ("toksmith", "#2f81f7"),
    "its speed": ("the fastest other library", INK),
    "tiktoken": ("tiktoken", "#1a9a6c"),
    "tokenizers 0.23": ("tokenizers 0.23", "#d46f15"),
}
"""For each column of the table, its name in the legend and its colour."""


def read_table(page):
    lines = dropwhile(lambda line: not line.startswith("|"), page.read_text("utf-8").splitlines())
    titles, _, *rows = (
        [cell.strip(" *`") for cell in line.split("|")[1:-1]]
        for line in takewhile(lambda line: line.startswith("|"), lines)
    )
    return [dict(zip(titles, row, strict=True)) for row in rows]


def speeds(row):
    return {column: float(row[column].replace(",", "")) for column in SERIES if row[column]}


def draw_bar(panel, y, speed, column):
    _, colour = SERIES[column]
    panel.barh(y, speed, height=0.84, color=colour)
    panel.annotate(
        f"{speed:.0f}" if speed >= 10 else f"{speed:.1f}",
        xy=(speed, y),
        xytext=(2, 0),
        textcoords="offset points",
        verticalalignment="center_baseline",
        size=8,
        color=colour,
        weight="bold" if column == "toksmith" else "normal",
    )


def draw(rows):
    """A panel for each text, with a group of bars for each tokenizer, all on one scale."""
    texts = list(dict.fromkeys(row["text"] for row in rows))
    tops, bottom = {}, 0
    for tokenizer in dict.fromkeys(row["tokenizer"] for row in rows):
        tops[tokenizer] = bottom
        bottom += 1 + max(len(speeds(row)) for row in rows if row["tokenizer"] == tokenizer)

    size = (9, 1 + 0.125 * bottom)
    figure, [panels] = plt.subplots(
        1, len(texts), figsize=size, sharex=True, sharey=True, squeeze=False, layout="constrained"
    )
    for row in rows:
        panel = panels[texts.index(row["text"])]
        for y, (column, speed) in enumerate(speeds(row).items(), tops[row["tokenizer"]]):
            draw_bar(panel, y, speed, column)

    fastest = max(max(speeds(row).values()) for row in rows)
    for panel, text in zip(panels, texts, strict=True):
        panel.set_title(text, loc="left", size=11)
        panel.set(xlim=(0, 1.2 * fastest), ylim=(bottom - 1, -1), xticks=[], frame_on=False)
        panel.set_yticks([top + 1 for top in tops.values()], tops)
        panel.tick_params(length=0, pad=6)
    keys = [Patch(label=name, color=colour) for name, colour in SERIES.values()]
    title = "Encoding on one thread, in MB/s"
    figure.legend(
        handles=keys,
        title=title,
        title_fontsize=12,
        loc="outside upper center",
        ncols=len(keys),
        frameon=False,
    )
    return figure


if __name__ == "__main__":
    parser = harness.bare_parser(__doc__)
    parser.add_argument("page", nargs="?", type=Path, default=DOCS / "performance.md")
    parser.add_argument("-o", "--output", default=DOCS / "speed.svg")
    args = parser.parse_args()
    plt.rcParams.update(
        {
            "text.color": INK,
            "ytick.color": INK,
            "font.sans-serif": ["Helvetica", "Arial", "DejaVu Sans"],
            "svg.fonttype": "none",  # text, not outlines, which keeps the file small
            "svg.hashsalt": "toksmith",  # with no date, the same table gives the same file
        }
    )
    draw(read_table(args.page)).savefig(args.output, transparent=True, metadata={"Date": None})
