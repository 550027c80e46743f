"""Writing `.tok` and `.conllu` files. What was read from one keeps its lines."""

import re
import warnings
from collections.abc import Iterable, Iterator

from ..document import Document, sentence_starts
from ..tasks import WORD_TASKS, spans_of
from .lines import BOM, content, line_end, printable
from .tokens import LABELS, MARKER, SPELLINGS, TokenLines, lines_of, tags_of


def format_tokens(documents: Iterable[Document], suffix: str) -> Iterator[str]:
    documents = list(documents)
    tasks = [task for task in WORD_TASKS if any(spans_of(doc, task) for doc in documents)]
    if suffix == ".conllu" and any(d.sentences is None and len(d.edus) > 1 for d in documents):
        message = "The sentences are not known, so each document is written as one. Prefer .tok."
        warnings.warn(message, stacklevel=2)
    tail, expected = "", None
    for number, document in enumerate(documents, start=1):
        block = lines_of(document)
        if block and _fits(block, document, suffix):
            text = "".join(_renamed(_relabelled_lines(document, block, tasks), document, number))
            in_place = expected == (block.file.path, block.first_line)
            expected = (block.file.path, block.first_line + len(block.lines))
        else:
            if isinstance(document._origin, TokenLines) and suffix == ".conllu" == _suffix(
                document._origin
            ):
                problem = (
                    "its words or sentences have changed, so its syntax and comments are dropped"
                )
                warnings.warn(f"Document {document.id!r}: {problem}.", stacklevel=2)
            text = "".join(_new_lines(document, number, suffix, tasks))
            in_place, expected = False, None
        if tail and not in_place:  # documents that were not neighbours need a clean seam
            text = text.removeprefix(BOM)
            if not any(MARKER.match(line) for line in text.splitlines()):
                text = f"# newdoc id = {document_name(document, number)}\n{text}"
            text = "\n" * max(0, 2 - line_end(tail).count("\n")) + text
        tail = text[-4:]
        yield text


def _suffix(block: TokenLines) -> str:
    return block.file.path.suffix.lower()


def _fits(block: TokenLines, document: Document, suffix: str) -> bool:
    if _suffix(block) != suffix:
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


def _renamed(lines: list[str], document: Document, number: int) -> list[str]:
    if document.id == document._origin.id:
        return lines
    marker = f"# newdoc id = {document_name(document, number)}{line_end(lines[0]) or chr(10)}"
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


def _new_lines(document: Document, number: int, suffix: str, tasks: list[str]) -> Iterator[str]:
    if document.text.strip() and not document.words:
        raise ValueError(f"Document {document.id!r} has no words. Parse it first.")
    yield f"# newdoc id = {document_name(document, number)}\n"
    starts = set(sentence_starts(document) or []) if suffix == ".conllu" else set()
    tags = {task: tags_of(document, task) for task in tasks}
    position = 0
    for index, form in enumerate(document.forms):
        if index and index in starts:
            position = 0
            yield "\n"
        position += 1
        misc = "|".join(SPELLINGS[2025][task][tags[task][index]] for task in tasks)
        yield "\t".join([str(position), cell(form), *"_" * 7, misc or "_"]) + "\n"
    yield "\n"


def document_name(document: Document, number: int) -> str:
    return printable(str(document.id)) if document.id is not None else f"document-{number}"


def cell(text: str) -> str:
    """Text for one column: tabs and line breaks would start another."""
    return re.sub(r"[\t\r\n]+", " ", text)
