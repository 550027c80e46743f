"""Reading DISRPT's `.tok` and `.conllu` files: one word a line, with its label last."""

import re
import warnings
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from sys import intern

from ...core.document import Document, Origin, set_sentences
from ...core.tasks import (
    CONNECTIVES,
    SEGMENTATION,
    WORD_TASKS,
    set_spans,
    spans_of,
    spans_to_tags,
    tags_to_ranges,
)
from ...corpora.registry import corpus_of
from ..lines import FormatError, content, read_lines

SPELLINGS = {
    2025: {
        SEGMENTATION: {"B": "Seg=B-seg", "O": "Seg=O"},
        CONNECTIVES: {"B": "Conn=B-conn", "I": "Conn=I-conn", "O": "Conn=O"},
    },
    2023: {
        SEGMENTATION: {"B": "BeginSeg=Yes"},
        CONNECTIVES: {"B": "Seg=B-Conn", "I": "Seg=I-Conn"},
    },
}
LABELS = {
    label.lower(): (edition, task, tag)
    for edition, tasks in SPELLINGS.items()
    for task, labels in tasks.items()
    for tag, label in labels.items()
}
_LABEL_KEYS = ("seg=", "conn=", "beginseg=")
MARKER = re.compile(r"#\s*newdoc(?:[ _]id\s*=(.*))?\s*$", re.IGNORECASE)
_NOT_A_WORD = re.compile(r"[0-9]+[-.][0-9]+")  # multiword ranges and empty nodes


@dataclass
class TokenFile:
    """What the documents of one file have in common."""

    path: Path
    edition: int = 2025
    tasks: set[str] = field(default_factory=set)


@dataclass
class TokenLines(Origin):
    """One document as its file has it."""

    file: TokenFile
    first_line: int
    id: str | None = None
    lines: list[str] = field(default_factory=list)
    word_lines: list[int] = field(default_factory=list)
    forms: list[str] = field(default_factory=list)
    syntax: list[tuple[str, str]] = field(default_factory=list)
    sentence_starts: list[int] = field(default_factory=list)
    tags: dict[str, list[str]] = field(default_factory=lambda: {task: [] for task in WORD_TASKS})


def read_tokens(path: Path, encoding: str = "utf-8") -> list[Document]:
    file = TokenFile(path)
    lines = read_lines(path, encoding)
    blocks = [TokenLines(file, 1)]
    oddities: list[str] = []
    editions: set[int] = set()
    after_blank, place = True, 0
    for number, line in enumerate(lines, start=1):
        block, text = blocks[-1], content(line)
        if not text.strip():
            after_blank = True
        elif marker := MARKER.match(text):
            name = (marker[1] or "").strip() or f"{path.stem}-{len(blocks) + bool(block.id)}"
            if block.forms or block.id not in (None, name):  # a doubled marker is one document
                blocks.append(_next_block(block, number))
            blocks[-1].id = name
        elif not text.startswith("#"):
            columns = _columns(text, path, number, oddities)
            if not _NOT_A_WORD.fullmatch(columns[0]):
                goes_on = bool(block.forms) and columns[0] == str(place + 1)
                if not block.forms or columns[0] == "1" or (after_blank and not goes_on):
                    block.sentence_starts.append(len(block.forms))
                elif after_blank and path.suffix.lower() == ".conllu":
                    oddities.append(f"line {number}: the IDs go on, so a blank row is ignored")
                after_blank, place = False, int(columns[0][:9])
                block.word_lines.append(len(block.lines))
                block.forms.append(columns[1])
                block.syntax.append((intern(columns[3]), intern(columns[7])))
                editions |= _add_tags(block, columns[-1], number, oddities)
        blocks[-1].lines.append(line)
    # A 2023 file has no label for "outside", so a blank one shows its edition only in the marker.
    if editions == {2023} or (not editions and any("# newdoc_id" in line for line in lines)):
        file.edition = 2023
    if oddities:
        more = f" ({len(oddities)} such lines in all)" if len(oddities) > 1 else ""
        warnings.warn(f"{path}, {oddities[0]}{more}.", stacklevel=3)
    return [_document(block) for block in blocks if block.forms or block.id]


def _next_block(block: TokenLines, number: int) -> TokenLines:
    """Start a document. Comments just above its marker, such as `# sent_id`, go with it."""
    keep = len(block.lines)
    while block.forms and block.lines[keep - 1].startswith("#"):
        keep -= 1
    comments = block.lines[keep:]
    del block.lines[keep:]
    return TokenLines(block.file, number - len(comments), lines=comments)


def split_columns(text: str) -> list[str]:
    columns = text.split("\t")
    if len(columns) == 9 and (fused := re.fullmatch(r"([0-9]+)([^0-9.-].*)", columns[0])):
        columns[:1] = fused.groups()
    return columns


def _columns(text: str, path: Path, number: int, oddities: list[str]) -> list[str]:
    columns = split_columns(text)
    if text.count("\t") == 8:  # the 2023 release has such lines
        oddities.append(f"line {number}: 9 columns instead of 10, read as a word")
    elif len(columns) != 10:
        raise FormatError(path, number, f"expected 10 tab-separated columns, found {len(columns)}.")
    if not (columns[0].isdecimal() or _NOT_A_WORD.fullmatch(columns[0])):
        raise FormatError(path, number, f"the word ID {columns[0]!r} is not a number.")
    if not columns[1]:
        raise FormatError(path, number, "the word is empty.")
    return columns


def _add_tags(block: TokenLines, misc: str, number: int, oddities: list[str]) -> set[int]:
    """Record a word's tags, and return the editions whose spellings it uses."""
    editions, tags = set[int](), dict[str, str]()
    for item in misc.split("|"):
        label = item.strip().lower()
        if label in LABELS:
            edition, task, tag = LABELS[label]
            if tags.setdefault(task, tag) != tag:
                raise FormatError(block.file.path, number, f"the labels in {misc!r} disagree.")
            editions.add(edition)
            block.file.tasks.add(task)
        elif label.startswith(_LABEL_KEYS):
            oddities.append(f"line {number}: unknown label {item!r}, read as outside")
    for task in WORD_TASKS:
        block.tags[task].append(tags.get(task, "O"))
    return editions


def _document(block: TokenLines) -> Document:
    path = block.file.path
    block.id = block.id or path.stem
    document = Document.from_words(block.forms, id=block.id)
    document.corpus, document._origin = corpus_of(path), block
    if path.suffix.lower() == ".conllu":
        set_sentences(document, block.sentence_starts)
        document.syntax = block.syntax
    for task, tags in block.tags.items():
        set_spans(document, task, tags)
    return document


def source_lines(document: Document) -> TokenLines | None:
    """The lines that a document was read from."""
    return document._origin if isinstance(document._origin, TokenLines) else None


def lines_of(document: Document) -> TokenLines | None:
    """The lines that a document was read from, if its words are still those."""
    block = source_lines(document)
    return block if block and block.forms == document.forms else None


def tag_of(label: str, task: str) -> str | None:
    """B, I or O for a task's label in either edition's spelling, with or without its key."""
    for name, (_, owner, tag) in LABELS.items():
        if owner == task and label.lower() in (name, name.partition("=")[2]):
            return tag
    return "O" if label == "_" else None


def labelled_tasks(documents: Iterable[Document]) -> set[str]:
    """The tasks that the documents' files have labels for, "outside" labels included."""
    return {task for block in map(source_lines, documents) if block for task in block.file.tasks}


def tags_of(document: Document, task: str) -> str:
    """One letter a word: the file's own while the spans are unchanged, since a stray I counts."""
    if block := lines_of(document):
        ranges = [document.word_range(span) for span in spans_of(document, task)]
        if ranges == tags_to_ranges(block.tags[task], task):
            return "".join(block.tags[task])
    return spans_to_tags(document, task)
