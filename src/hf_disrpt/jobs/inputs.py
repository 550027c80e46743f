"""What `parse` reads, as a stream: text files, JSON Lines, token files and folders of them."""

import sys
import warnings
from collections.abc import Callable, Collection, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from pathlib import Path
from typing import TextIO

from ..document import Document
from ..files import Record
from ..formats.folders import walk
from ..formats.io import TREE_FORMATS, format_of, read
from ..formats.json_records import field_of, id_of, json_records
from ..formats.lines import BOM, FormatError, checked, numbered_lines, open_text
from ..layout import Block, line_blocks
from ..registry import corpus_of
from ..words import MAX_CHARACTERS, check_text

Report = Callable[[Exception], object]

_TEXT = ("text", "md")


@dataclass(frozen=True, kw_only=True)
class Inputs:
    """The flags that say what to read, which all commands over raw text share."""

    files: Sequence[str] = ()
    text: Sequence[str] = ()
    text_field: str | None = None
    lines: bool = False
    encoding: str = "utf-8"


@dataclass
class Errors:
    """The bad records and files of a run that goes on without them."""

    show: Report
    count: int = 0

    def report(self, error: Exception) -> None:
        self.count += 1
        self.show(error)


def is_read_in_folders(path: Path) -> bool:
    return format_of(path) in (*_TEXT, "json", "tok", "conllu")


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
    return map(_by_lines, documents) if inputs.lines else documents


def _by_lines(document: Document) -> Document:
    if document.words:  # a file of words keeps its own units
        return document
    blocks = []
    for block in [Block(0, len(document.text))] if document.blocks is None else document.blocks:
        start = block.start_char
        lines = line_blocks(document.text[start : block.end_char])
        if len(lines) > 1 or document.blocks is None:
            blocks += [
                Block(start + b.start_char, start + b.end_char, b.kind, b.level) for b in lines
            ]
        else:
            blocks.append(block)
    return replace(document, blocks=blocks)


def _in_files(inputs: Inputs, report: Report, skip: Collection[Path]) -> Iterator[Document]:
    names = input_names(inputs)
    # Where all inputs are named as text, `text_field` can only be meant for them.
    is_mixed = any(format_of(name) not in _TEXT for name in names)
    for name in names:
        is_folder = name != "-" and Path(name).is_dir()
        for file in _files_in(name, skip, report) if is_folder else [name]:
            field = None if is_mixed and format_of(file) in _TEXT else inputs.text_field
            try:
                yield from _documents(file, report, field, inputs.encoding)
            except (ValueError, OSError) as error:
                report(error)


def _files_in(folder: str, skip: Collection[Path], report: Report) -> Iterator[str]:
    found, others = 0, []
    for path in walk(Path(folder), report, skip):
        if is_read_in_folders(path):
            found += 1
            yield str(path)
        else:
            others.append(path.name)
    kinds = ".txt, .md, .jsonl, .json, .tok or .conllu"
    if not found:
        report(FileNotFoundError(f"{folder} has no {kinds} files."))
    elif others:
        message = f"{folder}: left out {len(others)} files, such as {others[0]}"
        warnings.warn(f"{message}, that are not {kinds}.", stacklevel=2)


def _documents(
    name: str, report: Report, text_field: str | None, encoding: str
) -> Iterator[Document]:
    kind, source = format_of(name), "standard input" if name == "-" else name
    if kind in ("tok", "conllu", *TREE_FORMATS):
        for document in read(name, encoding=encoding):
            try:
                check_text(document.text)
            except ValueError as error:
                report(ValueError(f"{name}, document {document.id}: {error}"))
            else:
                yield document
        return
    with open_text(sys.stdin.buffer if name == "-" else Path(name), encoding) as file:
        if kind == "json" or text_field:
            yield from _records(file, source, text_field or "text", report)
        else:
            text = _whole_text(file, source)
            if kind not in ("", *_TEXT):
                warnings.warn(f"{name} is read as one plain text, with any markup.", stacklevel=2)
            yield Document(text, id=None if name == "-" else name)


def _whole_text(file: TextIO, name: str) -> str:
    lines, size = [], 0
    for number, line in numbered_lines(file, name):
        if (size := size + len(line)) > MAX_CHARACTERS:
            cause = f"the text is longer than the limit of {MAX_CHARACTERS:,} characters."
            raise FormatError(name, number, f"{cause} Split it into several documents.")
        lines.append(checked(line, name, number, file.encoding))
    return "".join(lines).removeprefix(BOM)


def _records(file: TextIO, name: str, text_field: str, report: Report) -> Iterator[Document]:
    for line, record in json_records(file, name):
        if isinstance(record, FormatError):
            report(record)
        elif (key := _key(record, text_field)) not in record:
            cause = f"no field {text_field!r} among {list(record)[:20]}. Name it with --text-field."
            report(FormatError(name, line, cause))
        else:
            try:
                text = check_text(field_of(record, key, str))
                document = Document(text, id=id_of(record, _key(record, "id")))
            except ValueError as error:
                report(FormatError(name, line, str(error)))
            else:
                yield document


def _key(record: Record, name: str) -> str:
    """The name as this record spells it, unless several of its fields could be meant."""
    alike = [key for key in record if key.strip().lower() == name.lower()]
    return alike[0] if len(alike) == 1 else name
