"""A `.rels` file that a spreadsheet has saved, back in DISRPT's plain form."""

import csv
import re
from pathlib import Path

from .lines import FormatError, content, line_end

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
