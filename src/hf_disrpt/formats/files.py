"""What every reader and writer needs: lines in, whole files out, and errors that say where."""

import io
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]

BOM = "\ufeff"


class FormatError(ValueError):
    """A file that cannot be read. The message gives its name, the line and the cause."""

    def __init__(self, path: PathLike, line: int, cause: str) -> None:
        super().__init__(path, line, cause)

    def __str__(self) -> str:
        return "{}, line {}: {}".format(*self.args)


def decode(data: bytes, path: PathLike) -> str:
    """UTF-8 text exactly as stored, with its line ends and any BOM."""
    try:
        return data.decode("utf-8")
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise FormatError(path, line, "the file is not UTF-8. Save it as UTF-8.") from None


def read_lines(path: Path) -> list[str]:
    """Each line with its line end. Unlike `str.splitlines`, it breaks only at LF and CR."""
    return list(io.StringIO(decode(path.read_bytes(), path), newline=""))


def content(line: str) -> str:
    """A line without its line end or a BOM."""
    return line.removeprefix(BOM).rstrip("\r\n")


def line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


@contextmanager
def draft_of(path: Path) -> Iterator[Path]:
    """A file to write, which takes the place of `path` only once it is whole."""
    if path.exists() and not path.is_file():  # a pipe or a device cannot be replaced
        yield path
        return
    target = path.resolve()
    target.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=target.parent, prefix=".hf-disrpt-") as folder:
        draft = Path(folder, target.name)
        yield draft
        if target.exists():
            shutil.copymode(target, draft)
        draft.replace(target)


def write_text(chunks: Iterable[str], path: PathLike) -> None:
    with draft_of(Path(path)) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        file.writelines(chunks)


def corpus_of(path: Path) -> str | None:
    """The corpus in a name such as `eng.erst.gum_dev.tok`."""
    match = re.match(r"[a-z]{3}\.[a-z]+\.[a-z0-9]+", path.stem.lower())
    return match[0] if match else None
