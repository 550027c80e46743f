"""Parsing a collection into a JSON Lines file, so that a killed run can go on."""

import json
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from itertools import chain, islice
from pathlib import Path

from filelock import FileLock, Timeout

from ..core.document import Document, with_messages
from ..formats.json_lines import format_json
from ..inference.options import ModelOptions
from ..storage.files import Record, naming, put_in_place, read_record, write_record
from ..storage.resuming import appending, check_settings, partial_folder, whole_lines

Chunks = Iterator[list[Document]]
Parse = Callable[[Chunks], Iterable[Document]]

_VERSION = 1
_STORED, _SETTINGS, _LOCK = "documents.jsonl", "run.json", "lock"


def write_collection(
    chunks: Chunks, parse: Parse, output: Path, model: ModelOptions, *, resume: bool, lines: bool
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
    settings = {name: getattr(model, name) for name in ("model", "corpus", "dtype")}
    settings |= {"backend": model.chosen_backend, "lines": lines or None, "version": _VERSION}
    is_worth_keeping = stored.is_file() and stored.stat().st_size > 0
    try:
        with lock, naming(output):
            if is_worth_keeping and not resume:
                raise ValueError(f"{folder} has unfinished work. Add --resume, or delete it.")
            if is_worth_keeping:
                read_record(folder / _SETTINGS, version=_VERSION)
                advice = "Use that, or delete the folder."
                check_settings(settings, folder / _SETTINGS, advice, prefix="--")
            else:
                write_record(settings, folder / _SETTINGS)
                if resume and output.is_file():
                    _check_finished(output, model)
                    shutil.copyfile(output, stored)
            first = list(islice(chunks, 1))
            size, rest = _unfinished(chain(first, chunks), stored, output)
            # Whatever the model is called, it must still give what it gave for the first chunk.
            parsed = format_json(parse(chain(first if size else [], rest)))
            with closing(whole_lines(stored)) as old:
                again = zip(islice(parsed, len(first[0]) if size else 0), old, strict=False)
                if not all(_agrees(json.loads(new), _record(line)) for new, line in again):
                    raise _refusal(output, "it was begun with other weights or another dtype.")
            with appending(stored, size) as add:
                for line in parsed:
                    add(line)
                    is_worth_keeping = True
            put_in_place(stored, output.resolve())
            is_worth_keeping = False
    finally:
        if not is_worth_keeping:
            with suppress(OSError):  # the folder stays if anything else is in it
                for name in (_STORED, _SETTINGS, _LOCK):
                    (folder / name).unlink(missing_ok=True)
                folder.rmdir()


def _check_finished(output: Path, options: ModelOptions) -> None:
    """A finished output has no settings beside it, but each of its records names its model."""
    made_by = {(r.get("model"), r.get("corpus")) for r in map(_record, whole_lines(output)) if r}
    for model, corpus in made_by:
        if (
            model
            and Path(model).expanduser().resolve() != Path(options.model).expanduser().resolve()
        ):
            raise _refusal(output, f"it was parsed by the model {model}, not {options.model}.")
        if options.corpus not in (None, corpus):
            raise _refusal(output, f"it was parsed with the corpus {corpus}, not {options.corpus}.")


def _agrees(new: object, stored: object) -> bool:
    """Whether a parse has all that is stored, with scores that differ only by rounding."""
    if isinstance(new, dict) and isinstance(stored, dict):
        return all(_agrees(new.get(key), stored[key]) for key in stored.keys() - {"model"})
    if isinstance(new, list) and isinstance(stored, list):
        return len(new) == len(stored) and all(map(_agrees, new, stored))
    if isinstance(new, float) and isinstance(stored, float):
        return abs(new - stored) < 1e-4
    return new == stored


def _record(line: bytes) -> Record:
    """A stored parse, or nothing if the line is something else."""
    with suppress(ValueError, RecursionError):
        record = json.loads(line)
        if isinstance(record, dict) and record.keys() >= {"id", "text", "edus"}:
            return record
    return {}


def _unfinished(chunks: Chunks, stored: Path, output: Path) -> tuple[int, Chunks]:
    """The bytes of the chunks that are stored whole, and the other chunks.

    A chunk is parsed again as a whole, so that it is batched as in a run that was never stopped.
    """
    size = 0
    with closing(whole_lines(stored)) as lines:
        for chunk in chunks:
            start = size
            for document in chunk:
                if not (line := next(lines, b"")) or b"\0" * 4 in line:  # a power cut leaves NULs
                    return start, chain([chunk], chunks)
                record = _record(line)
                place = document.text[:40] if document.id is None else document.id
                if (record.get("id"), record.get("text")) != (document.id, document.text):
                    raise _other_input(output, repr(place))
                if record.get("blocks") != with_messages(document).to_dict().get("blocks"):
                    cause = f"{place!r} was read with other paragraphs, as with another --lines."
                    raise _refusal(output, cause)
                size += len(line)
        if next(lines, None):
            raise _other_input(output, "its end")
    return size, iter(())


def _other_input(output: Path, place: str) -> ValueError:
    cause = f"what is stored does not match this input, at {place}."
    return _refusal(output, f"{cause} Only input added at the end can be resumed.")


def _refusal(output: Path, cause: str) -> ValueError:
    return ValueError(f"Cannot resume {output}: {cause} Write to another file.")
