"""`.rsd`, GUM's dependency form of a tree: one unit a line, with its head and relation."""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from ...core.document import Document, Origin
from ...core.labels import is_multinuclear
from ...core.trees import Forest, Link, assemble, projective, relations_of, unit_links
from ..disrpt.rels_rows import as_unquoted, check_cell
from ..lines import FormatError, content, printable, read_lines
from .edus import (
    TreeError,
    document_of_units,
    finished,
    labels_of,
    name_of,
    only_document,
    unit_texts,
)

_ID, _TEXT, _ORDER, _HEAD, _NAME, _SECONDARY, _SIGNALS = 0, 1, 2, 6, 7, 8, 9
_COLUMNS = 10
_FEATURES = dict.fromkeys(range(_ORDER + 1, _HEAD), "features")
_LAYERS = _FEATURES | {_SECONDARY: "secondary edges", _SIGNALS: "signals"}


@dataclass
class RsdOrigin(Origin):
    """The cells of each line, some of which hold features, secondary edges and signals."""

    rows: list[list[str]]

    @property
    def layers(self) -> list[str]:
        filled = (n for n in _LAYERS if any(row[n].strip("_ ") for row in self.rows))
        return list(dict.fromkeys(_LAYERS[column] for column in filled))


def read_rsd(path: Path, encoding: str = "utf-8") -> list[Document]:
    """Where the numbers start again from 1 after a blank line, so does another document."""
    blocks: list[list[list[str]]] = []
    after_blank = True
    for number, line in enumerate(as_unquoted(list(read_lines(path, encoding)), path), start=1):
        cells = [cell.strip() for cell in content(line).split("\t")]
        if not any(cells):
            after_blank = True
        elif not cells[_ID].startswith("#"):
            if len(cells) <= _NAME or any(cells[_COLUMNS:]):
                cause = f"expected {_COLUMNS} tab-separated columns, found {len(cells)}."
                raise FormatError(path, number, cause)
            if not (cells[_ID].isdecimal() and cells[_HEAD].isdecimal()):
                cause = f"the unit is {cells[_ID]!r} and its head {cells[_HEAD]!r}, not numbers."
                raise FormatError(path, number, cause)
            if cells[_HEAD] != "0" and not re.sub("_[rm]$", "", cells[_NAME]):
                raise FormatError(path, number, "the unit has a head, but no relation.")
            if len(cells[_ORDER]) > 20:
                raise FormatError(path, number, "the third column is no order of attachment.")
            check_cell("the text", cells[_TEXT], path, number)
            if not blocks or (after_blank and cells[_ID] == "1"):
                blocks.append([])
            blocks[-1].append([*cells, "_", "_"][:_COLUMNS])
            after_blank = False
    documents = [_document(rows, path) for rows in blocks or [[]]]
    for number, document in enumerate(documents if len(documents) > 1 else [], start=1):
        document.id = f"{path.stem}-{number}"
    return documents


def _document(rows: list[list[str]], path: Path) -> Document:
    document = document_of_units(path, [(row[_ID], row[_TEXT]) for row in rows])
    document._origin = RsdOrigin(rows)
    index_of: dict[str, int] = {}
    for unit, row in enumerate(rows):
        if index_of.setdefault(row[_ID], unit) != unit:
            raise TreeError(path, row[_ID], "two units have this number.")
    # Without the order of attachment, the nearest unit attaches first.
    has_heights = any(row[_ORDER].strip("0_") for row in rows)
    links, forest = dict[int, Link](), Forest(len(rows))
    for unit, row in enumerate(rows):
        if row[_HEAD] == "0":
            continue
        if (head := index_of.get(row[_HEAD])) is None:
            raise TreeError(path, row[_ID], f"its head {row[_HEAD]} is not in the file.")
        if not forest.link(unit, head):
            raise TreeError(path, row[_ID], "it is its own ancestor.")
        name = row[_NAME]
        is_multi = name.endswith("_m") if name.endswith(("_m", "_r")) else is_multinuclear(name)
        order = int(row[_ORDER]) if has_heights and row[_ORDER].isdecimal() else abs(unit - head)
        links[unit] = Link(head, *labels_of(name), is_multi and head < unit, order)
    document.relations = relations_of(document, links)
    if projective(forest.heads, len(rows)) != forest.heads:
        warnings.warn(f"{path}: its links cross, so it has relations but no tree.", stacklevel=4)
        return finished(document, None, path)
    return finished(document, assemble(document, links, has_heights=has_heights), path)


def format_rsd(documents: Iterable[Document]) -> Iterator[str]:
    document = only_document(documents, "rsd")
    texts, links = unit_texts(document), unit_links(document)
    rows = document._origin.rows if isinstance(document._origin, RsdOrigin) else []
    # Secondary edges and signals count units and words, so they hold only while those do.
    units = [(str(number), text) for number, text in enumerate(texts, start=1)]
    if [(row[_ID], printable(row[_TEXT])) for row in rows] != units:
        if layers := ", ".join(RsdOrigin(rows).layers):
            message = f"Document {document.id!r}: its units or their numbers have changed"
            warnings.warn(f"{message}, so these are left out: {layers}.", stacklevel=2)
        rows = [["_"] * _COLUMNS] * len(texts)
    if as_unquoted(texts, Path()) != texts:  # the reader would take them for a spreadsheet's quotes
        texts = ['"{}"'.format(text.replace('"', '""')) if '"' in text else text for text in texts]
    for unit, (text, row) in enumerate(zip(texts, rows, strict=True)):
        cells = [str(unit + 1), text, "0", *row[_ORDER + 1 : _HEAD], "0", "ROOT", *row[_SECONDARY:]]
        if link := links.get(unit):
            cells[_ORDER], cells[_HEAD] = str(link.order), str(link.head + 1)
            cells[_NAME] = name_of(link) + ("_m" if link.is_multinuclear else "_r")
        yield "\t".join(cells) + "\n"
