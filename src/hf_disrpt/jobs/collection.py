"""Parsing a collection into a JSON Lines file, so that a killed run can go on."""

import json
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from ..document import Document
from ..files import put_in_place, write_text
from ..formats.json_lines import format_json

Chunks = Iterator[list[Document]]

_VERSION = 1
_STORED, _SETTINGS, _LOCK = "documents.jsonl", "run.json", "lock"


def partial_folder(output: Path) -> Path:
    """Where the results lie until the last one is there."""
    output = output.resolve()
    return output.with_name(f"{output.name}.partial")


def write_collection(
    chunks: Chunks,
    parse: Callable[[Chunks], Iterable[Document]],
    output: Path,
    *,
    settings: dict[str, Any],
    resume: bool,
) -> None:
    """With `resume`, what an earlier run stored is kept, once it proves to be of this input.

    That is its unfinished work, or else the output itself, since more input may have been appended.
    """
    folder = partial_folder(output)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / _LOCK).acquire(timeout=0)
    except Timeout:
        raise OSError(f"Another process is writing {output}.") from None
    stored = folder / _STORED
    is_worth_keeping = stored.is_file() and stored.stat().st_size > 0
    try:
        with lock:
            if is_worth_keeping and not resume:
                raise ValueError(f"{folder} has unfinished work. Add --resume, or delete it.")
            if is_worth_keeping:
                _check_settings(settings, folder)
            else:
                _begin(settings, folder, output if resume and output.is_file() else None)
            with stored.open("r+b") as file:
                for line in format_json(parse(_unfinished(chunks, file, output))):
                    file.write(line.encode())
                    file.flush()
                    is_worth_keeping = True
            put_in_place(stored, output.resolve())
            is_worth_keeping = False
    finally:
        if not is_worth_keeping:
            with suppress(OSError):  # the folder stays if anything else is in it
                for name in (_STORED, _SETTINGS, _LOCK):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()


def _begin(settings: dict[str, Any], folder: Path, finished: Path | None) -> None:
    write_text([json.dumps({"version": _VERSION, **settings})], folder / _SETTINGS)
    if finished:
        message = f"Keeping the parses in {finished}, whatever model and settings made them."
        warnings.warn(message, stacklevel=2)
        shutil.copyfile(finished, folder / _STORED)
    (folder / _STORED).touch()


def _check_settings(settings: dict[str, Any], folder: Path) -> None:
    before = json.loads((folder / _SETTINGS).read_bytes())
    if before["version"] != _VERSION:
        raise OSError(f"{folder} is in a newer format. Upgrade hf-disrpt.")
    for name, value in settings.items():
        if before.get(name, value) != value:
            raise ValueError(
                f"{folder} was begun with another --{name} ({before[name]}). "
                "Use that, or delete the folder."
            )


def _unfinished(chunks: Chunks, file: BinaryIO, output: Path) -> Chunks:
    """The chunks that the file does not hold whole. The file is cut to the end of the others.

    A chunk is parsed again as a whole, so that it is batched as in a run that was never stopped.
    """
    for chunk in chunks:
        start = file.tell()
        if not all(_holds(file.readline(), document, output) for document in chunk):
            file.seek(start)
            file.truncate()
            return chain([chunk], chunks)
    if file.read(1):
        raise _other_input(output, "its end")
    return iter(())


def _holds(line: bytes, document: Document, output: Path) -> bool:
    if not line.endswith(b"\n") and b'{"version": '.startswith(line[:12]):
        return False  # the end of the file, or a line that a kill cut short
    with suppress(ValueError, KeyError, TypeError):
        record = json.loads(line)
        if (record["id"], record["text"]) == (document.id, document.text) and "edus" in record:
            return True
    raise _other_input(output, repr(document.text[:40] if document.id is None else document.id))


def _other_input(output: Path, place: str) -> ValueError:
    return ValueError(
        f"Cannot resume {output}: what is stored does not match this input, at {place}. "
        "Only input added at the end can be resumed. Write to another file."
    )
