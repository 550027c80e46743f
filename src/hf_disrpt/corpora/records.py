"""The rows of our datasets: their features, and how files become rows and rows documents."""

from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, groupby, pairwise
from operator import itemgetter
from pathlib import Path

from datasets import ClassLabel, Dataset, Features, List, Value

from ..core.document import Document, set_sentences
from ..core.labels import resolve_label
from ..core.tasks import CONNECTIVES, SEGMENTATION, set_spans
from ..formats.disrpt.rels import documents_of_rows, read_rels, rows_in_order
from ..formats.disrpt.rels_rows import COLUMNS, RelsFile, parse_row
from ..formats.disrpt.tokens import read_tokens, source_lines, split_columns, tags_of
from ..formats.lines import content
from ..storage.files import Record
from .treebanks.rows import TREEBANK_KINDS, document_of_record

TAG_NAMES = {SEGMENTATION: ["O", "B-seg"], CONNECTIVES: ["O", "B-conn", "I-conn"]}
_SYNTAX = {"lemmas": 2, "upos": 3, "xpos": 4, "feats": 5, "heads": 6, "deprels": 7}
_TEXT_COLUMNS = COLUMNS[1:-1]


def features(kind: str, labels: Sequence[str]) -> Features:
    if kind in TREEBANK_KINDS:
        return _document_features(kind)
    text, number, label = Value("string"), Value("int32"), ClassLabel(names=list(labels))
    shared = {"corpus": text, "doc_id": text, "line": number, "masked": Value("bool")}
    if kind == "rels":
        cells = dict.fromkeys(_TEXT_COLUMNS, text)
        return Features({**shared, **cells, "file_label": text, "label": label})
    syntax = {name: List(number if name == "heads" else text) for name in _SYNTAX}
    return Features(
        {
            **shared,
            "words": List(text),
            **(syntax if kind == "conllu" else {}),
            "labels": List(label),
        }
    )


def _document_features(kind: str) -> Features:
    """The fields of our JSON format, but for the scores."""
    text, number = Value("string"), Value("int32")
    offsets, place = List(List(number)), {"start_char": number, "end_char": number}
    span, labels = {**place, "text": text}, {"label": text, "fine_label": text}
    shared = {"corpus": text, "doc_id": text, "masked": Value("bool"), "text": text}
    shared |= dict.fromkeys(("words", "sentences", "paragraphs"), offsets)
    if kind == "tree":
        node = {**place, "parent": number, "nuclearity": text, **labels}
        return Features({**shared, "edus": List(span), "tree": List(node)})
    meaning = {"sense": text, "other_senses": List(text), "arg1": offsets, "arg2": offsets}
    link = {"source": offsets, "target": offsets, "directed": Value("bool"), **labels}
    relation = {**link, "rel_type": text}
    transition = {"arg1": List(number), "arg2": List(number), "kind": text, "sense": text}
    layers = {"connectives": span | meaning, "relations": relation, "transitions": transition}
    return Features(shared | {name: List(item) for name, item in layers.items()})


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
                record |= {name: [row[n] for row in table] for name, n in _SYNTAX.items()}
                record["heads"] = [_head(row[_SYNTAX["heads"]]) for row in table]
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
            **{column: row.cells.get(column) for column in _TEXT_COLUMNS},
            "file_label": relation.label,
            "label": -1 if label is None else labels.index(label),
        }


def documents_of(dataset: Dataset) -> list[Document]:
    """The documents that the rows of a dataset come from, with the one layer that it labels."""
    columns = set(dataset.column_names)
    if {"corpus", "doc_id", "text", "words"} <= columns and columns & {"tree", "connectives"}:
        return list(map(document_of_record, dataset.to_list()))
    if not {"corpus", "doc_id"} <= columns or not columns & {"labels", "label"}:
        raise ValueError(f"Expected a dataset from load_corpus, not the columns {sorted(columns)}.")
    documents = []
    for corpus, group in groupby(dataset.to_list(), key=itemgetter("corpus")):
        convert = _related_documents if "label" in columns else _tagged_documents
        for document in convert(list(group), dataset.features):
            document.corpus = corpus
            documents.append(document)
    return documents


def _related_documents(records: list[Record], features: Features) -> list[Document]:
    names, file = features["label"].names, RelsFile(Path(records[0]["corpus"]), list(COLUMNS), [])
    rows = []
    for record in records:
        label = names[record["label"]] if record["label"] >= 0 else record["file_label"]
        cells = [record["doc_id"], *(record[column] or "_" for column in _TEXT_COLUMNS), label]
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
