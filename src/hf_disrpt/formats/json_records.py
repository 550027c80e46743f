"""The objects of a JSON or JSON Lines file, as a stream."""

import json
import math
import re
from collections.abc import Iterator
from itertools import chain, islice
from types import UnionType
from typing import Any, TextIO

from ..storage.files import PathLike, Record
from .lines import BOM, FormatError, checked, content, numbered_lines

MAX_DEPTH = 100


_OPEN = re.compile(r"\[\s*(\{.*)?(?<!\])\n|\{\n[^{]")
_NEXT_VALUE = re.compile(r"\S")
_NEXT_ITEM = re.compile(r"[^\s,]")
_TOO_DEEP = f"the JSON is nested too deeply. The limit is {MAX_DEPTH} levels."


def json_records(file: TextIO, name: PathLike) -> Iterator[tuple[int, Record | FormatError]]:
    """Each object with its line number. In JSON Lines, a bad line gives an error in its place.

    A file that opens a list or a lone brace, and leaves it open, is one JSON text: read whole.
    """
    lines = numbered_lines(file, name)
    head = list(islice(((n, line) for n, line in lines if content(line).strip()), 2))
    if not _OPEN.match("\n".join(content(line).strip() for _, line in head)):
        for number, line in chain(head, lines):
            try:
                text = content(checked(line, name, number, file.encoding))
                yield from list(_objects(text, name, number))
            except FormatError as error:
                yield number, error
        return
    first, gap = head[0][0], "\n" * (head[-1][0] - head[0][0] - 1)
    texts = [checked(line, name, number, file.encoding) for number, line in chain(head, lines)]
    try:
        yield from _objects(texts[0].removeprefix(BOM) + gap + "".join(texts[1:]), name, first)
    except FormatError as error:
        _, number, cause = error.args
        yield number, FormatError(name, number, f"{cause} The file is not read past that.")


def whole_records(file: TextIO, name: PathLike) -> Iterator[tuple[int, Record]]:
    """The same, for a file in which a bad line is an error."""
    for number, record in json_records(file, name):
        if isinstance(record, FormatError):
            raise record
        yield number, record


def _objects(text: str, name: PathLike, first: int) -> Iterator[tuple[int, Record | FormatError]]:
    """Objects may span lines; a list counts as its items."""
    decoder, line, counted = json.JSONDecoder(), first, 0
    opening = re.match(r"\s*\[", text)
    end, between = (opening.end(), _NEXT_ITEM) if opening else (0, _NEXT_VALUE)
    if opening and not text.rstrip().endswith("]"):
        raise FormatError(name, first + text.count("\n"), "the JSON list is not closed.")
    text = text.rstrip()[:-1] if opening else text
    while start := between.search(text, end):
        line, counted = line + text.count("\n", counted, start.start()), start.start()
        try:
            record, end = decoder.raw_decode(text, start.start())
        except json.JSONDecodeError as error:
            place = f"line {first + error.lineno - 1}, column {error.colno}"
            cause = f"the record is not valid JSON ({error.msg}: {place})."
            raise FormatError(name, line, cause) from None
        except ValueError:
            raise FormatError(name, line, "the record has a number too long to read.") from None
        except RecursionError:
            raise FormatError(name, line, _TOO_DEEP) from None
        if not isinstance(record, dict):
            yield line, FormatError(name, line, "expected a JSON object.")
        else:
            yield line, FormatError(name, line, _TOO_DEEP) if _is_too_deep(record) else record


def _is_too_deep(record: Record) -> bool:
    level: list[Any] = [record]
    for _ in range(MAX_DEPTH):
        values = (v for item in level for v in (item.values() if type(item) is dict else item))
        if not (level := [value for value in values if type(value) in (dict, list)]):
            return False
    return True


def field_of(record: Record, name: str, kind: type | UnionType) -> Any:
    if not isinstance(record[name], kind):
        raise ValueError(f"the field {name!r} cannot be {json.dumps(record[name])[:40]}.")
    return record[name]


def id_of(record: Record, name: str = "id") -> Any:
    value = record.get(name)
    is_missing = value is None or (isinstance(value, float) and not math.isfinite(value))
    return None if is_missing else field_of(record, name, str | int | float)
