"""Reading DiscoExplorer's JSON of an RST corpus: DISRPT's words, and its relations among them."""

from itertools import pairwise
from pathlib import Path

from ..document import Document, Relation, Span
from ..files import Record
from .json_collections import json_file


def read_discoexplorer(path: Path) -> list[Document]:
    """The file lists no units, so they are cut wherever an argument starts or ends."""
    with json_file(path, "a corpus of DiscoExplorer") as corpus:
        documents = {name: _document(name, *lists) for name, lists in corpus["docs"].items()}
        for item in corpus["relations"]:
            document = documents[item["docname"]]
            document.relations.append(_relation(document, item))
    for document in documents.values():
        spans = (span for r in document.relations for span in (*r.source, *r.target))
        edges = {0, len(document.words), *(n for span in spans for n in document.word_range(span))}
        document.edus = [document.word_span(*unit) for unit in pairwise(sorted(edges))]
    return list(documents.values())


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
    ranges = list(zip(edges[::2], edges[1::2], strict=True))
    if not all(0 <= start < end <= len(document.words) for start, end in ranges):
        raise ValueError(f"{edges} are not ranges of the words of {document.id}")
    return tuple(document.word_span(*words) for words in ranges)
