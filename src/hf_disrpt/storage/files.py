"""Writing a file or a folder whole or not at all, and the small JSON files that describe them."""

import errno
import json
import os
import re
import secrets
import shutil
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
_HELD = "Another program has the file open"  # which stops a writer only on Windows
# In the words of lxml, safetensors and torch.
_FULL = {
    errno.EFBIG: "IO_EFBIG|File too large",
    errno.ENOSPC: "IO_ENOSPC|No space left|quota exceeded|file write failed|unexpected pos",
}


@contextmanager
def scratch_in(parent: Path) -> Iterator[Path]:
    """An empty, hidden folder on the disk of `parent`. If a kill leaves it, the next run tidies."""
    parent.mkdir(parents=True, exist_ok=True)
    _remove_abandoned(parent.resolve())
    # Not with `tempfile`, whose folders keep their files from other users on Windows.
    (folder := parent / f"{_SCRATCH_PREFIX}{secrets.token_hex(6)}").mkdir()
    try:
        with FileLock(folder / "lock"):
            (folder / "work").mkdir()
            yield folder / "work"
    finally:
        shutil.rmtree(folder, ignore_errors=True)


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
    """A full disk is reported without the file, and by some libraries in an error of their own."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EFBIG):
            error.filename, error.strerror = str(path), os.strerror(error.errno)
        elif not isinstance(error, ValueError):
            for code, signs in _FULL.items():
                if re.search(signs, str(error)):
                    raise OSError(code, os.strerror(code), str(path)) from error
        raise


def check_writable(path: Path) -> None:
    """Renaming a draft over a file would succeed even where the file is read-only."""
    if path.is_file():
        if not (path.stat().st_mode & 0o222 and os.access(path, os.W_OK)):
            raise PermissionError(errno.EACCES, "The file is read-only, so it is kept", str(path))
        try:
            path.open("r+b").close()
        except PermissionError:
            raise PermissionError(errno.EACCES, f"{_HELD}. Close it there", str(path)) from None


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
    for pause in (0.1, 0.4, 1.5):  # a virus scanner holds a file for a moment
        with suppress(PermissionError):
            draft.replace(target)
            return
        time.sleep(pause)
    spare = draft.rename(target.with_stem(f"{target.stem}-{time.strftime('%Y%m%d-%H%M%S')}"))
    raise PermissionError(errno.EACCES, f"{_HELD}, so the new one is {spare.name}", str(target))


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
