"""What `parse` reads, as a stream: documents, tables, JSON Lines, token files and folders."""

import sys
import warnings
from argparse import ArgumentParser
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TextIO

from ..core.document import Document, with_messages
from ..corpora.registry import corpus_of
from ..formats.folders import walk, warn_left_out
from ..formats.io import read, read_prose
from ..formats.json_records import field_of, id_of, json_records
from ..formats.kinds import PROSE_FORMATS, TREE_FORMATS, format_of
from ..formats.lines import FormatError, open_text, read_text
from ..formats.rst.edus import with_line_units
from ..formats.tables.table_reading import (
    TABLE_FORMATS,
    CellsOrigin,
    Fields,
    has_column,
    is_table,
    key_of,
    row_of,
    table_documents,
)
from ..text.blocks import HEADING, Block, line_blocks
from ..text.words import check_text
from ..uses.views.page import is_view
from .options import add_encoding_option, positive
from .printing import Report

_TEXT = ("text", "md")
_UNIT_FILES = (*TREE_FORMATS, "edus")
_SAVE_AS = {"doc": "docx", "odt": "docx", "rtf": "docx", "xls": "xlsx", "ods": "xlsx"}


@dataclass(frozen=True, kw_only=True)
class Inputs(Fields):
    """The flags that say what to read, which all commands over raw text share."""

    files: Sequence[str] = ()
    text: Sequence[str] = ()
    lines: bool = False
    units: bool = False
    encoding: str = "utf-8"


def is_read_in_folders(path: Path, text_field: str | None) -> bool:
    """The tables in a folder are often not its texts, so they must be asked for."""
    if format_of(path) == "html":
        return not is_view(path)
    tables = TABLE_FORMATS if text_field else ()
    return format_of(path) in (*PROSE_FORMATS, *tables, "json", "tok", "conllu")


def shared_corpus(names: Collection[str]) -> str | None:
    """The corpus that the names of all token files among the inputs show, if they agree."""
    corpora = {corpus_of(Path(name)) for name in names if format_of(name) in ("tok", "conllu")}
    return corpora.pop() if len(corpora) == 1 else None


def input_names(inputs: Inputs) -> Sequence[str]:
    """The files and folders to read, once they prove to be there. "-" is standard input."""
    if not inputs.files and not inputs.text:
        if sys.stdin.isatty():
            raise ValueError('Nothing to parse. Give a file, or --text "Some text."')
        return ["-"]
    for name in inputs.files:
        if format_of(name) == "rels":
            raise ValueError(f"{name}: to label the rows of a .rels file, use predict.")
        if " " in name and name.endswith((".", "?", "!")) and not Path(name[:100]).exists():
            raise ValueError("That looks like a text, not a file. Put --text before it.")
        if name != "-":
            Path(name).stat()  # so that a slip in the last name does not show hours later
    return inputs.files


def read_inputs(inputs: Inputs, report: Report, skip: Collection[Path] = ()) -> Iterator[Document]:
    """The documents of each text, file and folder. A bad one goes to `report` instead.

    `skip` has resolved paths to leave out of folders.
    """
    texts = [Document(check_text(text)) for text in inputs.text]
    documents = chain(texts, _in_files(inputs, report, skip))
    if inputs.units:
        return map(with_line_units, documents)
    return map(_by_lines, documents) if inputs.lines else documents


def _by_lines(document: Document) -> Document:
    if document.words:  # a file of words keeps its own units
        return document
    text, blocks = document.text, list[Block]()
    given = with_messages(document).blocks
    for block in [Block(0, len(text))] if given is None else given:
        lines = line_blocks(text, block)
        blocks += lines if given is None or (len(lines) > 1 and block.kind != HEADING) else [block]
    return replace(document, blocks=blocks)


def _in_files(inputs: Inputs, report: Report, skip: Collection[Path]) -> Iterator[Document]:
    names = input_names(inputs)
    # Where all inputs are named as text, `text_field` can only be meant for them.
    is_mixed = any(format_of(name) not in _TEXT for name in names)
    for name in names:
        is_folder = name != "-" and Path(name).is_dir()
        for file in _files_in(name, inputs, skip, report) if is_folder else [name]:
            try:
                is_plain = is_mixed and format_of(file) in _TEXT
                if is_plain and inputs.text_field and file != "-":
                    is_plain = not has_column(Path(file), inputs.text_field, inputs.encoding)
                own = replace(inputs, text_field=None) if is_plain else inputs
                for found in _documents(file, own):
                    if isinstance(found, ValueError):
                        report(found)
                        continue
                    if (is_folder or len(names) > 1) and (row := row_of(found)):
                        row.file = file
                    is_unit_file = is_folder and format_of(file) in _UNIT_FILES
                    yield replace(found, id=file) if is_unit_file else found
            except ImportError as error:
                report(ImportError(f"{file}: {error}"))
            except (ValueError, OSError) as error:
                report(error)


def _files_in(folder: str, inputs: Inputs, skip: Collection[Path], report: Report) -> Iterator[str]:
    found, others = 0, []
    for path in walk(Path(folder), report, skip):
        if is_read_in_folders(path, inputs.text_field):
            found += 1
            yield str(path)
        elif format_of(path) == "html":
            warnings.warn(f"Left out {path}, which is the view of a parse.", stacklevel=2)
        else:
            others.append(path)
    if not found:  # beside texts, these are more likely to be their parses
        units = [path for path in others if format_of(path) in _UNIT_FILES]
        found, others = len(units), [path for path in others if format_of(path) not in _UNIT_FILES]
        yield from map(str, units)
    kinds = ".txt, .md, .html, .docx, .pdf, .srt, .vtt, .jsonl, .json, .tok or .conllu"
    has_tables = any(format_of(name) in TABLE_FORMATS for name in others)
    advice = " To read its tables, give --text-field." if has_tables else ""
    if not found:
        report(FileNotFoundError(f"{folder} has no {kinds} files.{advice}"))
    else:
        warn_left_out(folder, others, f"are not {kinds}.{advice}")


def _documents(name: str, inputs: Inputs) -> Iterator[Document | ValueError]:
    """A bad record gives an error in its place."""
    kind, encoding = format_of(name), inputs.encoding
    source = sys.stdin.buffer if name == "-" else Path(name)
    if kind in _SAVE_AS:
        raise ValueError(f"{name}: .{kind} files cannot be read. Save it as .{_SAVE_AS[kind]}.")
    if kind in ("tok", "conllu", *_UNIT_FILES):
        for document in read(name, encoding=encoding):
            try:
                check_text(document.text)
            except ValueError as error:
                yield ValueError(f"{name}, document {document.id}: {error}")
            else:
                yield document
    elif is_table(Path(name), kind, inputs, encoding):
        yield from table_documents(Path(name), kind, inputs, encoding)
    elif kind in PROSE_FORMATS and not (inputs.text_field and kind in _TEXT):
        yield replace(read_prose(Path(name), kind, encoding), id=name)
    elif kind == "json" or inputs.text_field:
        with open_text(source, encoding) as file:
            yield from _records(file, "standard input" if name == "-" else name, inputs)
    else:
        text = read_text(source, encoding)
        if kind:
            warnings.warn(f"{name} is read as one plain text, with any markup.", stacklevel=2)
        yield Document(text, id=None if name == "-" else name)


def _records(file: TextIO, name: str, fields: Fields) -> Iterator[Document | ValueError]:
    field, has_ids = fields.text_field or "text", False
    for line, record in json_records(file, name):
        if isinstance(record, FormatError):
            yield record
        elif (key := key_of(record, field)) not in record:
            cause = f"no field {field!r} among {list(record)[:20]}. Name it with --text-field."
            yield FormatError(name, line, cause)
        else:
            id_key = key_of(record, fields.id_field or "id")
            has_ids |= id_key in record
            try:
                text = check_text(field_of(record, key, str))
                origin = CellsOrigin(record, id_key)
                yield Document(text, id=id_of(record, id_key), _origin=origin)
            except ValueError as error:
                yield FormatError(name, line, str(error))
    if fields.id_field and not has_ids:
        warnings.warn(f"No record of {name} has the field {fields.id_field!r}.", stacklevel=2)


def add_input_options(parser: ArgumentParser) -> None:
    """The fields of `Inputs`."""
    parser.add_argument(
        "files",
        nargs="*",
        metavar="FILE",
        help="a document (.txt, .md, .html, .docx, .pdf, .srt, .vtt); a file with one in each row "
        "(.csv, .tsv, .xlsx, .parquet, .jsonl); .tok or .conllu; units to keep (.rs3, .rs4, "
        ".edus); a folder; or - for standard input",
    )
    parser.add_argument(
        "--text", action="append", default=[], help="parse this text, before any files"
    )
    parser.add_argument(
        "--text-field",
        metavar="NAME",
        help="the column of a table, or field of JSON Lines, that has the texts (default: text)",
    )
    parser.add_argument("--id-field", metavar="NAME", help="the one that has ids (default: id)")
    parser.add_argument(
        "--sheet", metavar="NAME", help="the sheet of a workbook (default: the one with the texts)"
    )
    parser.add_argument(
        "--header-row",
        type=positive,
        metavar="N",
        help="the row with a table's column names (default: the first with the text field)",
    )
    layout = parser.add_mutually_exclusive_group()
    layout.add_argument(
        "--lines",
        action="store_true",
        help="take each line as a paragraph, as in a list or a chat, so that no unit crosses one",
    )
    layout.add_argument(
        "--units", action="store_true", help="take each line as one unit, and keep those units"
    )
    add_encoding_option(parser)
