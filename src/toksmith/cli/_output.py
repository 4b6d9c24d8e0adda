"""Printing results."""

import json
import os
import sys
from collections.abc import Iterable
from pathlib import Path

from toksmith._documents import File
from toksmith.errors import ArgumentError


def encodable(text: str) -> str:
    """`text`, with an escape for each character that the output's encoding lacks."""
    encoding = sys.stdout.encoding
    return text.encode(encoding, "backslashreplace").decode(encoding)


def print_line(line: str) -> None:
    print(encodable(line))


def print_json(result: object) -> None:
    """Print one line of JSON. It is all printable ASCII, and so safe on any terminal."""
    print(json.dumps(result))


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}" if number == 1 else f"{number:,} {noun}s"


def refuse_output_among(files: Iterable[File]) -> None:
    """A command that streams would read its own output back until the disk is full."""
    output = os.fstat(sys.stdout.fileno())
    for file in files:
        if file.size is not None and os.path.samestat(Path(file.path).stat(), output):
            raise ArgumentError(f"{file.name}: is both input and output. Send the output elsewhere")
