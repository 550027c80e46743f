"""The rows of our datasets: how files and documents become rows, and rows documents."""

from __future__ import annotations

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise
from operator import itemgetter
from pathlib import Path
from typing import TYPE_CHECKING

from ..core.document import JSON_VERSION, Document, paragraph_starts, set_sentences
from ..core.labels import resolve_label
from ..core.tasks import CONNECTIVES, SEGMENTATION, set_spans
from ..formats.disrpt.rels import TypedOrigin, documents_of_rows, read_rels, rows_in_order, type_of
from ..formats.disrpt.rels_rows import COLUMNS, RelsFile, parse_row
from ..formats.disrpt.tokens import read_tokens, source_lines, split_columns, tags_of
from ..formats.json_lines import document_of
from ..formats.lines import content
from ..storage.files import Record

if TYPE_CHECKING:
    from datasets import Dataset, Features

# The layers of each kind of row that holds a whole document.
TREEBANK_KINDS = {
    "tree": ("edus", "tree"),
    "arguments": ("connectives", "relations", "transitions"),
}
SYNTAX = {"lemmas": 2, "upos": 3, "xpos": 4, "feats": 5, "heads": 6, "deprels": 7}
TEXT_COLUMNS = COLUMNS[1:-1]


def token_records(path: Path, kind: str, task: str) -> Iterator[Record]:
    """A row for each sentence of a `.conllu` file, or each document of a `.tok` file."""
    for document in read_tokens(path):
        block = source_lines(document)
        assert block is not None
        shared = {"doc_id": document.id, "masked": document.masked}
        labels = ["OBI".index(tag) for tag in tags_of(document, task)]
        starts = block.sentence_starts if kind == "conllu" else [0]
        for start, end in pairwise([*starts, len(labels)]):
            lines = block.word_lines[start:end]
            record = {"words": block.forms[start:end], "labels": labels[start:end]}
            if kind == "conllu":
                table = [split_columns(content(block.lines[index])) for index in lines]
                record |= {name: [row[n] for row in table] for name, n in SYNTAX.items()}
                record["heads"] = [_head(row[SYNTAX["heads"]]) for row in table]
            yield {**shared, "line": block.first_line + (lines[0] if lines else 0), **record}


def _head(text: str) -> int | None:
    return int(text) if text.isdecimal() else None


def relation_records(path: Path, labels: Sequence[str]) -> Iterator[Record]:
    """A row for each row of the file. A label that the inventory lacks becomes -1."""
    documents = read_rels(path)
    masked = {document.id for document in documents if document.masked}
    for document, relation, row in rows_in_order(documents):
        label = resolve_label(relation.label, row.cells["orig_label"], labels)
        yield {
            "doc_id": document.id,
            "line": row.number,
            "masked": document.id in masked,
            **{column: row.cells.get(column) for column in TEXT_COLUMNS},
            "file_label": relation.label,
            "label": -1 if label is None else labels.index(label),
        }


def document_record(document: Document, kind: str) -> Record:
    """Our JSON format, without the scores."""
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


def documents_of(dataset: Dataset) -> list[Document]:
    """The documents that the rows of a dataset come from, with the one layer that it labels."""
    columns = set(dataset.column_names)
    if {"corpus", "doc_id", "text", "words"} <= columns and columns & {"tree", "connectives"}:
        return list(map(_whole_document, dataset.to_list()))
    if not {"corpus", "doc_id"} <= columns or not columns & {"labels", "label"}:
        raise ValueError(f"Expected a dataset from load_corpus, not the columns {sorted(columns)}.")
    documents = []
    for corpus, group in groupby(dataset.to_list(), key=itemgetter("corpus")):
        convert = _related_documents if "label" in columns else _tagged_documents
        for document in convert(list(group), dataset.features):
            document.corpus = corpus
            documents.append(document)
    return documents


def _whole_document(record: Record) -> Document:
    absent: Record = {"sentences": None, "edus": [], "connectives": [], "relations": []}
    document = document_of({"version": JSON_VERSION, "id": record["doc_id"], **absent, **record})
    for item, relation in zip(record.get("relations", ()), document.relations, strict=True):
        relation._origin = TypedOrigin(item["rel_type"]) if item["rel_type"] else None
    document.relations = document.relations or document.build_links()
    return document


def _related_documents(records: list[Record], features: Features) -> list[Document]:
    names, file = features["label"].names, RelsFile(Path(records[0]["corpus"]), list(COLUMNS), [])
    rows = []
    for record in records:
        label = names[record["label"]] if record["label"] >= 0 else record["file_label"]
        cells = [record["doc_id"], *(record[column] or "_" for column in TEXT_COLUMNS), label]
        rows.append(parse_row(file, record["line"], "\n", cells))
    return documents_of_rows(rows)


def _tagged_documents(records: list[Record], features: Features) -> list[Document]:
    task = CONNECTIVES if "B-conn" in features["labels"].feature.names else SEGMENTATION
    by_id: dict[str, list[Record]] = {}
    for record in sorted(records, key=itemgetter("line")):
        by_id.setdefault(record["doc_id"], []).append(record)
    documents = []
    for name, rows in by_id.items():
        document = Document.from_words([word for row in rows for word in row["words"]], id=name)
        tags = ["OBI"[label] for row in rows for label in row["labels"]]
        set_spans(document, task, tags)
        if "upos" in features:
            set_sentences(document, accumulate((len(row["words"]) for row in rows[:-1]), initial=0))
            pairs = (zip(row["upos"], row["deprels"], strict=True) for row in rows)
            document.syntax = list(chain.from_iterable(pairs))
        documents.append(document)
    return documents
