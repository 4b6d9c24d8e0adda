"""Printing results, safely for a terminal, a pipe or a spreadsheet."""
