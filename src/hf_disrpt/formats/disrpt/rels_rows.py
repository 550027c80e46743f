"""The rows of a `.rels` file, as text and word numbers."""

import csv
import re
from dataclasses import dataclass, field
from pathlib import Path

from ...core.document import Origin
from ..lines import FormatError, content, line_end, read_lines

COLUMNS = (
    "doc", "unit1_toks", "unit2_toks", "unit1_txt", "unit2_txt", "u1_raw", "u2_raw", "s1_toks",
    "s2_toks", "unit1_sent", "unit2_sent", "dir", "rel_type", "orig_label", "label",
)  # fmt: skip
GAP = "<*>"
_ADDED_IN_2025 = ("u1_raw", "u2_raw", "rel_type")
_MAX_NAMES_IN_A_TITLE = 4
_PART = re.compile(r"([0-9]{1,9})(?:-([0-9]{1,9})|\.0+)?")
# What spreadsheets make of 1-5, and of a unit that starts with a dash.
_DATE = re.compile(r".*(/|[^\W\d]{3}|\d[-.]\d+[-.]\d).*")
_FAILED_FORMULA = re.compile(r"#(NAME\?|VALUE!|ERROR!)|Err:5\d\d")
_FIRST_DATE_SERIAL = 10_000  # days since 1900; "1-30" is read as January 1930 at the earliest
_AS_TEXT = "A spreadsheet seems to have changed it. Import the original with all columns as text."

Parts = tuple[tuple[int, int], ...]


@dataclass(eq=False)
class RelsFile:
    """What the rows of one file have in common. `head` has the lines above the first row."""

    path: Path
    columns: list[str]
    head: list[str]


@dataclass(eq=False)
class Row(Origin):
    """One relation as its file has it. Parts are word ranges from 0, end excluded."""

    file: RelsFile
    number: int
    line: str
    cells: dict[str, str]
    units: tuple[Parts, Parts]
    sentences: tuple[Parts, Parts]
    blank_lines: list[str] = field(default_factory=list)
    written: dict[str, str] | None = None  # the cells with their quoting, where that is kept
    meaning: tuple[object, ...] = ()  # of its relation, when that was read


def read_rows(path: Path, encoding: str = "utf-8") -> list[Row]:
    # Not the csv module: fields start with quotes that are never closed.
    file, rows = None, []
    given = list(read_lines(path, encoding))
    lines, keeps_quoting = as_plain_rows(given, path), False
    for number, line in enumerate(lines, start=1):
        cells = content(line).split("\t")
        if file is None:
            if sum(cell.strip().lower() in COLUMNS for cell in cells) > _MAX_NAMES_IN_A_TITLE:
                file = RelsFile(path, _header(cells, path, number), lines[:number])
                # Under a plain header, quoting is a corpus's own, as in deu.pdtb.pcc.
                keeps_quoting = given[:number] == lines[:number]
        elif content(line).strip():
            rows.append(parse_row(file, number, line, cells))
            if keeps_quoting and given[number - 1] != line:
                written = content(given[number - 1]).split("\t")
                rows[-1].written = dict(zip(file.columns, written, strict=False))
        else:
            (rows[-1].blank_lines if rows else file.head).append(line)
    if file is None:
        raise FormatError(path, 1, "no header with the column names was found.")
    return rows


def _header(cells: list[str], path: Path, number: int) -> list[str]:
    columns = [cell.strip().lower() for cell in cells]
    if missing := [name for name in COLUMNS if name not in (*columns, *_ADDED_IN_2025)]:
        raise FormatError(path, number, f"the header lacks the columns {', '.join(missing)}.")
    if repeated := [name for name in COLUMNS if columns.count(name) > 1]:
        raise FormatError(path, number, f"the header repeats the column {repeated[0]}.")
    return columns


def parse_row(file: RelsFile, number: int, line: str, values: list[str]) -> Row:
    while len(values) > len(file.columns) and not values[-1].strip():
        values = values[:-1]
    if len(values) != len(file.columns):
        cause = f"expected {len(file.columns)} tab-separated columns, found {len(values)}."
        raise FormatError(file.path, number, cause)
    cells = dict(zip(file.columns, values, strict=True))
    if cells["dir"].strip() not in ("1>2", "1<2", "_"):
        raise FormatError(file.path, number, f"dir is {cells['dir']!r}, not 1>2, 1<2 or _.")
    for column in ("unit1_txt", "unit2_txt"):
        check_cell(column, cells[column], file.path, number)

    def parts(column: str, lowest: int) -> Parts:
        if cells[column].strip() == "_":
            return ()
        found = []
        for text in cells[column].split(","):
            part = _PART.fullmatch(text.strip())
            if not part or not lowest <= int(part[1]) <= int(part[2] or part[1]):
                cause = f"{column} is {cells[column]!r}, not word numbers such as 3-7,12."
                cause += f" {_AS_TEXT}" if _DATE.fullmatch(text) else ""
                raise FormatError(file.path, number, cause)
            found.append((int(part[1]) - 1, int(part[2] or part[1])))
        return tuple(found)

    units = parts("unit1_toks", 1), parts("unit2_toks", 1)
    sentences = parts("s1_toks", 0), parts("s2_toks", 0)  # pol.iso.pdc counts these from 0
    for n, (unit, sentence) in enumerate(zip(units, sentences, strict=True), start=1):
        # Nothing but its row shows that the single number 45726 was once the range 3-10.
        is_outside = bool(unit and sentence) and unit[0][0] > max(end for _, end in sentence)
        for column, text in ((f"unit{n}_toks", f"unit{n}_txt"), (f"s{n}_toks", f"unit{n}_sent")):
            lone = _PART.fullmatch(cells[column].strip())
            is_serial = lone and not lone[2] and int(lone[1]) >= _FIRST_DATE_SERIAL
            if is_serial and (is_outside or " " in cells[text].strip()):
                cause = f"{column} is {cells[column]}, which does not fit the row's text."
                raise FormatError(file.path, number, f"{cause} {_AS_TEXT}")
    return Row(file, number, line, cells, units, sentences)


def check_cell(name: str, text: str, path: Path, number: int) -> None:
    if _FAILED_FORMULA.fullmatch(text):
        raise FormatError(path, number, f"{name} is {text}. {_AS_TEXT}")


def format_parts(parts: Parts) -> str:
    """A single word has a single number, unless that could be taken for a date."""
    texts = (str(b) if a + 1 == b < _FIRST_DATE_SERIAL else f"{a + 1}-{b}" for a, b in parts)
    return ",".join(texts) or "_"


# DISRPT's own cells may start and end with a quotation mark too, but as a word before a space.
_QUOTED = re.compile(r'"(?! )(?:[^"]|"")*+"')
_HEADER = re.compile(r'(?i)(^|[\t,;|])[\ufeff" ]*unit1_toks[" ]*[\t,;|][" ]*\w+[" ]*[\t,;|]')


def as_plain_rows(lines: list[str], path: Path) -> list[str]:
    """The lines with tabs between cells and no quoting. A plain file comes back as it is."""
    first = next((n for n, line in enumerate(lines) if _HEADER.search(line)), None)
    if first is None:
        return lines
    separator = max("\t,;|", key=lines[first].count)
    if separator == "\t" and not _is_quoted(lines[first:]):
        return lines
    return _unquoted(lines, path, separator, first)


def as_unquoted(lines: list[str], path: Path) -> list[str]:
    """The same for a file with tabs and no header. Only a doubled quote shows that it is quoted."""
    is_quoted = _is_quoted(lines) and any('""' in line for line in lines)
    return _unquoted(lines, path, "\t", 0) if is_quoted else lines


def _unquoted(lines: list[str], path: Path, separator: str, first: int) -> list[str]:
    plain = [line_end(line) for line in lines[:first]]
    for number, line in enumerate(lines[first:], start=first + 1):
        try:
            cells = next(csv.reader([content(line)], delimiter=separator, strict=True), [])
        except csv.Error as error:
            advice = "A spreadsheet must import the file with no quote character."
            raise FormatError(path, number, f"the quoting is broken ({error}). {advice}") from None
        plain.append("\t".join(cells) + line_end(line))
    return plain


def _is_quoted(lines: list[str]) -> bool:
    cells = [cell for line in lines if '"' in line for cell in content(line).split("\t")]
    quoting = [cell for cell in cells if '"' in cell]
    return bool(quoting) and all(map(_QUOTED.fullmatch, quoting))
