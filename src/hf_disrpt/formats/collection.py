"""Parsing a collection into a JSON Lines file, so that a killed run can go on."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from itertools import chain
from pathlib import Path
from typing import Any, BinaryIO

from filelock import FileLock, Timeout

from ..document import Document
from .files import draft_of, write_text
from .json_lines import format_json

Chunks = Iterator[list[Document]]

_VERSION = 1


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

    That is its unfinished work, or else the output itself, since the input may have grown.
    """
    folder = partial_folder(output)
    folder.mkdir(parents=True, exist_ok=True)
    try:
        lock = FileLock(folder / "lock").acquire(timeout=0)
    except Timeout:
        raise OSError(f"Another process is writing {output}.") from None
    stored, is_worth_keeping = folder / "documents.jsonl", False
    try:
        with lock:
            if is_worth_keeping := resume and stored.is_file():
                _check_settings(settings, folder)
            else:
                stored.unlink(missing_ok=True)
                write_text([json.dumps({"version": _VERSION, **settings})], folder / "run.json")
                shutil.copyfile(output, stored) if resume and output.is_file() else stored.touch()
            with stored.open("r+b") as file:
                for line in format_json(parse(_unfinished(chunks, file, output))):
                    file.write(line.encode())
                    file.flush()
                    is_worth_keeping = True
            with draft_of(output) as draft:
                stored.replace(draft)
            is_worth_keeping = False
    finally:
        if not is_worth_keeping:
            shutil.rmtree(folder, ignore_errors=True)


def _check_settings(settings: dict[str, Any], folder: Path) -> None:
    before = json.loads((folder / "run.json").read_bytes())
    if before["version"] != _VERSION:
        raise OSError(f"{folder} is in a newer format. Upgrade hf-disrpt.")
    for name, value in settings.items():
        if before.get(name, value) != value:
            raise ValueError(
                f"{folder} was begun with another --{name} ({before[name]}). "
                "Use that, or start again without --resume."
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
        raise _other_input(output)
    return iter(())


def _holds(line: bytes, document: Document, output: Path) -> bool:
    if not line.endswith(b"\n") and b'{"version": '.startswith(line[:12]):
        return False  # the end of the file, or a line that a kill cut short
    with suppress(ValueError, KeyError, TypeError):
        record = json.loads(line)
        if (record["id"], record["text"]) == (document.id, document.text) and "edus" in record:
            return True
    raise _other_input(output)


def _other_input(output: Path) -> ValueError:
    return ValueError(
        f"Cannot resume {output}: what is stored does not match the start of this input. "
        "Start again without --resume."
    )
