"""Requests to the Hugging Face hub, and what their failures mean."""

import errno
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

import huggingface_hub as hf
from huggingface_hub import constants, errors

from toksmith._loading.hub import HubAccess
from toksmith._support import temporary_folder
from toksmith.errors import FileError, NotFoundError, ToksmithError

_T = TypeVar("_T")

PAUSES = (0.5, 1.0, 2.0, 4.0)
"""The seconds between the tries of a request."""
_PATIENCE = 20  # seconds after a request's first try, past which no other starts
_GGUF_BYTES = 64 << 20  # the vocabulary comes first, and the largest known takes 16 MB
_CANT_WRITE = {errno.EACCES, errno.EDQUOT, errno.ENOSPC, errno.ENOTDIR, errno.EPERM, errno.EROFS}


class Remote:
    """A repository on the hub, at one revision.

    With `has_spare`, a cache can stand in, so a machine with no network does not wait for one.

    `force_download` is passed throughout. Without it, huggingface_hub answers from its cache when
    the hub refuses or fails, with whatever commit that holds.
    """

    def __init__(self, repository: str, revision: str, access: HubAccess, has_spare: bool) -> None:
        self.repository, self.revision, self.access = repository, revision, access
        self._has_spare = has_spare
        self.absent: set[str] = set()

    def at(self, revision: str) -> "Remote":
        return Remote(self.repository, revision, self.access, self._has_spare)

    def has(self, name: str) -> bool:
        """Tell whether the hub has a file. One that it lacks is added to `absent`."""
        if self.describe(name) is None:
            self.absent.add(name)
            return False
        return True

    def describe(self, name: str) -> hf.DryRunFileInfo | None:
        """Ask for a file's size and commit. None means that the hub has no such file."""
        return self._unless_absent(lambda: self._download(name, dry_run=True, force_download=True))

    def commit_of(self, name: str) -> str | None:
        """Ask which commit the hub serves a file from now. No cache can answer this."""
        url = hf.hf_hub_url(self.repository, name, revision=self.revision)
        found = self._unless_absent(lambda: hf.get_hf_file_metadata(url, token=self.access.token))
        return found.commit_hash if found else None

    def entries(self, folder: str) -> list[str]:
        """List the names in a folder. Those of folders end in a slash."""

        def ask() -> list[str]:
            api = hf.HfApi(token=self.access.token)
            place = folder.rstrip("/") or None
            tree = api.list_repo_tree(self.repository, place, revision=self.revision)
            return [e.path.removeprefix(folder) + ("" if hasattr(e, "size") else "/") for e in tree]

        return self._unless_absent(ask) or []

    def download(self, name: str, *, force: bool) -> Path:
        return Path(self._retried(lambda: self._download(name, force_download=force)))

    def download_start(self, name: str, size: int | None) -> Path:
        """Download the start of a GGUF file of `size` bytes, without the weights."""
        from huggingface_hub.utils import build_hf_headers  # type: ignore[attr-defined]

        url = hf.hf_hub_url(self.repository, name, revision=self.revision)
        headers = build_hf_headers(token=self.access.token)
        headers["Range"] = f"bytes=0-{_GGUF_BYTES - 1}"
        path = temporary_folder() / Path(name).name

        def ask() -> Path:
            timeout = constants.HF_HUB_DOWNLOAD_TIMEOUT
            request = hf.get_session().stream("GET", url, headers=headers, timeout=timeout)
            with request as response, path.open("wb") as file:
                hf.hf_raise_for_status(response)
                for chunk in response.iter_bytes():
                    file.write(chunk[: _GGUF_BYTES - file.tell()])
                    if file.tell() >= _GGUF_BYTES:
                        break
                if file.tell() < min(size or 0, _GGUF_BYTES):
                    raise ConnectionError(f"{name} was cut off after {file.tell():,} bytes")
            return path

        return self._retried(ask)

    def _download(self, name: str, **options: Any) -> Any:
        options |= {"revision": self.revision, "token": self.access.token}
        try:
            cache = hubs_cache(self.access)
            return hf.hf_hub_download(self.repository, name, cache_dir=cache, **options)
        except OSError as error:
            if error.errno not in _CANT_WRITE:
                raise
        return hf.hf_hub_download(self.repository, name, cache_dir=temporary_folder(), **options)

    def _unless_absent(self, ask: Callable[[], _T]) -> _T | None:
        try:
            return self._retried(ask)
        except Exception as error:
            if not _is_absent(_cause(error)):
                raise
        return None

    def _retried(self, ask: Callable[[], _T]) -> _T:
        if self.access.local_files_only:
            raise errors.OfflineModeIsEnabled
        deadline = time.monotonic() + _PATIENCE
        for pause in PAUSES:
            try:
                return ask()
            except Exception as error:
                cause = _cause(error)
                seconds = max(pause, _retry_after(cause))
                is_worth_it = _may_pass(cause) and (_status(cause) or not self._has_spare)
                if not is_worth_it or time.monotonic() + seconds > deadline:
                    raise
            time.sleep(seconds)
        return ask()


def hubs_cache(access: HubAccess) -> Path:
    return Path(access.cache_dir or constants.HF_HUB_CACHE).expanduser()


def is_outage(error: Exception) -> bool:
    """Tell whether the hub gave no answer, as opposed to a refusal."""
    cause = _cause(error)
    return isinstance(cause, errors.OfflineModeIsEnabled) or _may_pass(cause)


def _cause(error: Exception) -> BaseException:
    """Unwrap the hub's answer from an error about the cache or `force_download`."""
    is_wrapped = isinstance(error, errors.LocalEntryNotFoundError | ValueError)
    return error.__cause__ if is_wrapped and error.__cause__ else error


def _is_absent(cause: BaseException) -> bool:
    """Tell whether the answer is "no such file". A mirror's 404 may not say what is missing."""
    is_about_a_file = type(cause) in (errors.HfHubHTTPError, errors.RemoteEntryNotFoundError)
    return is_about_a_file and _status(cause) == 404


def _may_pass(cause: BaseException) -> bool:
    if status := _status(cause):
        return status in (408, 429) or status >= 500
    if isinstance(cause, errors.OfflineModeIsEnabled):
        return False
    # By name, since the HTTP client's package differs between huggingface_hub's versions.
    return any(base.__name__ in ("TransportError", "ConnectionError") for base in type(cause).mro())


def _status(cause: BaseException) -> int | None:
    return cause.response.status_code if isinstance(cause, errors.HfHubHTTPError) else None


def _retry_after(cause: BaseException) -> int:
    if not isinstance(cause, errors.HfHubHTTPError):
        return 0
    seconds = cause.response.headers.get("Retry-After", "")
    return int(seconds) if seconds.isdecimal() else 0


def explain(error: Exception, repository: str, revision: str, note: str = "") -> ToksmithError:
    """Turn an error of huggingface_hub's into ours. `note` is added if no copy can be had."""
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
                f"Can't download {repository} while HF_HUB_OFFLINE or local_files_only is set. "
                f"Unset it, or pass the path of a copy of the tokenizer.{note}"
            )
    reason = " ".join(str(cause).split()).rstrip(".") or type(cause).__name__
    remedy = (
        f"Check your access ({log_in})" if _status(cause) in (401, 403) else "Check the connection"
    )
    return FileError(
        f"Can't download {repository} from the hub: {reason}. {remedy}, "
        f"or pass the path of a copy of the tokenizer. `toksmith pull {repository}` fetches it "
        f"ahead for use offline.{note}"
    )
