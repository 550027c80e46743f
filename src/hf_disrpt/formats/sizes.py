"""Refusing a file that is too large or damaged, before or while a library reads it."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from zipfile import ZipFile

MAX_BYTES = 250_000_000  # of a file that is not streamed, also once it is unpacked
MAX_MARKUP_BYTES = 30_000_000  # of markup that is held as a tree, at many times its size

_ATTACHMENTS = ("media", "embeddings", "fonts")  # the parts of an Office file that are never read


def check_size(path: Path, limit: int = MAX_BYTES) -> None:
    _check(path.stat().st_size, limit, f"{path} has")


def check_archive(path: Path, expected: str, markup_limit: int = MAX_BYTES) -> None:
    """The sizes that a zip file states can be trusted, since `zipfile` gives no more than that."""
    check_size(path)
    with read_as(path, expected), ZipFile(path) as archive:
        parts = archive.infolist()
    markup = (part for part in parts if Path(part.filename).parent.name not in _ATTACHMENTS)
    _check(sum(part.file_size for part in parts), MAX_BYTES, f"{path} unpacks to")
    _check(sum(part.file_size for part in markup), markup_limit, f"{path} unpacks to markup of")


def _check(size: int, limit: int, subject: str) -> None:
    if size > limit:
        sizes = f"{size / 1e6:,.1f} MB, and the limit is {limit / 1e6:,.0f} MB"
        raise ValueError(f"{subject} {sizes}. Split it into several files.")


@contextmanager
def read_as(path: Path, expected: str) -> Iterator[None]:
    """Libraries meet a damaged file with errors of every kind, and do not name the file."""
    try:
        yield
    except Exception as error:
        if isinstance(error, OSError) and error.filename:  # such as a missing permission
            raise
        cause = str(error).rstrip(".")[:200] or type(error).__name__
        advice = "It may be damaged, of another format, or locked with a password."
        raise ValueError(f"{path} cannot be read as {expected} ({cause}). {advice}") from None
