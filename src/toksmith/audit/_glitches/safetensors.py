"""Find a model's embeddings in safetensors files, and read only those.

A file holds the size of a JSON header, that header, and the tensors' bytes.
"""

import re
import stat
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Annotated, NamedTuple

import msgspec
import numpy as np
from numpy.typing import NDArray

from toksmith._documents import as_text
from toksmith._support import PathName, as_path
from toksmith.errors import ArgumentError, FileError, FormatError, NotFoundError, UnsupportedError

_INPUT = re.compile(
    r"(?:^|\.)(?:wte|embed_tokens|word_embeddings?|tok_embeddings|embed_in|shared|token_embedding"
    r"|tokens_embed|token_embd|embeddings?|emb|embed)\.weight$"
)
_OUTPUT = re.compile(
    r"(?:^|\.)(?:lm_head(?:\.linear|\.decoder)?|embed_out|output|output_layer|head|proj_out"
    r"|predictions\.decoder)\.weight$"
)
_DTYPES = {"F64": "<f8", "F32": "<f4", "F16": "<f2", "BF16": "<u2"}
_LARGEST_HEADER = 100 << 20  # the format's own limit
_LARGEST_WEIGHT = 1e15  # so that sums of squares stay finite
_BLOCK = 1 << 20
"""The numbers that are read at a time."""

_Size = Annotated[int, msgspec.Meta(ge=0)]


class _Entry(msgspec.Struct):
    dtype: str
    shape: tuple[_Size, ...]
    data_offsets: tuple[_Size, _Size]


class _Index(msgspec.Struct):
    weight_map: dict[str, str]


@dataclass(frozen=True)
class Matrix:
    """A tensor with a row for each id."""

    path: Path
    name: str
    dtype: str
    rows: int
    width: int
    start: int

    def blocks(self) -> Iterator[NDArray[np.float32]]:
        """Read all the rows, some at a time, so that memory doesn't grow with the model."""
        step = max(1, _BLOCK // self.width)
        for first in range(0, self.rows, step):
            yield self.read(first, min(step, self.rows - first))

    def read(self, first: int, count: int = 1) -> NDArray[np.float32]:
        stored = np.dtype(_DTYPES[self.dtype])
        offset = self.start + first * self.width * stored.itemsize
        values = np.fromfile(self.path, stored, count * self.width, offset=offset)
        if self.dtype == "BF16":  # the upper half of a float32
            values = (values.astype(np.uint32) << 16).view(np.float32)
        if not float(np.abs(values).max()) < _LARGEST_WEIGHT:
            raise _damaged(self.path, f"{self.name} holds NaN or huge numbers")
        return values.astype(np.float32, copy=False).reshape(count, self.width)


class Embeddings(NamedTuple):
    input: Matrix
    output: Matrix | None
    """None if the model has no output embedding of its own."""


def find_embeddings(weights: PathName, tensor: str | None, ids: int) -> Embeddings:
    """Find the embeddings with about `ids` rows in a file, a sharded model's index, or a folder."""
    path = as_path("weights", weights)
    try:
        files = _files_by_tensor(path)
        if tensor is not None and tensor not in files:
            raise ArgumentError(f"{path} has no tensor {tensor!r}. Check the name.")
        inputs = _matrices(files, [tensor] if tensor else [*filter(_INPUT.search, files)])
        outputs = _matrices(files, [] if tensor else [*filter(_OUTPUT.search, files)])
    except FileNotFoundError as error:
        raise NotFoundError(
            f"There is no file or folder {error.filename!r}. Check the path."
        ) from None
    except OSError as error:
        raise FileError(f"can't read {error.filename or path}: {error.strerror}.") from None

    # Models that take images or sound embed those too, and some tied ones store only the output.
    best = min(inputs + outputs, key=lambda matrix: abs(matrix.rows - ids), default=None)
    if best is None:
        raise ArgumentError(
            f"{path} has no matrix with an embedding's usual name. If it is one shard of a model, "
            "give the folder or the .index.json; or else name the matrix with tensor= (--tensor)."
        )
    same = (m for m in outputs if m is not best and m.rows == best.rows and m.dtype in _DTYPES)
    if best.dtype not in _DTYPES:
        raise UnsupportedError(
            f"{best.path}: {best.name} is {best.dtype}, and only {', '.join(_DTYPES)} are read. "
            "Give the weights from before they were quantized."
        )
    return Embeddings(best, next(same, None))


def _files_by_tensor(path: Path) -> dict[str, Path]:
    if path.is_dir():
        found = sorted(path.glob("[!.]*.safetensors.index.json"))[:1] or sorted(
            path.glob("[!.]*.safetensors")
        )
        if not found:
            raise NotFoundError(f"The folder {path} holds no .safetensors file. Check the path.")
        return {name: file for each in found for name, file in _files_by_tensor(each).items()}
    if path.suffix.lower() != ".json":
        return dict.fromkeys(_header(path)[0], path)
    try:
        index = msgspec.json.decode(as_text(path.name, path.read_bytes()), type=_Index)
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise FormatError(
            f"{path} is not a sharded model's index: {error}. Give model.safetensors.index.json."
        ) from None
    if any("\0" in file for file in index.weight_map.values()):
        raise _damaged(path, "a shard's name has a NUL")
    return {name: path.parent / file for name, file in index.weight_map.items()}


def _header(path: Path) -> tuple[dict[str, _Entry], int]:
    """Read a file's list of tensors, and the offset at which their bytes start."""
    if not stat.S_ISREG(path.stat().st_mode):  # reading a pipe could wait for ever
        raise FormatError(f"{path} is not a regular file. Give the weights as a file on disk.")
    with path.open("rb") as file:
        size = int.from_bytes(file.read(8), "little")
        text = file.read(size) if size <= _LARGEST_HEADER else b""
    if not text.startswith(b"{"):
        raise FormatError(
            f"{path} is not a safetensors file. Convert a PyTorch or GGUF model first, and if the "
            "file is a Git LFS pointer, run `git lfs pull`."
        )
    try:
        entries = msgspec.json.decode(text, type=dict[str, object])
        entries.pop("__metadata__", None)
        return msgspec.convert(entries, dict[str, _Entry]), 8 + size
    except (ValueError, RecursionError, msgspec.DecodeError) as error:
        raise _damaged(path, f"in its header, {error}") from None


def _matrices(files: dict[str, Path], names: list[str]) -> list[Matrix]:
    headers = {path: _header(path) for path in {files[name] for name in names}}
    found = []
    for name in sorted(names, key=len):
        entries, start = headers[path := files[name]]
        if name not in entries:
            raise _damaged(path, f"it lacks {name}, which the index puts there")
        entry = entries[name]
        if len(entry.shape) != 2 or 0 in entry.shape:
            continue
        (rows, width), (begin, end) = entry.shape, entry.data_offsets
        if start + end > path.stat().st_size:
            raise _damaged(path, f"it ends before {name} does")
        stored = _DTYPES.get(entry.dtype)
        if stored and end - begin != rows * width * np.dtype(stored).itemsize:
            raise _damaged(path, f"the size of {name} doesn't fit its shape")
        found.append(Matrix(path, name, entry.dtype, rows, width, start + begin))
    return found


def _damaged(path: Path, reason: str) -> FormatError:
    return FormatError(f"{path} is damaged: {reason}. Get a new copy.")
