"""JSON Lines that grow one record at a time: RECL's predictions and rationales (format 1)."""

import io
import json
from collections.abc import Callable, Collection, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from ..formats.json_records import whole_records
from ..formats.lines import FormatError, open_text
from ..storage.files import Record
from ..storage.resuming import appending as appending_lines
from ..storage.resuming import whole_lines

_VERSION = 1
RATIONALE_FIELDS = ("unit1", "unit2", "direction", "label", "rationale", "status", "model")
_STATUSES = ("ok", "cut_off", "empty", "failed")
_CASELESS = ("split", "label", "predicted", "status")


class Key(NamedTuple):
    """A row of a `.rels` file. Its position counts from 0."""

    corpus: str
    split: str
    position: int


def read_journal(path: Path, fields: Collection[str]) -> dict[Key, Record]:
    """Of several records with one key, the last counts. One that a kill cut short never existed."""
    records = {}
    with open_text(io.BytesIO(b"".join(whole_lines(path))), "utf-8") as file:
        stored = list(whole_records(file, path))
    for number, written in stored:
        record = {name.lower(): value for name, value in written.items()}
        if record.get("version", _VERSION) != _VERSION:
            raise FormatError(path, number, "the record is in a newer format. Upgrade hf-disrpt.")
        if missing := [name for name in ("version", *Key._fields, *fields) if name not in record]:
            raise FormatError(path, number, f"the record lacks {', '.join(missing)}.")
        types = {**dict.fromkeys(("corpus", "split", *fields), str), "position": int}
        if wrong := [name for name, kind in types.items() if not isinstance(record[name], kind)]:
            raise FormatError(path, number, f"{wrong[0]} cannot be {record[wrong[0]]!r}.")
        record |= {name: record[name].lower() for name in _CASELESS if name in types}
        if "status" in fields and record["status"] not in _STATUSES:
            raise FormatError(path, number, f"the status is one of {', '.join(_STATUSES)}.")
        records[Key(*(record[name] for name in Key._fields))] = record
    return records


@contextmanager
def appending(path: Path) -> Iterator[Callable[[Key, Record], None]]:
    """A function that stores one record at once."""
    with appending_lines(path) as add_line:

        def add(key: Key, record: Record) -> None:
            line = json.dumps({"version": _VERSION, **key._asdict(), **record}, ensure_ascii=False)
            add_line(f"{line}\n")

        yield add
