"""DISRPT's `.tok` and `.conllu` files: one word a line, with its label last.

What was read from one is written with its own lines.
"""

import re
import warnings
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import count, pairwise
from pathlib import Path
from sys import intern

from ...core.document import Document, Origin, likely_sentences, sentence_starts, set_sentences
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
from ...text.sentences import has_ended
from ...text.words import is_visible
from ..lines import BOM, FormatError, content, line_end, printable, read_lines, spelt_out, warn_of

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

    @property
    def suffix(self) -> str:
        return self.path.suffix.lower()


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
    lines = list(read_lines(path, encoding))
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
                elif after_blank and file.suffix == ".conllu":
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
    warn_of(oddities, path)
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
    if block.file.suffix == ".conllu":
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


def format_tokens(documents: Iterable[Document], suffix: str) -> Iterator[str]:
    documents = list(documents)
    tasks = [task for task in WORD_TASKS if any(spans_of(doc, task) for doc in documents)]
    tail, expected = "", None
    sentence_numbers = count(1) if suffix == ".conllu" else None
    for number, document in enumerate(documents, start=1):
        block, name = lines_of(document), document_name(document, number)
        if block and _fits(block, document, suffix):
            lines = _relabelled_lines(document, block, tasks)
            text = "".join(lines if document.id == block.id else _renamed(lines, name))
            in_place = expected == (block.file.path, block.first_line)
            expected = (block.file.path, block.first_line + len(block.lines))
        else:
            if (source := source_lines(document)) and suffix == ".conllu" == source.file.suffix:
                found = f"Document {document.id!r}: its words or sentences have changed"
                warnings.warn(f"{found}, so its syntax and comments are dropped.", stacklevel=2)
            text = "".join(_new_lines(document, name, tasks, sentence_numbers))
            in_place, expected = False, None
        if tail and not in_place:  # documents that were not neighbours need a clean seam
            text = text.removeprefix(BOM)
            if not any(MARKER.match(line) for line in text.splitlines()):
                text = f"# newdoc id = {name}\n{text}"
            text = "\n" * max(0, 2 - line_end(tail).count("\n")) + text
        tail = text[-4:]
        yield text


def _fits(block: TokenLines, document: Document, suffix: str) -> bool:
    if block.file.suffix != suffix:
        return False
    return suffix == ".tok" or block.sentence_starts == sentence_starts(document)


def _relabelled_lines(document: Document, block: TokenLines, tasks: list[str]) -> list[str]:
    lines = list(block.lines)
    for task in WORD_TASKS:
        spelling = SPELLINGS[block.file.edition][task]
        is_new = task in tasks and task not in block.file.tasks
        changes = zip(block.word_lines, block.tags[task], tags_of(document, task), strict=True)
        for index, old, new in changes:
            if is_new or old != new:
                lines[index] = _relabel(lines[index], task, spelling.get(new))
    return lines


def _renamed(lines: list[str], name: str) -> list[str]:
    marker = f"# newdoc id = {name}{line_end(lines[0]) or chr(10)}"
    return [marker, *(line.removeprefix(BOM) for line in lines if not MARKER.match(content(line)))]


def _relabel(line: str, task: str, label: str | None) -> str:
    """Put a label in the place of the task's old one, and keep the other MISC items."""
    columns, _, misc = line.rstrip("\r\n").rpartition("\t")
    items = [item for item in misc.split("|") if item not in ("", "_")]
    names = {name for name, (_, owner, _) in LABELS.items() if owner == task}
    old = [index for index, item in enumerate(items) if item.strip().lower() in names]
    kept = [item for index, item in enumerate(items) if index not in old]
    if label:
        kept.insert(old[0] if old else len(kept), label)
    return f"{columns}\t{'|'.join(kept) or '_'}{line_end(line)}"


def _new_lines(
    document: Document, name: str, tasks: list[str], sentence_numbers: Iterator[int] | None
) -> Iterator[str]:
    """With `sentence_numbers`, in CoNLL-U: each sentence has its id, text and spacing."""
    if not document.words and is_visible(document.text):
        raise ValueError(f"Document {document.id!r} has no words. Parse it first.")
    yield f"# newdoc id = {name}\n"
    forms = [cell(form) or "_" for form in document.forms]
    tags = {task: tags_of(document, task) for task in tasks}
    gaps = (document.text[left[1] : right[0]] for left, right in pairwise(document.words))
    is_spaced = [*(any(map(str.isspace, gap)) for gap in gaps), True]
    starts = _sentences(document) if sentence_numbers and forms else []
    for start, end in pairwise(sorted({0, *starts, len(forms)})):
        if sentence_numbers:
            yield f"# sent_id = {re.sub('[ /]', '_', name)}-{next(sentence_numbers)}\n"
            text = "".join(forms[n] + " " * is_spaced[n] for n in range(start, end))
            yield f"# text = {text.removesuffix(' ')}\n"
        for index in range(start, end):
            misc = [SPELLINGS[2025][task][tags[task][index]] for task in tasks]
            misc += ["SpaceAfter=No"] if sentence_numbers and not is_spaced[index] else []
            columns = [str(index - start + 1), forms[index], *"_" * 7, "|".join(misc) or "_"]
            yield "\t".join(columns) + "\n"
        yield "\n"


def _sentences(document: Document) -> list[int]:
    if (starts := sentence_starts(document)) is None:
        starts = likely_sentences(document)
        if document.edus:  # no unit crosses a sentence's edge
            starts = sorted({document.word_range(edu)[0] for edu in document.edus} & {*starts})
        if len(starts) > 1 or any(map(has_ended, document.forms[:-1])):
            warnings.warn("The sentences are not known, so they are found by rule.", stacklevel=2)
    return starts


def document_name(document: Document, number: int) -> str:
    return printable(str(document.id)) if document.id is not None else f"document-{number}"


def cell(text: str) -> str:
    """Text for one column: tabs and line breaks would start another, and a NUL is not text."""
    return spelt_out(re.sub(r"[\t-\r\x85\u2028\u2029]+", " ", text))
