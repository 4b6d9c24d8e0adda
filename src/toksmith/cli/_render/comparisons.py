"""Printing a comparison of tokenizers."""

from toksmith._support import visible
from toksmith.audit import (
    Comparison,
    Measurement,
    available_measures,
    measure_cell,
    measure_title,
    rows_by_group,
)
from toksmith.cli._render.csv import print_csv
from toksmith.cli._render.output import note, print_json, print_line, print_table


def as_json(comparison: Comparison) -> None:
    tables = {"rows": comparison.rows, "totals": comparison.totals}
    dicts = {name: [row._asdict() for row in rows] for name, rows in tables.items()}
    print_json(comparison._asdict() | dicts)


def as_csv(comparison: Comparison) -> None:
    print_csv(Measurement._fields, comparison.rows)
    for remark in comparison.notes:
        note(remark)


def as_tables(comparison: Comparison, measure: str) -> None:
    names = comparison.tokenizers
    if len(comparison.rows) > len(names):
        table = [[measure_title(comparison, measure), *names]]
        for rows in rows_by_group(comparison):
            table.append([rows[0].name, *(measure_cell(row, measure) for row in rows)])
        print_table(table)
        print_line("")
    table = [["all the text", *names]]
    for name in available_measures(comparison):
        cells = (measure_cell(row, name) for row in comparison.totals)
        table.append([measure_title(comparison, name), *cells])
    print_table(table)
    for remark in filter(None, [*comparison.notes, comparison.credit]):
        print_line("\n" + visible(remark))
