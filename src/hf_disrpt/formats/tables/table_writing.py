"""Writing rows as CSV, Excel or Parquet, in memory that does not grow with the table."""

import csv
import io
import math
import pickle
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from datetime import date, datetime, time, timedelta
from itertools import chain, count, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile
from typing import Any, NamedTuple

from ...storage.files import Record, draft_of, write_text
from ..lines import spelt_out

# Each is a type of Python's or of Arrow's, or None where no value has shown it.
Columns = dict[str, Any]

MAX_EXCEL_ROWS, MAX_EXCEL_CHARACTERS = 1_048_576, 32_767

_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
# In many countries, Excel splits a CSV file at semicolons, whatever the quoting.
_AFTER_SEMICOLON = re.compile(r"(?<=;)(?==|[+@-][^\s;]*[(|])")
_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?([eE][+-]?\d+)?%?")
_EXCEL_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_SURROGATE = re.compile("[\ud800-\udfff]")


class _Long(int):
    """The type of a whole number that a float would round."""


class Typed(NamedTuple):
    """A value from a Parquet file, with the Arrow type that it is to keep."""

    value: object
    type: object


@contextmanager
def uniform(
    rows: Iterable[Record], known: Columns, kept: tuple[type, ...] = ()
) -> Iterator[tuple[Columns, Iterator[Record]]]:
    """All the columns, and the rows with a value of the column's type, or None, in each.

    Any row can bring a new column or type, so the rows wait in a temporary file until the last.
    Values of the types `kept` stay as they are.
    """
    columns, size = Columns(), 0
    with SpooledTemporaryFile(1 << 20) as spool:
        for row in rows:
            for name, value in row.items():
                columns[name] = _common(columns.get(name, known.get(name)), _type_of(value))
            pickle.dump(row, spool)
            size += 1
        spool.seek(0)
        columns = columns or known
        stored = (pickle.load(spool) for _ in range(size))
        yield (
            columns,
            ({n: _as(kind, row.get(n), kept) for n, kind in columns.items()} for row in stored),
        )


def _type_of(value: object) -> Any:
    if value is None or isinstance(value, Typed):
        return value and value.type
    if isinstance(value, datetime):
        return str if value.tzinfo else datetime
    if type(value) is int:
        return int if abs(value) < 2**53 else _Long if abs(value) < 2**63 else str
    return next((kind for kind in (bool, float, date) if isinstance(value, kind)), str)


def _common(one: Any, other: Any) -> Any:
    if one is None or other is None or (type(one) is type(other) and one == other):
        return other if one is None else one
    if not (isinstance(one, type) or isinstance(other, type)):
        import pyarrow

        with suppress(pyarrow.ArrowException):
            schemas = [pyarrow.schema({"column": kind}) for kind in (one, other)]
            return pyarrow.unify_schemas(schemas, promote_options="permissive").types[0]
    both = {one, other}
    return float if both == {int, float} else _Long if both == {int, _Long} else str


def _as(kind: Any, value: object, kept: tuple[type, ...]) -> object:
    value = value.value if isinstance(value, Typed) else value
    if value is None or isinstance(value, kept) or (kind is not str and kind is not float):
        return value
    if kind is str:  # a file's name, or an escape in JSON, can be what no file can hold
        return _SURROGATE.sub("\ufffd", str(value))
    return float(value) if isinstance(value, int) else value


def format_csv(rows: Iterable[Record], known: Columns, kind: str = "csv") -> Iterator[str]:
    with uniform(rows, known) as (columns, whole):
        for cells in chain([list(columns)], (list(row.values()) for row in whole)):
            line = io.StringIO()
            csv.writer(line, "excel-tab" if kind == "tsv" else "excel").writerow(map(_inert, cells))
            yield line.getvalue()


def _inert(cell: object) -> object:
    """A spreadsheet would run text that starts like a formula."""
    if not isinstance(cell, str):
        return cell
    is_formula = _FORMULA.match(cell) and not _NUMBER.fullmatch(cell)
    return ("'" if is_formula else "") + _AFTER_SEMICOLON.sub("'", spelt_out(cell))


def write_table(rows: Iterable[Record], known: Columns, path: Path, kind: str) -> None:
    if kind in ("csv", "tsv"):
        write_text(format_csv(rows, known, kind), path)
    elif kind == "xlsx":
        kept = (int, float, date, time, timedelta)  # each cell of a workbook has its own type
        with draft_of(path) as draft, uniform(map(_in_parts, rows), known, kept) as table:
            _write_excel(*table, draft)
    else:
        with draft_of(path) as draft, uniform(rows, known) as table:
            _write_parquet(*table, draft)


def _in_parts(row: Record) -> Record:
    """A text that is too long for an Excel cell goes on in further columns: `text (2)`."""
    parts = dict(row)
    for name, value in row.items():
        if isinstance(value, str):
            text = _for_xml(value)
            free = (f"{name} ({number})" for number in count(2) if f"{name} ({number})" not in row)
            parts.update(zip(chain([name], free), _cells_of(text), strict=False))
    return parts


def _for_xml(text: str) -> str:
    return spelt_out(re.sub("[\v\f]", "\n", text))  # white space, for which XML has no place


def _cells_of(text: str) -> Iterator[str]:
    start = 0
    while start < len(text):
        part = text[start : start + MAX_EXCEL_CHARACTERS]
        # Excel counts an emoji as two characters.
        while (size := len(_escaped(part).encode("utf-16-le")) // 2) > MAX_EXCEL_CHARACTERS:
            part = part[: len(part) * MAX_EXCEL_CHARACTERS // size]
        yield part
        start += len(part)


def _escaped(text: str) -> str:
    return _EXCEL_ESCAPE.sub("_x005F_", text)


def _write_excel(columns: Columns, rows: Iterator[Record], path: Path) -> None:
    """Rows past the end of a sheet go on in another."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book = Workbook(write_only=True)

    def cell(value: object) -> object:
        # Excel rounds long numbers, and its calendar starts in 1900.
        is_unfit = isinstance(value, date) and value.year < 1900
        is_unfit |= isinstance(value, int) and abs(value) >= 10**15
        is_unfit |= isinstance(value, float) and math.isinf(value)
        is_unfit |= getattr(value, "tzinfo", None) is not None
        if not (isinstance(value, str) or is_unfit):
            return value
        made = WriteOnlyCell(book.worksheets[-1], _escaped(_for_xml(str(value))))
        made.data_type = "s"  # and not a formula or an error, whatever it starts with
        return made

    try:
        first = list(islice(rows, 1))
        while first or not book.worksheets:
            sheet = book.create_sheet()
            sheet.freeze_panes = "A2"
            sheet.append(list(map(cell, columns)))
            for row in islice(chain(first, rows), MAX_EXCEL_ROWS - 1):
                sheet.append(list(map(cell, row.values())))
            first = list(islice(rows, 1))
        book.save(path)
    finally:
        with suppress(Exception):  # or a sheet that failed would print a traceback when it is freed
            sheet.close()
    if (sheets := len(book.worksheets)) > 1:
        found = f"{path.name} has too many rows for one sheet, so it has {sheets}."
        warnings.warn(found, stacklevel=2)


def _write_parquet(columns: Columns, rows: Iterator[Record], path: Path) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    names: dict[Any, str] = {bool: "bool", int: "int64", float: "double", date: "date32"}
    names |= {_Long: "int64", datetime: "timestamp[us]", str: "string", None: "string"}
    kinds = {name: names.get(kind, kind) for name, kind in columns.items()}
    for name, kind in kinds.items():
        if isinstance(kind, pyarrow.DictionaryType):  # rows bring neither its size nor its order
            kinds[name] = pyarrow.dictionary("int32", kind.value_type)
    schema = pyarrow.schema(kinds)
    with ParquetWriter(path, schema) as writer:
        while batch := list(islice(rows, 2000)):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
