"""A DISRPT file in, the same file with predicted labels out."""

import warnings
from collections.abc import Callable, Sequence
from dataclasses import replace
from itertools import compress
from operator import methodcaller
from pathlib import Path
from typing import Any

from ..document import Document
from ..files import write_text
from ..formats.io import WRITERS, format_of
from ..formats.rels import read_rels, texts_beside
from ..formats.tokens import labelled_tasks, read_tokens
from ..models.relations.classifier import ClassifierConfig
from ..progress import progress
from ..registry import corpus_of, find_corpus, masking_notice
from ..tasks import CONNECTIVES, RELATIONS, SEGMENTATION, WORD_TASKS
from .base import DiscoursePipeline
from .relations import label_relations


def predict_file(
    load: Callable[[str | None], DiscoursePipeline],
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
    parser = load(corpus or corpus_of(path))
    if not parser.model.config.knows(task):
        raise ValueError(f"This model was not trained for {task}.")
    readable = [bool(document.words) and not document.masked for document in documents]
    answer = label_relations if task == RELATIONS else methodcaller("tag", task)
    found = parser._stream(compress(documents, readable), {"corpus": corpus}, answer=answer)
    predicted = [
        next(found)
        if is_read
        else _with_default_labels(document, task, parser.model.config, corpus)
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


def _with_default_labels(
    document: Document, task: str, config: Any, corpus: str | None
) -> Document:
    if task == SEGMENTATION:
        whole = [(0, len(document.text))] if document.words else []
        return replace(document, edus=[document.span(*s) for s in document.sentences or whole])
    if task == CONNECTIVES:
        return replace(document, connectives=[])
    labels = config.relation_labels
    if isinstance(config, ClassifierConfig):
        labels = list(config.labels_for(corpus or document.corpus).values())
    label = "elaboration" if "elaboration" in labels else labels[0]
    return replace(document, relations=[replace(r, label=label) for r in document.relations])
