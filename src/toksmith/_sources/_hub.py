"""Tokenizers from the Hugging Face hub.

Our cache keeps its own copy of each file. Finding that copy needs no huggingface_hub, whose
import takes longer than a whole load, and it outlives a clean-up of the hub's cache.
"""

import errno
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path
from typing import Any

from toksmith._limits import LARGEST_FILE, LARGEST_SIDECARS
from toksmith._sources import _layout
from toksmith._sources._cache import cache_folder, still_intact, temporary_folder
from toksmith._storing import write_atomically
from toksmith.errors import FileError, NotFoundError, ToksmithError, UnsupportedError

_INDEX = "index"
"""Lists a copy's files. It is written last, so a copy that has it is whole."""

_CHECKSUM, _CHECKED = "checksum", "checked"

_GGUF_BYTES = 64 << 20  # the vocabulary comes first, and the largest known takes 16 MB
_CANT_WRITE = {errno.EACCES, errno.EDQUOT, errno.ENOSPC, errno.ENOTDIR, errno.EPERM, errno.EROFS}


def fetch(repository: str, revision: str, *, refresh: bool) -> dict[str, Path]:
    """A repository's main file and then its sidecars, by name.

    Only `refresh` asks the hub about a tokenizer that is cached.
    """
    escaped = revision.replace("%", "%25").replace("/", "%2F")
    folder = cache_folder() / "hub" / f"{repository}@{escaped}"
    if not refresh and (ours := _find_copy(folder)):
        return ours

    hub = _Repository(repository, revision, refresh)
    try:
        theirs = hub.tokenizer_files()
    except ToksmithError:
        raise
    # huggingface_hub lets through the errors of its HTTP client and of its storage client,
    # which share no base class and change between its versions.
    except Exception as error:
        raise _explain(error, repository, revision) from error
    with suppress(OSError):
        if not hub.outage and sum(path.stat().st_size for path in theirs.values()) <= LARGEST_FILE:
            return _copy(theirs, folder)
    return theirs


def cached_repositories() -> list[str]:
    """The hub ids of which the cache has a copy."""
    with suppress(OSError):
        copies = [index.parent for index in (cache_folder() / "hub").glob(f"*/*@*/{_INDEX}")]
        return sorted({f"{copy.parent.name}/{copy.name.partition('@')[0]}" for copy in copies})
    return []


def _find_copy(folder: Path) -> dict[str, Path]:
    with suppress(OSError, ValueError):
        files = {name: folder / name for name in (folder / _INDEX).read_text("utf-8").splitlines()}
        if still_intact(files.values(), folder / _CHECKED, lambda: _matches(files, folder)):
            return files
    return {}


def _matches(files: dict[str, Path], folder: Path) -> bool:
    """A copy that has no checksum is trusted, since it may be all that an offline machine has."""
    stored = folder / _CHECKSUM
    return not stored.exists() or stored.read_bytes() == _checksum(files)


def _checksum(files: dict[str, Path]) -> bytes:
    import zlib

    return ascii([(name, zlib.crc32(path.read_bytes())) for name, path in files.items()]).encode()


def _copy(files: dict[str, Path], folder: Path) -> dict[str, Path]:
    for name, path in files.items():
        write_atomically(folder / name, path.read_bytes())
    write_atomically(folder / _CHECKSUM, _checksum(files))
    write_atomically(folder / _INDEX, "\n".join(files).encode())
    return {name: folder / name for name in files}


class _Repository:
    """Asks for files by name where it can, since the hub's cache answers that with no network.

    If the hub can't be reached at all, that cache stands for the repository, as in transformers.
    """

    def __init__(self, name: str, revision: str, refresh: bool) -> None:
        self._name, self._revision, self._refresh = name, revision, refresh
        self._must_answer = refresh
        self._room = LARGEST_FILE  # how many bytes may still be downloaded
        self.outage: Exception | None = None

    def tokenizer_files(self) -> dict[str, Path]:
        main, path = self._main_file()
        self._room = LARGEST_SIDECARS
        files = {main: path} | self._download_all(_layout.sidecar_names(main))
        if "chat_template.jinja" in files and not self.outage:
            files |= self._download_all(filter(_layout.is_template, self._list(_layout.TEMPLATES)))
        return files

    def _main_file(self) -> tuple[str, Path]:
        for name in _layout.MAIN_FILES:
            if path := self._download(name):
                return name, path
        if self.outage:
            raise self.outage
        place = f"The hub repository {self._name}"
        if other := _layout.main_file(self._list(None), place):
            get = self._download_start if other.endswith(".gguf") else self._download
            if path := get(other):
                return other, path
        raise NotFoundError(
            f"{place} has no {_layout.SOUGHT} at its top level. Check its name, or download its "
            "tokenizer's file and pass the path, or name its base model."
        )

    def _download_all(self, names: Iterable[str]) -> dict[str, Path]:
        return {name: path for name in names if (path := self._download(name))}

    def _download(self, name: str) -> Path | None:
        """One file by way of the hub's cache, or None if the repository has no such file."""
        from huggingface_hub import try_to_load_from_cache
        from huggingface_hub.errors import LocalEntryNotFoundError

        known = try_to_load_from_cache(self._name, name, revision=self._revision)
        if self.outage or (known and not self._refresh):
            return Path(known) if isinstance(known, str) else None  # it also remembers absent files
        try:
            path = self._ask_for(name)
        except Exception as error:
            if _is_absent(error):
                path = None
            elif isinstance(error, LocalEntryNotFoundError) and not self._must_answer:
                self.outage = error
                return None
            else:
                raise
        self._must_answer = True
        return path

    def _ask_for(self, name: str) -> Path:
        try:
            return self._download_into(None, name)
        except OSError as error:
            if error.errno not in _CANT_WRITE:
                raise
        return self._download_into(temporary_folder(), name)

    def _download_into(self, cache: Path | None, name: str) -> Path:
        from huggingface_hub import hf_hub_download

        options: dict[str, Any] = {"revision": self._revision, "force_download": self._refresh}
        size = hf_hub_download(self._name, name, cache_dir=cache, dry_run=True, **options).file_size
        if (size or 0) > self._room:
            raise UnsupportedError(
                f"{name} in the hub repository {self._name} has {size:,} bytes. The limits are "
                f"{LARGEST_FILE >> 20} MB for a tokenizer's file and {LARGEST_SIDECARS >> 20} MB "
                "for all its sidecars. Download only the tokenizer's file, and pass its path."
            )
        path = Path(hf_hub_download(self._name, name, cache_dir=cache, **options))
        self._room -= path.stat().st_size
        return path

    def _download_start(self, name: str) -> Path:
        """The start of a GGUF file, without the weights."""
        from huggingface_hub import get_session, hf_hub_url, hf_raise_for_status
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        url = hf_hub_url(self._name, name, revision=self._revision)
        headers = build_hf_headers() | {"Range": f"bytes=0-{_GGUF_BYTES - 1}"}
        path = temporary_folder() / name
        with get_session().stream("GET", url, headers=headers) as response, path.open("wb") as file:
            hf_raise_for_status(response)
            for chunk in response.iter_bytes():
                file.write(chunk[: _GGUF_BYTES - file.tell()])
                if file.tell() >= _GGUF_BYTES:
                    break
        return path

    def _list(self, folder: str | None) -> list[str]:
        from huggingface_hub import HfApi

        try:
            entries = HfApi().list_repo_tree(self._name, folder, revision=self._revision)
            return [entry.path for entry in entries]
        except Exception as error:
            if not _is_absent(error):
                raise
        return []


def _cause(error: Exception) -> BaseException:
    """What the hub answered may be wrapped in an error about the cache or `force_download`."""
    from huggingface_hub.errors import LocalEntryNotFoundError

    is_wrapped = isinstance(error, LocalEntryNotFoundError | ValueError)
    return error.__cause__ if is_wrapped and error.__cause__ else error


def _is_absent(error: Exception) -> bool:
    """Whether the answer is "no such file". A mirror's 404 may not say what is missing."""
    from huggingface_hub.errors import HfHubHTTPError, RemoteEntryNotFoundError

    cause = _cause(error)
    is_plain_404 = type(cause) is HfHubHTTPError and cause.response.status_code == 404
    return is_plain_404 or isinstance(cause, RemoteEntryNotFoundError)


def _explain(error: Exception, repository: str, revision: str) -> ToksmithError:
    from huggingface_hub import errors

    cause = _cause(error)
    log_in = "log in with `hf auth login` or set HF_TOKEN"
    match cause:
        case errors.GatedRepoError():
            return FileError(
                f"The hub repository {repository} is gated. Accept its terms on its page at the "
                f"hub, then {log_in}. Or pass the path of a copy of its tokenizer."
            )
        case errors.RepositoryNotFoundError() | errors.HFValidationError():
            return NotFoundError(
                f"There is no file, folder or hub repository {repository!r}. "
                f"Check the spelling; for a private repository, {log_in}."
            )
        case errors.RevisionNotFoundError():
            return NotFoundError(
                f"The hub repository {repository} has no revision {revision!r}. "
                "Give revision= (--revision) one of its branches, tags or commits."
            )
        case errors.OfflineModeIsEnabled():
            return FileError(
                f"Can't download {repository} while HF_HUB_OFFLINE is set. "
                "Unset it, or pass the path of a copy of the tokenizer."
            )
    reason = " ".join(str(cause).split()).rstrip(".") or type(cause).__name__
    return FileError(
        f"Can't download {repository} from the hub: {reason}. Check the name and the connection, "
        f"or pass the path of a copy of the tokenizer. `toksmith pull {repository}` fetches it "
        "ahead for use offline."
    )
