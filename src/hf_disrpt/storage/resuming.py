"""How any long job goes on after a kill: parsing, training, and asking a teacher.

A job records the settings that its results depend on, and refuses to resume under others. Results
that come one at a time are appended to a log, one JSON object a line.
"""

import json
from collections.abc import Callable, Generator, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from .files import naming, read_record


def partial_folder(output: Path) -> Path:
    """Where a job's work lies until `output` is whole."""
    output = output.resolve()
    return output.with_name(f"{output.name}.partial")


def check_settings(
    settings: Mapping[str, object], path: Path, advice: str, *, prefix: str = ""
) -> None:
    """Refuse settings other than those that `write_record` left in `path`, if it left any."""
    if not path.is_file():
        return
    before = read_record(path)
    for name in sorted({*before, *settings}):
        if before.get(name) != settings.get(name):
            found = f"{prefix}{name} ({before.get(name)}, not {settings.get(name)})"
            raise ValueError(f"{path.parent} has a run with another {found}. {advice}")


def whole_lines(path: Path) -> Generator[bytes, None, None]:
    """A log's lines, without a last one that a kill cut short or a power cut filled with NULs."""
    if path.exists():
        with path.open("rb") as file:
            for line in file:
                if not line.endswith(b"\n"):
                    line = line.rstrip(b"\0")
                    ended = line[: line.rfind(b"\r") + 1]
                    line = ended if _is_cut_short(line.removeprefix(ended)) else line
                if line:
                    yield line


def _is_cut_short(line: bytes) -> bool:
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return line.startswith(b"{")
    return False


@contextmanager
def appending(path: Path, keep: int | None = None) -> Iterator[Callable[[str], None]]:
    """A function that stores a line at once, after the log's first `keep` bytes or whole lines."""
    keep = sum(map(len, whole_lines(path))) if keep is None else keep
    path.parent.mkdir(parents=True, exist_ok=True)
    with naming(path), path.open("a+b") as file:
        file.truncate(keep)
        file.seek(max(0, keep - 1))
        if file.read(1) not in (b"", b"\n", b"\r"):
            file.write(b"\n")

        def add(line: str) -> None:
            file.write(line.encode(errors="replace"))
            file.flush()

        yield add
