"""Tokenizers from the Hugging Face hub.

Our cache keeps its own copy of each file. Finding that copy needs no huggingface_hub, whose
import takes longer than a whole load, and it outlives a clean-up of the hub's cache.
"""

import errno
from pathlib import Path

from toksmith._sources._cache import cache_folder, temporary_folder, write_atomically
from toksmith.errors import FileError, NotFoundError, ToksmithError

_FILE_NAMES = ("tokenizer.json", "tokenizer.model", "qwen.tiktoken")
_CANT_WRITE = {errno.EACCES, errno.EDQUOT, errno.ENOSPC, errno.ENOTDIR, errno.EPERM, errno.EROFS}


def fetch(repository: str, revision: str, *, refresh: bool) -> Path:
    """The path of a repository's tokenizer. Only `refresh` asks the hub about a cached one."""
    escaped = revision.replace("%", "%25").replace("/", "%2F")
    folder = cache_folder() / "hub" / f"{repository}@{escaped}"
    if not refresh and (ours := _find_copy(folder)):
        return ours

    theirs = _ask_hub(repository, revision, refresh)
    try:
        write_atomically(folder / theirs.name, theirs.read_bytes())
        for outdated in set(_FILE_NAMES) - {theirs.name}:
            (folder / outdated).unlink(missing_ok=True)
    except OSError:
        return theirs
    return folder / theirs.name


def _find_copy(folder: Path) -> Path | None:
    try:
        return next((folder / name for name in _FILE_NAMES if (folder / name).is_file()), None)
    except OSError:
        return None


def _ask_hub(repository: str, revision: str, refresh: bool) -> Path:
    for name in _FILE_NAMES:
        try:
            if path := _download(repository, revision, name, refresh):
                return path
        # huggingface_hub lets through the errors of its HTTP client and of its storage client,
        # which share no base class and change between its versions.
        except Exception as error:
            raise _explain(error, repository, revision) from error
    raise NotFoundError(
        f"The hub repository {repository} has no tokenizer.json or tokenizer.model at its top "
        "level. Download its tokenizer's file and pass the path, or name its base model."
    )


def _download(repository: str, revision: str, name: str, refresh: bool) -> Path | None:
    """One file by way of the hub's cache, or None if the repository has no such file."""
    from contextlib import suppress
    from functools import partial

    from huggingface_hub import hf_hub_download, try_to_load_from_cache
    from huggingface_hub.errors import RemoteEntryNotFoundError

    if not refresh and (known := try_to_load_from_cache(repository, name, revision=revision)):
        return Path(known) if isinstance(known, str) else None  # it also remembers absent files

    download = partial(hf_hub_download, repository, name, revision=revision, force_download=refresh)
    with suppress(RemoteEntryNotFoundError):
        try:
            return Path(download())
        except OSError as error:
            if error.errno not in _CANT_WRITE:
                raise
        return Path(download(cache_dir=temporary_folder()))
    return None


def _explain(error: Exception, repository: str, revision: str) -> ToksmithError:
    from huggingface_hub import errors

    # What the hub answered may be wrapped in an error about the cache or about `force_download`.
    wrapped = isinstance(error, errors.LocalEntryNotFoundError | ValueError)
    cause = error.__cause__ if wrapped and error.__cause__ else error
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
                "Give one of its branches, tags or commits."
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
