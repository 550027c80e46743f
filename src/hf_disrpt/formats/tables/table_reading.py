"""Tables with one document a row."""

import math
import re
import warnings
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import chain, islice, pairwise, takewhile, zip_longest
from pathlib import Path

from ...core.document import Document, Origin
from ...storage.files import Record
from ...text.sentences import has_ended, holds_sentence
from ...text.words import check_text
from ..lines import content, numbered_lines, open_text
from .table_rows import (
    NO_SEPARATOR,
    SEPARATORS,
    Row,
    Rows,
    Unknown,
    csv_rows,
    excel_sheets,
    parquet_rows,
    whole_csv_rows,
)

TABLE_FORMATS = ("csv", "tsv", "xlsx", "parquet")
MAX_TITLE_ROWS = 50


@dataclass(frozen=True, kw_only=True)
class Fields:
    """Where a table has its texts and their ids: by default, in the columns `text` and `id`."""

    text_field: str | None = None
    id_field: str | None = None
    sheet: str | None = None
    header_row: int | None = None


@dataclass
class CellsOrigin(Origin):
    """A document's row, or its record in JSON Lines.

    `id_key` names the cell that the id came from. `file` is set where several files are read,
    since each numbers its rows from 1. `types` has the Arrow type of each column of a Parquet file.
    """

    cells: Record
    id_key: str
    file: str | None = None
    types: Mapping[str, object] | None = None


@dataclass
class _Header:
    number: int
    cells: Sequence[object]
    is_doubtful: bool = False  # it may be a row of data that happens to hold the name
    types: Sequence[object] = ()

    @property
    def width(self) -> int:
        return sum(map(_is_filled, self.cells))

    @property
    def extent(self) -> int:
        return max((n for n, cell in enumerate(self.cells, 1) if _is_filled(cell)), default=0)


def row_of(document: Document) -> CellsOrigin | None:
    """The row that a document was read from, if it was."""
    return document._origin if isinstance(document._origin, CellsOrigin) else None


def key_of(names: Iterable[str], name: str) -> str:
    """The name as a table or a record spells it, unless several of its own could be meant."""
    alike = [key for key in names if _plain(key) == _plain(name)]
    return alike[0] if len(alike) == 1 else name


def is_table(path: Path, kind: str, fields: Fields, encoding: str) -> bool:
    """Excel saves tabs as `.txt`. A `.txt` file with fields may also be JSON Lines."""
    if kind != "text" or not fields.text_field:
        return kind in TABLE_FORMATS
    with open_text(path, encoding) as file:
        lines = (content(line).strip() for _, line in numbered_lines(file, path))
        return not re.match(r"\{|\[\s*(\{|$)", next(filter(None, lines), ""))


def has_column(path: Path, field: str, encoding: str) -> bool:
    """Whether a text file starts with a header of tabs that has this name."""
    top = islice(csv_rows(path, encoding, "\t", strict=False), 5)
    return any(len(cells) > 1 and _places(cells, field) for _, cells in top)


def table_documents(
    path: Path, kind: str, fields: Fields, encoding: str = "utf-8"
) -> Iterator[Document | ValueError]:
    """A bad row gives an error in its place."""
    if kind == "parquet":
        rows = parquet_rows(path)
        header = _Header(*next(rows))
        header.types = next(rows)[1]
        yield from _documents(_below(rows, header), header, fields, path, "row")
    elif kind == "xlsx":
        with excel_sheets(path) as sheets:
            headers = _headers(_chosen(sheets, fields.sheet, path), fields, path)
            if others := [name for name in headers if headers[name].is_doubtful]:
                found = f"the sheets {others} are left out, though a cell names the column"
                warnings.warn(f"{path}: {found}. To read one, give --sheet.", stacklevel=2)
                headers = {name: headers[name] for name in headers if name not in others}
            if len(headers) > 1:
                found = f"the sheets {list(headers)} all have the column of the texts"
                raise ValueError(f"{path}: {found}. Name one with --sheet.")
            ((name, header),) = headers.items()
            yield from _documents(_below(sheets[name](), header), header, fields, path, "row")
    else:
        # The separator is the one that sets the column's name apart, so nothing is guessed.
        readings = {s: partial(csv_rows, path, encoding, s, strict=False) for s in SEPARATORS}
        separator, header = min(
            _headers(readings, fields, path).items(),
            key=lambda item: (item[1].is_doubtful, len(item[1].cells) == 1, item[1].number),
        )
        if len(header.cells) == 1:  # a comma in a lone column is part of the text
            separator = "\t" if kind != "csv" else NO_SEPARATOR
        elif all(str(cell).startswith(" ") for cell in header.cells[1:]):
            separator += " "
        rows = _below(whole_csv_rows(path, encoding, separator, header.number), header)
        top = list(islice(rows, MAX_TITLE_ROWS))
        if _is_shifted([cells for _, cells in top], header, fields.text_field or "text"):
            cause = "each row has one more cell than the header, as when R writes row names"
            raise ValueError(f"{path}: {cause}. Start the header with a name for that column.")
        yield from _documents(chain(top, rows), header, fields, path, "line")


def _chosen(sheets: dict[str, Rows], name: str | None, path: Path) -> dict[str, Rows]:
    if name is None:
        return sheets
    if (name := key_of(sheets, name)) not in sheets:
        raise ValueError(f"{path}: no sheet {name!r} among {list(sheets)}. Name it with --sheet.")
    return {name: sheets[name]}


def _headers(readings: Mapping[str, Rows], fields: Fields, path: Path) -> dict[str, _Header]:
    """The row that names the column of the texts, in each reading of the file that has one."""
    field, found, likeliest = fields.text_field or "text", {}, []
    for name, rows in readings.items():
        top = [_Header(*row) for row in islice(rows(), fields.header_row or MAX_TITLE_ROWS)]
        top = [row for row in top if fields.header_row in (None, row.number)]
        likeliest += _likeliest([row for row in top if row.width])
        if header := _header_among(top, field):
            found[name] = header
    if not likeliest:
        raise ValueError(f"{path} has no header with the names of its columns.")
    if not found:
        best = min(likeliest, key=lambda row: (row.width == 1, row.number))
        raise _no_column(path, field, _names(best.cells), "--text-field")
    if all(header.is_doubtful for header in found.values()):
        number = next(iter(found.values())).number
        raise ValueError(
            f"{path}: row {number} has a cell {field!r}, but other rows look like a table "
            f"too. If it is the header, add --header-row {number}. If not, name the column of the "
            "texts with --text-field."
        )
    return found


def _likeliest(rows: Sequence[_Header]) -> list[_Header]:
    """For a message only: the first row that has several cells, and as many as the next."""
    alike = (a for a, b in pairwise(rows[:6]) if a.width > 1 and len(a.cells) == len(b.cells))
    return list(islice(chain(alike, rows), 1))


def _header_among(rows: Sequence[_Header], field: str) -> _Header | None:
    named = [i for i, row in enumerate(rows) if _places([*row.cells, *_names(row.cells)], field)]
    if not named:
        return None
    # A title has one cell, and may happen to be the name of the column.
    index = next((i for i in named if i <= named[0] + 3 and rows[i].width > 1), named[0])
    header, above = rows[index], [row for row in rows[:index] if row.width]
    touching = list(takewhile(lambda row: row.width, reversed(rows[:index])))
    if not any(a.width and b.width for a, b in pairwise(rows)):  # an empty line follows each
        touching = above
    if header.width > 1:
        has_values = any(str(c).isdigit() or holds_sentence(str(c)) for c in header.cells)
        rivals = above if has_values else touching
        is_doubtful = any(
            row.extent >= header.extent for row in rivals if has_values or row.width > 1
        )
        # The name is a value if it comes back, in a row that is no copy of the header.
        columns = _places(header.cells, field)
        later = (i for i in named if i > index and rows[i].cells != header.cells)
        again = (i for i in later if columns & _places(rows[i].cells, field))
        is_doubtful |= any(has_values or above or not rows[i - 1].width for i in again)
    else:  # a title has one line, and a column of texts has more
        is_doubtful = len(touching) > 1 or any(has_ended(str(row.cells[0])) for row in above[1:])
    # Or the file has one column, and a text that starts with the column's name and a comma.
    between = rows[named[0] + 1 : index]
    is_doubtful |= bool(between) and all(row.width for row in between)
    return replace(header, is_doubtful=is_doubtful)


def _places(cells: Sequence[object], field: str) -> set[int]:
    """Which of the cells have this name."""
    return {place for place, cell in enumerate(cells) if _plain(cell) == _plain(field)}


def _no_column(path: Path, field: str, names: Sequence[str], flag: str) -> ValueError:
    shown = [name[:60] for name in names if name][:30]
    return ValueError(f"{path}: no column {field!r} among {shown}. Name it with {flag}.")


def _below(rows: Iterator[Row], header: _Header) -> Iterator[Row]:
    """The rows that are not empty, without the further headers of a survey."""
    rows = (row for row in rows if row[0] > header.number and any(map(_is_filled, row[1])))
    top = list(islice(rows, 2))
    marked = [n for n, row in enumerate(top, start=1) if str(row[1][0]).startswith('{"ImportId"')]
    for _, cells in top[:1]:  # that of Qualtrics in a workbook, or of SurveyMonkey
        is_further = "Open-Ended Response" in cells and not _is_filled(cells[0])
        above = (re.sub(r"[ _]", "", _plain(cell)) for cell in header.cells)
        is_further |= ("responseid", "Response ID") in zip(above, cells, strict=False)
        marked += [1] * is_further
    return chain(top[max(marked, default=0) :], rows)


def _is_shifted(rows: Sequence[Sequence[object]], header: _Header, field: str) -> bool:
    """Whether the texts stand to the right of their name. Rows may also end in a separator."""
    if any(len(cells) != len(header.cells) + 1 for cells in rows):
        return False
    for place in _places(header.cells, field):
        own, beside = ([str(cells[n]) for cells in rows] for n in (place, place + 1))
        if any(" " in cell or holds_sentence(cell) for cell in own):
            return False
        if any(map(holds_sentence, beside)):
            return True
    return False


def _documents(
    rows: Iterable[Row], header: _Header, fields: Fields, path: Path, place: str
) -> Iterator[Document | ValueError]:
    names = _names(header.cells)
    text_key = _column(header, fields.text_field or "text", path, "--text-field")
    id_key = key_of(names, "id")
    if fields.id_field:
        id_key = _column(header, fields.id_field, path, "--id-field")
    # A workbook does not store the empty cells at the end of a row.
    needed = max(n for n, name in enumerate(names, start=1) if name) if place == "line" else 0
    types, unknown = dict(zip(names, header.types, strict=False)), list[int]()
    unnamed = 0
    for count, (number, cells) in enumerate(rows, start=1):
        if len(cells) < needed:
            found = f"{path}, line {number} is the first row with fewer cells than the header"
            warnings.warn(f"{found}. A cell with a line break must be in quotes.", stacklevel=2)
            needed = 0
        try:
            if place == "line" and any(map(_is_filled, cells[len(names) :])):
                cause = f"the row has {len(cells)} cells, and the header has {len(names)}."
                raise ValueError(f"{cause} A cell that holds the separator must be in quotes.")
            record = {
                name or _spare_name(index, names): None if _is_nan(cell) and not types else cell
                for index, (name, cell) in enumerate(zip_longest(names, cells), start=1)
                if name or _is_filled(cell)
            }
            text, name = check_text(_text(record[text_key])), _id(record.get(id_key), count)
            unknown += [number] * isinstance(record[text_key], Unknown)
            unnamed += id_key in names and not _is_filled(record[id_key])
            yield Document(text, id=name, _origin=CellsOrigin(record, id_key, types=types))
        except ValueError as error:
            yield ValueError(f"{path}, {place} {number}: {error}")
    if unnamed:
        found = f"{unnamed} rows have no {id_key}, so they get their numbers"
        warnings.warn(f"{path}: {found}, which other rows may have as ids.", stacklevel=2)
    if unknown:
        found = f"{path}: {len(unknown)} texts, as in row {unknown[0]}, are errors or formulas"
        warnings.warn(f"{found} with no result. They are parsed as they are written.", stacklevel=2)


def _spare_name(index: int, names: Sequence[str]) -> str:
    return f"column_{index}" + "_" * (f"column_{index}" in names)


def _column(header: _Header, field: str, path: Path, flag: str) -> str:
    names = _names(header.cells)
    if (key := key_of(names, field)) in names:
        return key
    if alike := [names[place] for place in sorted(_places(header.cells, field))]:
        found = f"{len(alike)} columns are named {field!r}"
        raise ValueError(f"{path}: {found}. Choose one of {alike} with {flag}.")
    raise _no_column(path, field, names, flag)


def _names(cells: Sequence[object]) -> list[str]:
    """The names of the columns. Those that are alike get a number: `note.1` and `note.2`."""
    names = [" ".join(str(cell).split()) if _is_filled(cell) else "" for cell in cells]
    counts, seen = Counter(names), Counter[str]()
    for index, name in enumerate(names):
        while name and counts[name] > 1 and names[index] in counts:
            seen[name] += 1
            names[index] = f"{name}.{seen[name]}"
    return names


def _id(cell: object, number: int) -> str | int:
    if not _is_filled(cell):
        return number
    if isinstance(cell, float) and cell.is_integer():  # as pandas stores a column with gaps
        return int(cell)
    return cell if type(cell) is int else str(cell).strip()


def _text(cell: object) -> str:
    if isinstance(cell, bytes):  # as older programs write Parquet's strings
        return cell.decode()
    if isinstance(cell, list | dict):
        raise ValueError(f"the text cannot be a {type(cell).__name__}.")
    return "" if cell is None else str(cell)


def _plain(cell: object) -> str:
    return "" if cell is None else " ".join(str(cell).split()).casefold()


def _is_nan(cell: object) -> bool:
    return isinstance(cell, float) and math.isnan(cell)


def _is_filled(cell: object) -> bool:
    return bool(cell.strip()) if isinstance(cell, str) else cell is not None and not _is_nan(cell)
