"""Writing `.tok` and `.conllu` files. What was read from one keeps its lines."""

import re
import warnings
from collections.abc import Iterable, Iterator
from itertools import count, pairwise

from ...core.document import Document, likely_sentences, sentence_starts
from ...core.tasks import WORD_TASKS, spans_of
from ...text.sentences import has_ended
from ...text.words import is_visible
from ..lines import BOM, content, line_end, printable, spelt_out
from .tokens import LABELS, MARKER, SPELLINGS, TokenLines, lines_of, source_lines, tags_of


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
            if (source := source_lines(document)) and suffix == ".conllu" == _suffix(source):
                problem = (
                    "its words or sentences have changed, so its syntax and comments are dropped"
                )
                warnings.warn(f"Document {document.id!r}: {problem}.", stacklevel=2)
            text = "".join(_new_lines(document, name, tasks, sentence_numbers))
            in_place, expected = False, None
        if tail and not in_place:  # documents that were not neighbours need a clean seam
            text = text.removeprefix(BOM)
            if not any(MARKER.match(line) for line in text.splitlines()):
                text = f"# newdoc id = {name}\n{text}"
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
