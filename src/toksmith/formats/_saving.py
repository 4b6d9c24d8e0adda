"""Saving a tokenizer: where it goes, in which format, and what it may replace."""

import codecs
import json
import os
import warnings
from collections.abc import Iterator
from contextlib import suppress
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import NamedTuple

from msgspec.structs import asdict

from toksmith._engine import for_file_without_template
from toksmith._support import LARGEST_FILE, Kind, as_path, check_output, store_together, would_lose
from toksmith.errors import ArgumentError, LossyError, ToksmithError
from toksmith.formats._files import read_files
from toksmith.formats._folders import template_files
from toksmith.formats._report import Report
from toksmith.formats._source import find_on_disk
from toksmith.formats._table import FOLDER, FORMATS, MAIN_FILES, WRITTEN
from toksmith.formats._transformers.writer import foreign_settings
from toksmith.spec import Spec, names

_ONE_FILE = [format for format in WRITTEN.values() if format.name != FOLDER]
_BY_SUFFIX = {Path(format.saved_as[0]).suffix: format.name for format in _ONE_FILE}
_ONLY_READ = tuple(
    name.removeprefix("*") for f in FORMATS if not f.writer for name in (*f.files, *f.companions)
)


def _writer(format: str) -> ModuleType:
    return import_module(f"toksmith.formats.{WRITTEN[format].writer}")


def _is_tokenizer(path: Path) -> bool:
    if path.stat().st_size > LARGEST_FILE:
        return False
    data = path.read_bytes().removeprefix(codecs.BOM_UTF8)
    return any(_writer(format.name).is_tokenizer(data) for format in _ONE_FILE)


def _foreign_settings(path: Path) -> list[str] | None:
    """List what only this tokenizer_config.json says. None means that it is no such file."""
    try:
        fields = json.loads(path.read_bytes())
    except (ValueError, RecursionError):
        return None
    return foreign_settings(fields) if isinstance(fields, dict) else None


TOKENIZER = Kind("a tokenizer in a format that toksmith writes", _is_tokenizer)


class Saved(NamedTuple):
    path: Path
    format: str
    report: Report


class Target:
    """The file or the folder that a tokenizer is saved to, and its format."""

    def __init__(
        self, path: str | os.PathLike[str], format: str | None = None, *, force: bool = False
    ) -> None:
        self.path, name = as_path("the path", path), os.fspath(path)
        if not name:
            raise ArgumentError(f"{name!r} is not a path; name a file or a folder.")
        if format is not None and format not in WRITTEN:
            raise ArgumentError(f"the format {format!r} is not one of {', '.join(WRITTEN)}.")
        if not name.endswith(("/", os.sep)) and not os.path.isdir(self.path):  # noqa: PTH112
            self.format = format or _format_of(self.path)
        elif format in (None, "tokenizer.json", FOLDER):
            self.format = FOLDER
        else:
            self.path, self.format = self.path / WRITTEN[format].saved_as[0], format
        self._force = force

    @property
    def files(self) -> list[Path]:
        """The files that are written."""
        if self.format != FOLDER:
            return [self.path]
        return [self.path / name for name in WRITTEN[FOLDER].saved_as]

    def check(self, spec: Spec) -> None:
        """Raise if saving `spec` would lose anything. Its pieces need not be learned yet."""
        if self.format == FOLDER:
            _check_folder(self.path, spec, force=self._force)
        else:
            check_output(self.path, TOKENIZER, force=self._force)

    def save(self, spec: Spec, *, lossy: bool = False) -> Saved:
        """Write the tokenizer, and report what the format couldn't hold."""
        self.check(spec)
        if not WRITTEN[self.format].holds_templates:
            spec = for_file_without_template(spec)
        report = Report()
        contents = _writer(self.format).write(spec, report)
        if report.losses and not lossy:
            raise LossyError(
                f"the format {self.format} can't hold this tokenizer exactly: {_listed(report)}. "
                "To accept that, pass lossy=True (--lossy on the command line). "
                "A .toksmith file loses nothing."
            )
        contents = [contents] if isinstance(contents, bytes) else contents
        store_together(dict(zip(self.files, contents, strict=True)))
        if self.format == FOLDER and self._force:
            remove_other_templates(self.path, spec)
        return Saved(self.path, self.format, report)


def save_tokenizer(
    spec: Spec, path: str | os.PathLike[str], format: str | None, *, lossy: bool, force: bool
) -> Path:
    """Do what `Tokenizer.save` does, and return the file or the folder that was written."""
    saved = Target(path, format, force=force).save(spec, lossy=lossy)
    if saved.report.losses:
        warnings.warn(f"{saved.path} is not exact: {_listed(saved.report)}.", stacklevel=3)
    return saved.path


def check_pretrained(folder: Path, prefix: str, spec: Spec, *, force: bool) -> None:
    """Raise if transformers' `save_pretrained` would lose something in this folder.

    A tokenizer may replace an earlier state of itself, since programs edit one and save it back.
    """
    _check_folder(folder, spec, force=force, prefix=prefix, may_be_edited=True)


def _check_folder(
    folder: Path, new: Spec, *, force: bool, prefix: str = "", may_be_edited: bool = False
) -> None:
    main, config = (folder / (prefix + name) for name in WRITTEN[FOLDER].saved_as)
    foreign = cache(lambda: _foreign_settings(config))
    settings = Kind("a tokenizer's settings", lambda _: foreign() is not None)
    check_output(main, TOKENIZER, force=force)
    check_output(config, settings, force=force)
    if force or prefix:
        return
    old = _read(folder)
    keeps_ids = old is not None and names(old).items() <= names(new).items()
    if old and keeps_ids and may_be_edited:
        has_lost_template = old.config.chat_templates and not new.config.chat_templates
        lost = ["its chat template"] if has_lost_template else []
    else:
        keys = foreign() if _has_content(config) else None
        lost = [f"its settings {' and '.join(keys)}"] if keys else []
        lost += _lost_from(folder, old, new, keeps_ids)
    if lost:
        raise would_lose(folder, f"would lose {', '.join(lost)}")


def _format_of(path: Path) -> str:
    if path.name.lower().endswith(_ONLY_READ):
        raise ArgumentError(
            f"{path.name} is the name of a format that toksmith reads but doesn't write. "
            f"Name a folder, or a file that ends in one of {', '.join(_BY_SUFFIX)}."
        )
    has_extension = path.suffix[1:].isalpha()  # "Qwen2.5-7B" has none
    return _BY_SUFFIX.get(path.suffix.lower(), "tokenizer.json" if has_extension else FOLDER)


def _listed(report: Report) -> str:
    if len(report.losses) == 1:
        return report.losses[0]
    return "; ".join(f"({number}) {loss}" for number, loss in enumerate(report.losses, 1))


def remove_other_templates(folder: Path, spec: Spec) -> None:
    """Delete the folder's template files, unless they hold the templates of `spec`."""
    files = template_files(folder)
    read = _read(folder) if files else None
    if not read or dict(read.config.chat_templates) != dict(spec.config.chat_templates):
        for file in files:
            file.unlink()


def _lost_from(folder: Path, old: Spec | None, new: Spec, keeps_ids: bool) -> Iterator[str]:
    """Name each thing that the folder of `old` has, and wouldn't once `new` is saved in it."""
    config = folder / "tokenizer_config.json"
    vocabularies = [name for name in MAIN_FILES if _has_content(folder / name)]
    templates = template_files(folder)
    if not vocabularies:
        yield from (f"its {file.name}" for file in [config, *templates] if _has_content(file))
        return
    if old is None:
        yield "its tokenizer, which toksmith can't read"
        return
    new_facts = dict(_facts(new))
    yield from (f"its {name}" for name, value in _facts(old) if new_facts.get(name) != value)
    if templates and set(old.config.chat_templates) < set(new.config.chat_templates):
        yield "its template files, which would hide the new templates"
    # These stay, and would no longer agree with the tokenizer beside them.
    others = [name for name in vocabularies if name != "tokenizer.json"]
    others += ["config.json"] if _has_content(folder / "config.json") else []
    if others and not keeps_ids:
        yield f"the vocabulary that goes with its {' and '.join(others)}"


def _has_content(file: Path) -> bool:
    return file.is_file() and file.stat().st_size > 0


def _read(folder: Path) -> Spec | None:
    with suppress(ToksmithError, OSError):
        if source := find_on_disk(folder):
            return read_files(source.path, source.sidecars)
    return None


def _facts(spec: Spec) -> Iterator[tuple[str, object]]:
    """Yield what a folder says beside the vocabulary, each with its name for a message."""
    config, spellings = spec.config, names(spec)
    for name, source in config.chat_templates:
        yield "chat template" if name == "default" else f"chat template {name}", source
    for role, i in asdict(config.roles).items():
        if i is not None:
            yield f"{role}_token", spellings.get(i)
    yield from config.named_tokens
    if config.max_length is not None:
        yield "model_max_length", config.max_length
    for side in ("padding_side", "truncation_side"):
        if getattr(config, side) == "left":
            yield side, "left"
