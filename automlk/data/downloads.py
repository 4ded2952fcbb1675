"""Finding the verified source files of named data sets, and downloading those that are missing."""

import hashlib
import os
from collections.abc import Callable
from pathlib import Path

from automlk.errors import InputError
from automlk.files import atomic
from automlk.plugin import SourceFile

DATA_VARIABLE = "AUTOMLK_DATA"
CACHE_VARIABLE = "AUTOMLK_CACHE"

# Seconds to wait for a connection, and then for each piece of the answer.
_TIMEOUTS = (3, 10)


class Unavailable(InputError):
    """A source file is not on this machine and could not be downloaded."""


def cache_folder() -> Path:
    if chosen := os.environ.get(CACHE_VARIABLE):
        return Path(chosen).expanduser()
    import pooch

    return Path(pooch.os_cache("automlk"))


def locate(file: SourceFile, notify: Callable[[str], None]) -> Path:
    """A verified copy of the file or of an alternative: from $AUTOMLK_DATA, the cache, or else its address."""
    if found := _find(file):
        return found
    if (folder := _data_folder()) and not folder.is_dir():
        notify(f"{DATA_VARIABLE} names {folder}, which is not a folder.")
    for form in _forms(file):
        if form.url:
            notify(f"Downloading {form.path} from {form.url}")
            return _download(form, form.url)
    raise Unavailable(f"{file.path} is missing, and has no address to download it from. Put it {_places(file)}.")


def is_present(file: SourceFile) -> bool:
    """Whether `locate` would succeed without a download."""
    try:
        return _find(file) is not None
    except InputError:
        return False


def _data_folder() -> Path | None:
    chosen = os.environ.get(DATA_VARIABLE)
    return Path(chosen).expanduser() if chosen else None


def _forms(file: SourceFile) -> tuple[SourceFile, ...]:
    return (file, *file.alternatives)


def _find(file: SourceFile) -> Path | None:
    """A wrong copy is refused, never passed over or replaced: someone may have meant to use it."""
    for folder in filter(None, (_data_folder(), cache_folder())):
        copies = [(folder / form.path, form) for form in _forms(file) if os.path.exists(folder / form.path)]
        for path, form in copies:
            if _sha256(path) == form.sha256:
                return path
        if copies:
            url = next((form.url for form in _forms(file) if form.url), None)
            way_out = f"Delete it, and it is downloaded from {url}" if url else "Replace it with an intact copy."
            raise InputError(f"{copies[0][0]} is truncated or altered: its SHA-256 is not the pinned one. {way_out}")
    return None


def _sha256(path: Path) -> str:
    try:
        with path.open("rb") as stream:
            return hashlib.file_digest(stream, "sha256").hexdigest()
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}. Make it a readable file, or remove it.") from error


def _download(file: SourceFile, url: str) -> Path:
    import pooch

    def failure(reason: str) -> Unavailable:
        return Unavailable(f"Cannot download {file.path}: {reason}. Get it from {url} and put it {_places(file)}.")

    target = cache_folder() / file.path
    with atomic(target) as partial:
        try:
            pooch.HTTPDownloader(timeout=_TIMEOUTS, chunk_size=1 << 16)(url, str(partial), None)
        except OSError as error:
            if error.errno:  # The disk's fault, which `atomic` reports. The network's errors have no number.
                raise
            response = getattr(error, "response", None)
            reason = "the connection failed" if response is None else f"the server answered {response.status_code}"
            raise failure(reason) from error
        if _sha256(partial) != file.sha256:
            raise failure("what arrived is truncated or altered")
    return target


def _places(file: SourceFile) -> str:
    return f"at {cache_folder() / file.path} or at {(_data_folder() or Path(f'${DATA_VARIABLE}')) / file.path}"
