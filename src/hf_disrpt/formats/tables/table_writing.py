"""Writing rows as CSV, Excel or Parquet, in memory that does not grow with the table."""

import csv
import io
import math
import pickle
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from datetime import date, datetime
from itertools import chain, islice
from pathlib import Path
from tempfile import SpooledTemporaryFile

from ...storage.files import Record, draft_of, write_text
from ..lines import spelt_out

Columns = dict[str, type | None]  # None where no value has shown the type

MAX_EXCEL_ROWS, MAX_EXCEL_CHARACTERS = 1_048_576, 32_767

_FORMULA = re.compile(r"[\t\r]|\s*[=+@-]")
_NUMBER = re.compile(r"[+-]\d+([.,]\d+)?([eE][+-]?\d+)?%?")
_EXCEL_ESCAPE = re.compile(r"_(?=x[0-9A-Fa-f]{4}_)")
_SURROGATE = re.compile("[\ud800-\udfff]")


@contextmanager
def uniform(rows: Iterable[Record], known: Columns) -> Iterator[tuple[Columns, Iterator[Record]]]:
    """All the columns, and the rows with a value of the column's type, or None, in each.

    Any row can bring a new column or type, so the rows wait in a temporary file until the last.
    """
    columns, count = Columns(), 0
    with SpooledTemporaryFile(1 << 20) as spool:
        for row in rows:
            for name, value in row.items():
                columns[name] = _common(columns.get(name) or known.get(name), _type_of(value))
            pickle.dump(row, spool)
            count += 1
        spool.seek(0)
        columns = columns or known
        stored = (pickle.load(spool) for _ in range(count))
        yield columns, ({n: _as(kind, row.get(n)) for n, kind in columns.items()} for row in stored)


def _type_of(value: object) -> type | None:
    """One that every format can hold. Spreadsheets round long numbers, and know no time zones."""
    if value is None:
        return None
    if isinstance(value, datetime):
        return str if value.tzinfo else datetime
    if type(value) is int:
        return int if abs(value) < 10**15 else str
    return next((kind for kind in (bool, float, date) if isinstance(value, kind)), str)


def _common(one: type | None, other: type | None) -> type | None:
    if one is None or other is None or one is other:
        return one or other
    return float if {one, other} == {int, float} else str


def _as(kind: type | None, value: object) -> object:
    if value is None or kind not in (str, float):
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
    return ("'" if is_formula else "") + cell.replace("\0", r"\x00")


def write_table(rows: Iterable[Record], known: Columns, path: Path, kind: str) -> None:
    if kind in ("csv", "tsv"):
        write_text(format_csv(rows, known, kind), path)
        return
    with draft_of(path) as draft, uniform(rows, known) as (columns, whole):
        (_write_excel if kind == "xlsx" else _write_parquet)(whole, columns, draft)


def _write_excel(rows: Iterator[Record], columns: Columns, path: Path) -> None:
    """Rows past the end of a sheet go on in another."""
    from openpyxl import Workbook
    from openpyxl.cell import WriteOnlyCell

    book, cut = Workbook(write_only=True), 0

    def cell(value: object) -> object:
        nonlocal cut
        if not isinstance(value, str) and not (isinstance(value, float) and math.isinf(value)):
            return value
        # These two are white space, but XML has no place for them.
        text = _EXCEL_ESCAPE.sub("_x005F_", spelt_out(re.sub("[\v\f]", "\n", str(value))))
        if len(text) > MAX_EXCEL_CHARACTERS:
            text, cut = text[: MAX_EXCEL_CHARACTERS - 1] + "…", cut + 1
        made = WriteOnlyCell(book.worksheets[-1], text)
        made.data_type = "s"  # and not a formula or an error, whatever it starts with
        return made

    first = list(islice(rows, 1))
    while first or not book.worksheets:
        sheet = book.create_sheet()
        sheet.freeze_panes = "A2"
        sheet.append(list(map(cell, columns)))
        for row in islice(chain(first, rows), MAX_EXCEL_ROWS - 1):
            sheet.append(list(map(cell, row.values())))
        first = list(islice(rows, 1))
    book.save(path)
    if (count := len(book.worksheets)) > 1:
        warnings.warn(
            f"{path.name} has too many rows for one sheet, so it has {count}.", stacklevel=2
        )
    if cut:
        found = f"{cut} cells are cut at Excel's limit of {MAX_EXCEL_CHARACTERS:,} characters"
        warnings.warn(f"{path.name}: {found}. CSV and Parquet hold them whole.", stacklevel=2)


def _write_parquet(rows: Iterator[Record], columns: Columns, path: Path) -> None:
    import pyarrow
    from pyarrow.parquet import ParquetWriter

    names = {bool: "bool", int: "int64", float: "double", date: "date32", datetime: "timestamp[us]"}
    schema = pyarrow.schema(
        {name: names.get(kind or str, "string") for name, kind in columns.items()}
    )
    with ParquetWriter(path, schema) as writer:
        while batch := list(islice(rows, 2000)):
            writer.write_table(pyarrow.Table.from_pylist(batch, schema))
