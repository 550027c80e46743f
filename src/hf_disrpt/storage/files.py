"""Writing a file or a folder whole or not at all, and the small JSON files that describe them."""

import errno
import json
import os
import shutil
import tempfile
import time
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from typing import Any

from filelock import FileLock

PathLike = str | os.PathLike[str]
Record = dict[str, Any]  # a JSON or YAML object

_SCRATCH_PREFIX = ".hf-disrpt-"
_DAY = 24 * 60 * 60


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """An empty, hidden folder on the disk of `parent`. If a kill leaves it, the next run tidies."""
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent.resolve())
    with (
        tempfile.TemporaryDirectory(dir=parent, prefix=_SCRATCH_PREFIX) as folder,
        FileLock(Path(folder, "lock")),
    ):
        Path(folder, "work").mkdir()
        yield Path(folder, "work")


@cache  # once a process, or writing many files into one folder would take quadratic time
def _remove_abandoned(parent: Path) -> None:
    for folder in parent.glob(f"{_SCRATCH_PREFIX}*/"):
        with suppress(OSError):  # which includes a lock that a living process holds
            # Without `work`, its owner may be just about to lock it.
            if (folder / "work").is_dir() or time.time() - folder.stat().st_mtime > _DAY:
                FileLock(folder / "lock").acquire(timeout=0).lock.release()
                shutil.rmtree(folder)


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """The system reports a full disk without saying which file was being written."""
    try:
        yield
    except OSError as error:
        if error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename = str(path)
        raise


def check_writable(path: Path) -> None:
    """Renaming a draft over a file would succeed even where the file is read-only."""
    if path.is_file() and not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
        raise PermissionError(errno.EACCES, "The file is read-only, so it is kept", str(path))


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    with naming(path):
        if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
            yield path
            return
        target = path.resolve()
        check_writable(target)
        with scratch_in(target.parent) as scratch:
            yield scratch / target.name
            put_in_place(scratch / target.name, target)


@contextmanager
def draft_folder(folder: Path) -> Iterator[Path]:
    """A folder to fill, whose files reach `folder` only once all of them are whole.

    A new folder appears in one step. In an existing one, other files stay.
    """
    folder = folder.resolve()
    with naming(folder), scratch_in(folder if folder.is_dir() else folder.parent) as draft:
        yield draft
        if not folder.exists():
            draft.rename(folder)
            return
        files = sorted(path for path in draft.rglob("*") if path.is_file())
        targets = [folder / file.relative_to(draft) for file in files]
        for target in targets:
            check_writable(target)
            target.parent.mkdir(parents=True, exist_ok=True)
        for file, target in zip(files, targets, strict=True):
            put_in_place(file, target)


def put_in_place(draft: Path, target: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())  # or a power cut could leave an empty file under the old name
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def write_text(chunks: Iterable[str], path: PathLike, encoding: str = "utf-8") -> None:
    with draft_of(Path(path)) as draft, draft.open("w", encoding=encoding, newline="") as file:
        file.writelines(chunks)


def write_record(record: Mapping[str, object], path: Path) -> None:
    write_text([json.dumps(record, indent=2), "\n"], path)


def read_record(path: Path, *, version: int | None = None) -> Record:
    """The object in a JSON file. With `version`, one of another format version is refused."""
    try:
        record = json.loads(path.read_bytes())
    except ValueError as error:
        raise OSError(f"{path} is damaged: {error}.") from None
    if not isinstance(record, dict) or (version and "version" not in record):
        raise OSError(f"{path} is damaged: it is not the JSON object that was written.")
    if version and record["version"] != version:
        raise OSError(f"{path} is in a newer format. Upgrade hf-disrpt.")
    return record
