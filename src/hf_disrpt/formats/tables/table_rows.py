"""The rows of CSV, Excel and Parquet files, as a stream of cells."""

from __future__ import annotations

import csv
import re
import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial
from itertools import chain, islice, takewhile
from pathlib import Path
from typing import TYPE_CHECKING, Any
from urllib.parse import unquote

from ...storage.extras import require
from ..lines import BOM, MAX_LINE_CHARACTERS, FormatError, read_lines
from ..sizes import check_archive, read_as

if TYPE_CHECKING:
    from openpyxl import Workbook

Row = tuple[int, Sequence[object]]  # its line or row number, and its cells
Rows = Callable[[], Iterator[Row]]  # from the top, each time that it is called

SEPARATORS = "\t,;|"  # a column's name may have any of them but the first
NO_SEPARATOR = "\0"  # which no text file has

_SELDOM_QUOTED = ("\t", "|")
_ID = re.compile(r"[A-Za-z_-]{0,9}\d+")
_QUOTING = 'A cell with a quotation mark must be in quotes, and have its own doubled ("").'


class Unknown(str):
    """What a workbook has in place of a value: an error, or a formula that was never worked out."""


def csv_rows(path: Path, encoding: str, separator: str, *, strict: bool = True) -> Iterator[Row]:
    """With `strict`, broken quoting is an error. A separator may have a space after it."""
    csv.field_size_limit(max(csv.field_size_limit(), MAX_LINE_CHARACTERS))
    lines, is_spaced = _lines(path, encoding), separator.endswith(" ")
    reader = csv.reader(lines, delimiter=separator[0], skipinitialspace=is_spaced, strict=strict)
    line = 1
    try:
        for cells in reader:
            yield line, cells
            line = reader.line_num + 1
    except csv.Error as error:
        cause = str(error).replace(f"'{NO_SEPARATOR}'", "a line end")
        raise FormatError(path, line, f"the quoting is broken ({cause}). {_QUOTING}") from None


def whole_csv_rows(path: Path, encoding: str, separator: str, header: int) -> Iterator[Row]:
    """The same, after a quick pass, so that a broken file is refused before any of it is parsed.

    Many programs write tabs between cells and never quote. Then each line is a whole row.
    """

    def plain() -> Iterator[Row]:
        for number, line in enumerate(_lines(path, encoding), start=1):
            yield number, line.rstrip("\r\n").split(separator)

    def plain_width() -> int:
        """How many cells each line has, or 0 if the lines cannot be rows."""
        widths = {len(cells) for number, cells in plain() if number >= header and any(cells)}
        return widths.pop() if separator in _SELDOM_QUOTED and len(widths) == 1 else 0

    try:
        rows = (row for row in csv_rows(path, encoding, separator) if row[0] > header)
        merged = min((n for n, cells in rows if _holds_rows(cells, separator)), default=None)
    except FormatError:
        if plain_width():
            return plain()
        raise
    if merged:
        found = f"{path}, line {merged}: a quotation mark opens a cell whose lines look like rows"
        if plain_width() > 1:
            warnings.warn(f"{found}. Each line is read as a row, with its marks.", stacklevel=2)
            return plain()
        warnings.warn(f"{found}. They are read as one. {_QUOTING}", stacklevel=2)
    return csv_rows(path, encoding, separator)


def _holds_rows(cells: Sequence[object], separator: str) -> bool:
    """Whether two stray quotation marks may have joined several rows into this one."""
    if separator == NO_SEPARATOR:
        return False
    first, *others = re.split(r"[\r\n]+", separator.join(map(str, cells)))
    if separator not in _SELDOM_QUOTED:  # prose has these too, but not beside a row's id or mark
        ends = (line.split(separator)[:: len(cells) - 1 or 1] for line in others)
        others = [x for x, own in zip(others, ends, strict=True) if any(map(_ID.fullmatch, own))]
    # A tab that starts a line indents a paragraph.
    widths = {line.count(separator) + 1 for line in others if not line.startswith("\t")}
    return first.count(separator) + 1 == len(cells) and len(cells) in widths


def _lines(path: Path, encoding: str) -> Iterator[str]:
    lines = read_lines(path, encoding)
    return chain((first.removeprefix(BOM) for first in islice(lines, 1)), lines)


@contextmanager
def excel_sheets(path: Path) -> Iterator[dict[str, Rows]]:
    require("documents", "openpyxl")
    from openpyxl.cell.text import Text
    from openpyxl.reader.excel import ExcelReader
    from openpyxl.xml.constants import SHARED_STRINGS
    from openpyxl.xml.functions import iterparse

    class Reader(ExcelReader):
        def read_strings(self) -> None:
            """The library's own undoes half of an escape, and the rest cannot then be undone."""
            if part := self.package.find(SHARED_STRINGS):
                for _, node in iterparse(self.archive.open(part.PartName[1:])):
                    if node.tag.endswith("}si"):
                        self.shared_strings.append(Text.from_tree(node).content)
                        node.clear()

    check_archive(path, "an Excel workbook")
    with ExitStack() as stack:

        @cache
        def book(results: bool) -> Workbook:
            with read_as(path, "an Excel workbook"), warnings.catch_warnings():
                warnings.simplefilter("ignore")  # they are about styles and other such things
                reader = Reader(path, read_only=True, data_only=results, keep_links=False)
                reader.read()
            return stack.enter_context(closing(reader.wb))

        if not book(False).worksheets:
            cause = "has no sheet that can be read, as when it is saved as Strict Open XML"
            raise ValueError(f"{path} {cause}. Save it as an ordinary Excel workbook.")
        yield {s.title: partial(_sheet_rows, path, book, s.title) for s in book(False).worksheets}


def _sheet_rows(path: Path, book: Callable[[bool], Workbook], name: str) -> Iterator[Row]:
    """A formula gives its stored result. Text that a script saved as a formula has none."""
    from openpyxl.utils.escape import unescape

    def rows(results: bool) -> Iterator[Sequence]:
        sheet = book(results)[name]
        sheet.reset_dimensions()  # some programs state them wrongly, and rows would be lost
        yield from sheet.iter_rows()

    def value(cell: Any) -> object:
        if type(cell.value) is int and re.fullmatch("00+", cell.number_format or ""):
            return str(cell.value).zfill(len(cell.number_format))  # such as a postal code
        if not isinstance(cell.value, str):
            return cell.value
        # Some programs escape each half of an emoji.
        text = unescape(cell.value).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
        return Unknown(text) if cell.data_type in ("e", "f") else text

    results, done = rows(True), 0
    with read_as(path, "an Excel workbook"):
        for number, cells in enumerate(rows(False), start=1):
            if any(cell.data_type == "f" for cell in cells):
                stored, done = next(islice(results, number - done - 1, None)), number
                cells = [
                    cell if result.value is None and result.data_type == "n" else result
                    for cell, result in zip(cells, stored, strict=True)
                ]
            yield number, list(map(value, cells))


def parquet_rows(path: Path) -> Iterator[Row]:
    """The names of the columns come first, and then their types."""
    from pyarrow import int64, string
    from pyarrow.parquet import ParquetFile

    with read_as(path, "a Parquet file"), ParquetFile(path, buffer_size=1 << 20) as file:
        names, notes = file.schema_arrow.names, file.schema_arrow.pandas_metadata or {}
        # pandas stores an index that counts, such as 101, 102, 103, only as a note.
        indexes, taken = notes.get("index_columns", ()), (None, *names)
        ranges = [own for own in indexes if isinstance(own, dict) and own["name"] not in taken]
        # And the columns by which a table is divided are only in its folders' names: year=2024.
        folders = takewhile(lambda folder: "=" in folder.name, path.absolute().parents)
        pairs = (folder.name.split("=", 1) for folder in folders)
        shared = {name: unquote(value) for name, value in pairs if name not in taken}
        periods = _periods(notes)
        types = (string() if field.name in periods else field.type for field in file.schema_arrow)
        yield 0, [*(own["name"] for own in ranges), *names, *shared]
        yield 0, [*[int64()] * len(ranges), *types, *[string()] * len(shared)]
        batches = file.iter_batches(batch_size=64, use_threads=False)
        rows: Iterable[Sequence[object]] = (
            row for b in batches for row in zip(*(c.to_pylist() for c in b.columns), strict=True)
        )
        for number, row in enumerate(rows):
            counts = (own["start"] + number * own["step"] for own in ranges)
            cells = map(_named_period, row, map(periods.get, names))
            yield number + 1, [*counts, *cells, *shared.values()]


def _periods(notes: dict) -> dict[str, str]:
    """The length of a period, such as "M", for each column of them that pandas wrote."""
    kinds = {own.get("field_name"): str(own.get("numpy_type")) for own in notes.get("columns", ())}
    return {name: kind[7:-1] for name, kind in kinds.items() if kind.startswith("period[")}


def _named_period(cell: Any, length: str | None) -> object:
    """The file only counts them, so that January 2024 is 648."""
    if length is None or cell is None:
        return cell
    from pandas import Period

    return str(Period(ordinal=cell, freq=length))
