"""The corpora that come as one JSON file: DiscoExplorer's, and the Minecraft dialogues."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import chain, pairwise
from pathlib import Path
from typing import Any

from ...core.document import Document, Relation, Span
from ...core.labels import label_of
from ...formats.lines import BOM, FormatError, read_lines
from ...storage.files import Record
from ...text.words import split_words


@contextmanager
def json_file(path: Path, expected: str) -> Iterator[Any]:
    """The file's value. An error in taking it apart means that the file is not as `expected`."""
    try:
        value = json.loads("".join(read_lines(path)).removeprefix(BOM))
    except json.JSONDecodeError as error:
        raise FormatError(path, error.lineno, f"the file is not valid JSON: {error.msg}.") from None
    try:
        yield value
    except KeyError as error:
        raise ValueError(f"{path} is not {expected}: {error} is missing.") from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not {expected}: {error}.") from None


def read_discoexplorer(path: Path) -> list[Document]:
    """The file lists no units, so they are cut wherever an argument starts or ends."""
    with json_file(path, "a corpus of DiscoExplorer") as corpus:
        documents = {name: _document(name, *lists) for name, lists in corpus["docs"].items()}
        for item in corpus["relations"]:
            document = documents[item["docname"]]
            document.relations.append(_relation(document, item))
    for document in documents.values():
        spans = (span for r in document.relations for span in (*r.source, *r.target))
        arguments = set(map(document.word_range, spans))
        edges = {0, len(document.words), *chain(*arguments)}
        for start, end in set(pairwise(sorted(edges))) - arguments:
            edges.update(_sentences_within(document, start, end))
        document.edus = [document.word_span(*unit) for unit in pairwise(sorted(edges))]
    return list(documents.values())


def _sentences_within(document: Document, start: int, end: int) -> Iterator[int]:
    """Headlines and bylines are in no relation. Each has a root, and starts with a capital."""
    forms, syntax = document.forms, document.syntax or []
    for root, after in pairwise(n for n in range(start, end) if syntax[n][1] == "root"):
        capitals = [n for n in range(root + 1, after + 1) if forms[n][:1].isupper()] or [after]
        first = next((n for n in capitals if not forms[n - 1].isalnum()), capitals[-1])
        yield first - (forms[first - 1] == "(")


def _document(
    name: str, forms: list[str], _: object, tags: list[str], links: list[str], spaces: list[int]
) -> Document:
    pieces = [form + " " * space for form, space in zip(forms, spaces, strict=True)]
    document, start = Document("".join(pieces).removesuffix(" "), id=name), 0
    for form, piece in zip(forms, pieces, strict=True):
        document.words.append((start, start + len(form)))
        start += len(piece)
    document.syntax = list(zip(tags, links, strict=True))
    return document


def _relation(document: Document, item: Record) -> Relation:
    first, second = (_argument(document, item[name]) for name in ("arg1", "arg2"))
    source, target = (second, first) if item["direction"] == "1<2" else (first, second)
    label, fine_label = item["label"]
    return Relation(source, target, item["direction"] != "_", label, fine_label=fine_label)


def _argument(document: Document, edges: list[int]) -> tuple[Span, ...]:
    # One argument of UMUC has a part without words.
    ranges = [(a, b) for a, b in zip(edges[::2], edges[1::2], strict=True) if a != b]
    if not ranges or not all(0 <= start < end <= len(document.words) for start, end in ranges):
        raise ValueError(f"{edges} are not ranges of the words of {document.id}")
    return tuple(document.word_span(*words) for words in ranges)


def read_msdc(path: Path) -> list[Document]:
    """A blank line parts the speakers' turns."""
    with json_file(path, "a list of dialogues with id, edus and relations") as dialogues:
        return list(map(_dialogue, dialogues))


def _dialogue(dialogue: Record) -> Document:
    document, speaker = Document("", id=dialogue["id"]), None
    for number, unit in enumerate(dialogue["edus"]):
        if not (words := split_words(text := unit["text"].strip())):
            raise ValueError(f"unit {number} of {document.id} has no text")
        document.text += (" " if unit["speaker"] == speaker else "\n\n") if number else ""
        start, speaker = len(document.text), unit["speaker"]
        document.text += text
        document.words += [(start + left, start + right) for left, right in words]
        document.edus.append(document.span(start, len(document.text)))
    for link in dialogue["relations"]:
        if strays := [n for n in (link["x"], link["y"]) if not 0 <= n < len(document.edus)]:
            raise ValueError(f"{document.id} has no unit {strays[0]}")
        # DISRPT's files of SDRT corpora make x the source too.
        source, target, name = document.edus[link["x"]], document.edus[link["y"]], link["type"]
        label = label_of(name) or name
        document.relations.append(Relation((source,), (target,), label=label, fine_label=name))
    return document
