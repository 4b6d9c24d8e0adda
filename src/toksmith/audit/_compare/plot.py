"""Draw a comparison as a chart: a line for each group, with a mark for each tokenizer."""

from itertools import cycle
from statistics import fmean

from matplotlib import ticker
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from toksmith._support import visible
from toksmith.audit._compare import measures
from toksmith.audit._compare.measures import Comparison, Measurement

_MOST_GROUPS = 80
_LONGEST_LABEL = 40


def plot_comparison(comparison: Comparison, measure: str) -> Figure:
    """Draw one measure. A tokenizer that loses a group's text is marked in a side panel instead."""
    every = sorted(measures.rows_by_group(comparison), key=lambda rows: _mean(rows, measure))
    groups = every[-_MOST_GROUPS:]
    names = comparison.tokenizers
    figure = Figure(figsize=(9, 1.6 + 0.19 * len(groups) + 0.08 * len(names)), layout="constrained")
    if any(row.loses_text for rows in groups for row in rows):
        widths = [24, max(3, len(names))]
        axes, side = figure.subplots(1, 2, sharey=True, width_ratios=widths)
        side.set(xlim=(-0.7, len(names) - 0.3), xticks=[])
        side.set_title("loses text", fontsize=10)
        side.tick_params(left=False)
        side.grid(axis="y", alpha=0.25)
    else:
        axes = side = figure.subplots()

    marks = []
    for number, shape in zip(range(len(names)), cycle("osD^vP*")):
        style = {"color": f"C{number}", "marker": shape, "linestyle": "", "ms": 5, "alpha": 0.85}
        column = [rows[number] for rows in groups]
        values = [measures.fair_value(row, measure) for row in column]
        marks += axes.plot(values, range(len(groups)), **style)
        losing = [line for line, row in enumerate(column) if row.loses_text]
        side.plot([number] * len(losing), losing, **style)

    part = f", the highest {len(groups)} of {len(every):,}" if len(groups) < len(every) else ""
    title = f"{_label(measures.measure_title(comparison, measure), 80)}, by {comparison.by}{part}"
    axes.set_title(title, parse_math=False)  # a file's name may hold dollar signs
    ticks = [_label(rows[0].name) for rows in groups]
    axes.set_yticks(range(len(groups)), ticks, fontsize=8, parse_math=False)
    axes.set_ylim(len(groups) - 0.4, -0.6)
    axes.grid(alpha=0.25)
    _scale(axes, measure, [row for rows in groups for row in rows])
    labels = list(map(_label, names))
    legend = figure.legend(marks, labels, loc="outside upper center", ncols=3, frameon=False)
    for text in legend.get_texts():
        text.set_parse_math(False)
    return figure


def _mean(rows: list[Measurement], measure: str) -> float:
    values = [measures.fair_value(row, measure) for row in rows]
    return fmean([value for value in values if value is not None] or [float("inf")])


def _scale(axes: Axes, measure: str, rows: list[Measurement]) -> None:
    if measure == "premium" and any(row.premium for row in rows):
        axes.set_xscale("log", base=2)
        axes.axvline(1, color="black", linewidth=0.8, zorder=1)
        axes.xaxis.set_major_locator(ticker.LogLocator(2, subs=(1, 1.5)))
        axes.xaxis.set_major_formatter("{x:g}×")
        return
    axes.set_xlim(0, axes.get_xlim()[1] * 1.03)
    if "%" in measures.MEASURES[measure].format:
        axes.xaxis.set_major_formatter(ticker.PercentFormatter(1))


def _label(name: str, longest: int = _LONGEST_LABEL) -> str:
    """Make a name fit for a chart. A long one keeps its end, since paths differ there."""
    label = visible(name)
    return label if len(label) <= longest else "…" + label[1 - longest :]
