"""The one reader of users' documents: paths become files, and files become texts.

A file passes through three stages, each in flat memory: its bytes, decompressed; its text,
decoded; and its documents, which are the whole text or the records in it. A large file can be cut
into splits first, for several workers to read.
"""

from toksmith._documents.blocks import BLOCK_SIZE, Progress
from toksmith._documents.files import STDIN, File
from toksmith._documents.finding import find_files, refuse_if_changed
from toksmith._documents.identifying import identified
from toksmith._documents.reading import (
    read_documents,
    read_for_batches,
    read_for_encoding,
    read_records,
    read_split,
    split_file,
)
from toksmith._documents.splits import KEPT, BadRecord, OnBad, Record, Split
from toksmith._documents.text import (
    Batchable,
    Document,
    Utf8Document,
    as_text,
    read_text,
    split_lines,
    with_line_feeds,
)

__all__ = [
    "BLOCK_SIZE",
    "KEPT",
    "STDIN",
    "BadRecord",
    "Batchable",
    "Document",
    "File",
    "OnBad",
    "Progress",
    "Record",
    "Split",
    "Utf8Document",
    "as_text",
    "find_files",
    "identified",
    "read_documents",
    "read_for_batches",
    "read_for_encoding",
    "read_records",
    "read_split",
    "read_text",
    "refuse_if_changed",
    "split_file",
    "split_lines",
    "with_line_feeds",
]
