"""Parsing a collection into a JSON Lines file, so that a killed run can go on."""

import json
import shutil
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import closing, suppress
from dataclasses import replace
from itertools import chain
from pathlib import Path

from filelock import FileLock, Timeout

from ..core.document import Document
from ..formats.io import format_of
from ..formats.json_lines import format_json
from ..formats.prose.readers import PROSE_FORMATS
from ..inference.options import ModelOptions
from ..storage.files import Record, naming, put_in_place, read_record, write_record
from ..storage.resuming import appending, check_settings, partial_folder, whole_lines

Chunks = Iterator[list[Document]]
Parse = Callable[[Chunks], Iterable[Document]]

_VERSION = 1
_STORED, _SETTINGS, _LOCK = "documents.jsonl", "run.json", "lock"


def as_begun(model: ModelOptions, output: Path) -> ModelOptions:
    """Unfinished work goes on with torch if it began so, as it did when that was the default."""
    path = partial_folder(output) / _SETTINGS
    if model.backend is None and path.is_file() and read_record(path).get("backend") == "torch":
        return replace(model, backend="torch")
    return model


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
            size, rest = _unfinished(chunks, stored, output)
            with appending(stored, size) as add:
                for line in format_json(parse(rest)):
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
        if model is None:
            message = f"{output} does not name the model that made it. Its parses are kept."
            warnings.warn(message, stacklevel=2)
        elif Path(model).expanduser().resolve() != Path(options.model).expanduser().resolve():
            raise _refusal(output, f"it was parsed by the model {model}, not {options.model}.")
        elif options.corpus not in (None, corpus):
            raise _refusal(output, f"it was parsed with the corpus {corpus}, not {options.corpus}.")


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
                    if record and "model" not in record and _is_extracted(document):
                        return start, chain([chunk], chunks)
                    raise _other_input(output, repr(place))
                # Records that name no model are from before blocks were stored.
                if "model" in record and record.get("blocks") != document.to_dict().get("blocks"):
                    cause = f"{place!r} was read with other paragraphs, as with another --lines."
                    raise _refusal(output, cause)
                size += len(line)
        if next(lines, None):
            raise _other_input(output, "its end")
    return size, iter(())


def _is_extracted(document: Document) -> bool:
    """Whether it is from a kind of file that the first release left out of folders."""
    return format_of(str(document.id)) in {*PROSE_FORMATS} - {"text", "md"}


def _other_input(output: Path, place: str) -> ValueError:
    cause = f"what is stored does not match this input, at {place}."
    return _refusal(output, f"{cause} Only input added at the end can be resumed.")


def _refusal(output: Path, cause: str) -> ValueError:
    return ValueError(f"Cannot resume {output}: {cause} Write to another file.")
