"""Writing a file whole or not at all, and what a file's name says."""

import os
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

PathLike = str | os.PathLike[str]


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
        put_in_place(draft, target)


def put_in_place(draft: Path, target: Path) -> None:
    with draft.open("r+b") as file:
        os.fsync(file.fileno())  # or a power cut could leave an empty file under the old name
    if target.exists():
        shutil.copymode(target, draft)
    draft.replace(target)


def write_text(chunks: Iterable[str], path: PathLike, encoding: str = "utf-8") -> None:
    with draft_of(Path(path)) as draft, draft.open("w", encoding=encoding, newline="") as file:
        file.writelines(chunks)
