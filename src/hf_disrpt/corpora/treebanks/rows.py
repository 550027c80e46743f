"""The rows that hold a whole document: our JSON format, without the scores."""

import json
from collections.abc import Iterable, Iterator
from itertools import pairwise
from pathlib import Path

from ...core.document import JSON_VERSION, Document, paragraph_starts
from ...formats.disrpt.rels import TypedOrigin, type_of
from ...formats.json_lines import document_of
from ...storage.files import Record

TREEBANK_KINDS = {
    "tree": ("edus", "tree"),
    "arguments": ("connectives", "relations", "transitions"),
}


def format_records(documents: Iterable[Document], kind: str) -> str:
    return "".join(json.dumps(_record(document, kind)) + "\n" for document in documents)


def read_records(path: Path) -> Iterator[Record]:
    with path.open("rb") as file:
        yield from map(json.loads, file)


def _record(document: Document, kind: str) -> Record:
    whole, words = document.to_dict(), document.words
    for item, relation in zip(whole["relations"], document.relations, strict=True):
        item["rel_type"] = type_of(relation)
    for item in whole["connectives"]:
        item.setdefault("other_senses", [])
    edges = pairwise([*paragraph_starts(document), len(words)])
    return {
        "doc_id": document.id,
        "masked": document.masked,
        **{name: whole[name] for name in ("text", "words", "sentences")},
        "paragraphs": [[words[start][0], words[end - 1][1]] for start, end in edges],
        **{
            layer: whole[layer] and [{k: x[k] for k in x if k != "score"} for x in whole[layer]]
            for layer in TREEBANK_KINDS[kind]
        },
    }


def document_of_record(record: Record) -> Document:
    absent: Record = {"sentences": None, "edus": [], "connectives": [], "relations": []}
    document = document_of({"version": JSON_VERSION, "id": record["doc_id"], **absent, **record})
    for item, relation in zip(record.get("relations", ()), document.relations, strict=True):
        relation._origin = TypedOrigin(item["rel_type"]) if item["rel_type"] else None
    document.relations = document.relations or document.build_links()
    return document
