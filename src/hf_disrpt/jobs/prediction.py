"""A DISRPT file in, the same file with predicted labels out."""

import warnings
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import compress
from pathlib import Path
from typing import Protocol

from ..document import Document
from ..files import write_text
from ..formats.io import WRITERS, format_of
from ..formats.rels import read_rels, source_row, texts_beside
from ..formats.tokens import labelled_tasks, read_tokens
from ..labels import RELATION_LABELS
from ..progress import progress
from ..registry import corpus_of, find_corpus, masking_notice
from ..tasks import CONNECTIVES, RELATIONS, SEGMENTATION, WORD_TASKS


class Labeller(Protocol):
    """What this job needs of a model."""

    def predict_layer(
        self, documents: Iterable[Document], task: str, corpus: str | None
    ) -> Iterator[Document]: ...

    def relation_labels(self, corpus: str | None) -> list[str]: ...


def predict_file(
    load: Callable[[str | None], Labeller],
    path: Path,
    output: Path,
    *,
    corpus: str | None = None,
    task: str | None = None,
    encoding: str = "utf-8",
) -> None:
    """`load` gives a corpus's pipeline. The file is read first, so that mistakes fail fast."""
    kind = format_of(path)
    if kind not in ("tok", "conllu", "rels"):
        raise ValueError(
            f"{path}: predict takes .tok, .conllu and .rels files. For text, use parse."
        )
    if task is not None and (task == RELATIONS) != (kind == "rels"):
        raise ValueError(f"{path}: a .{kind} file cannot hold labels for {task}.")
    if format_of(output) in WRITERS.keys() - {kind, "text"}:
        raise ValueError(f"{output}: predict writes the format that it reads, which is .{kind}.")
    if kind == "rels":
        documents = read_rels(path, texts_beside(path, encoding), encoding)
    else:
        documents = read_tokens(path, encoding)
    if not documents:
        raise ValueError(f"{path} is empty.")
    task = RELATIONS if kind == "rels" else task or _word_task(path, corpus, documents)
    if notice := masking_notice(documents, path, "It gets default labels."):
        warnings.warn(notice, stacklevel=2)
    if kind != "rels" and (others := labelled_tasks(documents) - {task}):
        warnings.warn(
            f"{path}: its labels for {others.pop()} are copied, not predicted.", stacklevel=2
        )
    model = load(corpus or corpus_of(path))
    readable = [bool(document.words) and not document.masked for document in documents]
    found = model.predict_layer(compress(documents, readable), task, corpus)
    labels = model.relation_labels(corpus or documents[0].corpus) if kind == "rels" else []
    _check_inventory(path, documents, labels)
    predicted = [
        next(found) if is_read else _with_default_labels(document, task, labels)
        for document, is_read in zip(progress(documents, "documents"), readable, strict=True)
    ]
    write_text(WRITERS[kind](predicted), output, encoding)


def _word_task(path: Path, corpus: str | None, documents: Sequence[Document]) -> str:
    known = find_corpus(corpus) or find_corpus(corpus_of(path))
    tasks = labelled_tasks(documents)
    if known:
        tasks = (tasks or set(WORD_TASKS)) & set(known.tasks)
    if len(tasks) != 1:
        raise ValueError(
            f"{path}: its corpus and its labels do not show one task. "
            "Add --task segmentation or --task connectives."
        )
    return tasks.pop()


def _check_inventory(path: Path, documents: Sequence[Document], labels: Sequence[str]) -> None:
    """A model of 2025 scores near zero against the labels that each corpus had in 2023."""
    relations = [relation for document in documents for relation in document.relations]
    if not relations or not set(labels) <= set(RELATION_LABELS):
        return
    given = [r.label for r in relations if r.label.strip() not in ("", "_")]
    is_of_2023 = (row := source_row(relations[0])) and "rel_type" not in row.cells
    if sum(name not in labels for name in given) > len(given) / 10 or (is_of_2023 and not given):
        warnings.warn(
            f"{path}: the model gives the 17 labels of DISRPT 2025, but this file follows its "
            "corpus's own, as those of 2023 do. Score it with `hf-disrpt score --labels unified`.",
            stacklevel=3,
        )


def _with_default_labels(document: Document, task: str, labels: Sequence[str]) -> Document:
    if task == SEGMENTATION:
        whole = [(0, len(document.text))] if document.words else []
        return replace(document, edus=[document.span(*s) for s in document.sentences or whole])
    if task == CONNECTIVES:
        return replace(document, connectives=[])
    label = "elaboration" if "elaboration" in labels else labels[0]
    return replace(document, relations=[replace(r, label=label) for r in document.relations])
