"""`score`: two sets of documents, two files or two folders."""

import os
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from statistics import fmean

from ..core.document import Document, Relation, is_link
from ..core.labels import RELATION_LABELS
from ..core.tasks import (
    ARGUMENTS,
    CAUSES,
    PARSE_TASKS,
    RELATIONS,
    SEGMENTATION,
    TASKS,
    TREE,
    WORD_TASKS,
    spans_of,
)
from ..core.trees import reconciled
from ..corpora.registry import find_corpus, masking_notice, split_of
from ..corpora.relabelling import unify_labels
from ..formats.disrpt.tokens import labelled_tasks
from ..formats.folders import annotated_files, read_whole
from ..formats.io import as_list
from ..formats.kinds import READERS, TREE_FORMATS, format_of, input_format
from ..storage.files import PathLike
from .counts import Options, Scores, ratio, span_scores
from .documents import score_documents
from .parses import score_parses
from .published import beside_published

Source = PathLike | Document | Iterable[Document]

_FOLDER_FORMATS = ("tok", "conllu", "rels", *TREE_FORMATS)


def score(
    gold: Source,
    predicted: Source,
    *,
    task: str | None = None,
    no_boundary_edu: bool = False,
    skip_masked: bool = False,
    encoding: str = "utf-8",
    unified_labels: bool | None = None,
    by_document: bool = False,
) -> Scores:
    """The official DISRPT scores, or those of a whole parse, from 0 to 1.

    Inputs that are not aligned raise a `ValueError`.

    Args:
        gold: Documents, a file or a folder.
        predicted: The same. A file may have any name; in a folder it has its gold file's name.
        task: DISRPT's "segmentation", "connectives" or "relations"; or, for a parse with its own
            words and units, "tree", "links", "arguments", "sentences", "transitions" or
            "causes". By default, what gold is labelled for.
        no_boundary_edu: Leave out the boundaries at sentence starts, in `.conllu` files.
        skip_masked: Leave out the documents whose text is underscores.
        encoding: That of the files.
        unified_labels: Map both sides' relation labels to the 17 of 2025 first. By default that
            is done where the predictions have those and gold has others.
        by_document: Add the key `by_document`, a list with each document's `id` and scores.

    Returns:
        `precision`, `recall`, `f_score` and counts; for relations `labels_accuracy`,
        `labels_classification_report` and `types`. For folders, `files` has those of each file, and
        `means` has macro and micro means for each task, split and format. For a whole parse, the
        F1 of each measure, such as `span` and `full`, pooled over all documents.

    Example:
        >>> gold = Document.from_pair("We left", "because it rained.")
        >>> predicted = Document(gold.text, words=gold.words, edus=[gold.word_span(0, 6)])
        >>> score(gold, predicted, task="segmentation")["recall"]
        0.5
    """
    options = Options(no_boundary_edu, skip_masked, encoding, unified_labels, by_document)
    return score_sources(gold, predicted, task, options)


def score_sources(gold: Source, predicted: Source, task: str | None, options: Options) -> Scores:
    if task not in (None, *TASKS, *PARSE_TASKS):
        raise ValueError(f"Unknown task {task!r}. Choose from {', '.join([*TASKS, *PARSE_TASKS])}.")
    paths = [Path(side) for side in (gold, predicted) if isinstance(side, str | os.PathLike)]
    for path in paths:
        if not path.exists():
            raise FileNotFoundError(f"{path}: no such file or folder.")
    task = task or _parse_task_of(gold)
    if task in PARSE_TASKS:
        return _score_whole(gold, predicted, task, options)
    if any(path.is_dir() for path in paths):
        if len(paths) < 2 or not all(path.is_dir() for path in paths):
            raise ValueError("Give two files or two folders, not one of each.")
        return _score_folders(paths[0], paths[1], task, options)
    return _score_pair(gold, predicted, task, options)


def _parse_task_of(gold: Source) -> str | None:
    """The task of a treebank's file or folder, which DISRPT's formats and JSON leave open."""
    if not isinstance(gold, str | os.PathLike):
        return None
    kinds = set(map(input_format, _files(Path(gold))))
    tasks = {ARGUMENTS: {"pipe"}, CAUSES: {"ann"}, TREE: {*TREE_FORMATS}}
    return next((task for task in tasks if kinds and kinds <= tasks[task]), None)


def _files(path: Path) -> list[Path]:
    return annotated_files(path)[0] if path.is_dir() else [path]


def _score_whole(gold: Source, predicted: Source, task: str, options: Options) -> Scores:
    def documents(source: Source) -> list[Document]:
        if isinstance(source, str | os.PathLike):
            if not (files := _files(Path(source))):
                raise FileNotFoundError(f"{source} has no annotated files.")
            source = [d for file in files for d in read_whole(file, options.encoding)]
        return _documents(source, None, options)

    ours, theirs = documents(gold), documents(predicted)
    with _naming(gold, predicted):
        return {**score_parses(ours, theirs, task, options), "task": task}


@contextmanager
def _naming(*sides: Source) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        names = [str(side) for side in sides if isinstance(side, str | os.PathLike)]
        raise ValueError(f"{' and '.join(names)}: {error}" if names else error) from None


def _score_pair(gold: Source, predicted: Source, task: str | None, options: Options) -> Scores:
    names = [str(side) for side in (gold, predicted) if isinstance(side, str | os.PathLike)]
    kind = input_format(gold) if isinstance(gold, str | os.PathLike) else None
    if kind not in READERS:
        kind = None if task is None else "rels" if task == RELATIONS else "tok"
    expected = _documents(gold, kind, options)
    task = task or (RELATIONS if kind == "rels" else _task_of(expected, (names or ["Gold"])[0]))
    found = _documents(predicted, kind or ("rels" if task == RELATIONS else "tok"), options)
    is_mapped = options.unified_labels
    if is_mapped is None and task == RELATIONS and (is_mapped := _has_own_labels(expected, found)):
        message = "The predictions use the 17 labels of 2025, so gold's own are mapped to those"
        warnings.warn(f"{message}. To keep them, add --labels own.", stacklevel=4)
    if is_mapped:
        expected, found = _unified(expected, expected), _unified(found, expected)
    outcome = "It is counted, as the official scorer does, unless masked documents are skipped."
    notice = masking_notice(expected, (names or ["Gold"])[0], outcome)
    if notice and not options.skip_masked:
        warnings.warn(notice, stacklevel=4)
    with _naming(gold, predicted):
        scores = {**score_documents(expected, found, task, options), "task": task}
    if is_mapped and task == RELATIONS:
        scores["unified_labels"] = True
    if options.published and isinstance(gold, str | os.PathLike):
        changes = {
            "no sentence starts": options.no_boundary_edu and task == SEGMENTATION,
            "mapped labels": is_mapped and task == RELATIONS,
        }
        items = scores["labels_gold_count" if task == RELATIONS else "gold_count"]
        made = [change for change, is_made in changes.items() if is_made]
        scores["published"] = beside_published(Path(gold), expected, items, made)
    return scores


def _documents(source: Source, fallback: str | None, options: Options) -> list[Document]:
    if isinstance(source, str | os.PathLike):
        kind = input_format(source) if input_format(source) in READERS else fallback
        if kind is None:
            raise ValueError(f"{source}: the extension shows no format. Name the task.")
        source = READERS[kind](Path(source), encoding=options.encoding)
    return list(map(reconciled, as_list(source)))


def _unified(documents: list[Document], gold: list[Document]) -> list[Document]:
    """Gold's `orig_label` helps to map a right label, and never turns a wrong one into that."""
    rows = (r for document in gold for r in document.relations if not is_link(r))

    def copy(r: Relation) -> Relation:
        right = r if is_link(r) else next(rows, r)
        return replace(r, fine_label=right.fine_label if r.label == right.label else None)

    copies = [replace(d, relations=list(map(copy, d.relations)), _settled=None) for d in documents]
    unify_labels(copies)
    return copies


def _has_own_labels(gold: list[Document], predicted: list[Document]) -> bool:
    """Whether gold follows a corpus's own labels, as in 2023, and the predictions the 17."""
    ours, theirs = (
        [r.label.strip().lower() for d in side for r in d.relations if not is_link(r)]
        for side in (gold, predicted)
    )
    # Some of the 17, such as elaboration, are labels of 2023 corpora too.
    is_unified = {*theirs} <= {*RELATION_LABELS, "_"} and not {*theirs} <= {*ours, "_"}
    return (
        is_unified and sum(label not in (*RELATION_LABELS, "_") for label in ours) > len(ours) / 10
    )


def _task_of(gold: Sequence[Document], name: str) -> str:
    present = {task for task in WORD_TASKS if any(spans_of(document, task) for document in gold)}
    if any(document.relations for document in gold):
        present.add(RELATIONS)
    present = present or labelled_tasks(gold)
    if len(present) > 1 and (corpus := find_corpus(gold[0].corpus)):
        present &= set(corpus.tasks)
    if not present:
        raise ValueError(f"{name} has no labels to score against.")
    if len(present) > 1:
        raise ValueError(f"{name} has labels for {' and '.join(sorted(present))}. Name the task.")
    return present.pop()


def _score_folders(gold: Path, predicted: Path, task: str | None, options: Options) -> Scores:
    files: dict[str, Scores] = {}
    groups: dict[tuple[str, str, str], dict[str, Scores]] = {}
    for ours, theirs in _matching_files(gold, predicted):
        is_tree = format_of(ours) in TREE_FORMATS  # which has both units and relations
        if not task if is_tree else task and (task == RELATIONS) != (format_of(ours) == "rels"):
            continue
        # Only .conllu files have sentences, and the official scorer leaves the others as they are.
        leaves_out = options.no_boundary_edu and format_of(ours) == "conllu"
        scores = _score_pair(
            ours, theirs, task if is_tree else None, replace(options, no_boundary_edu=leaves_out)
        )
        if task in (None, scores["task"]):
            file = ours.relative_to(gold).as_posix()
            files[file] = groups.setdefault((scores["task"], *_kind(ours)), {})[file] = scores
    if not files:
        raise ValueError(f"{predicted} has no {task or '.tok, .conllu or .rels'} files to score.")
    means = [
        {"task": name, "split": split, "format": kind, "files": [*group], **_means(name, group)}
        for (name, split, kind), group in sorted(groups.items())
    ]
    return {"files": files, "means": means}


def _kind(path: Path) -> tuple[str, str]:
    return split_of(path), format_of(path)


def _matching_files(gold: Path, predicted: Path) -> list[tuple[Path, Path]]:
    ours, theirs = (
        [path for path in sorted(folder.rglob("*")) if format_of(path) in _FOLDER_FORMATS]
        for folder in (gold, predicted)
    )
    if gold.resolve() in predicted.resolve().parents:  # or predictions would be their own gold
        ours = [path for path in ours if predicted.resolve() not in path.resolve().parents]
    elif predicted.resolve() in gold.resolve().parents:
        theirs = [path for path in theirs if gold.resolve() not in path.resolve().parents]
    pairs: dict[Path, Path] = {}
    for path in theirs:
        same_place = gold / path.relative_to(predicted)
        matches = [same_place] if same_place in ours else [p for p in ours if p.name == path.name]
        if len(matches) != 1:
            raise ValueError(f"{path}: {gold} has {len(matches)} files of this name, not one.")
        if pairs.setdefault(matches[0], path) != path:
            raise ValueError(f"{path} and {pairs[matches[0]]} are predictions for the same file.")
    kinds = {_kind(path) for path in pairs}
    if missing := [path.name for path in ours if path not in pairs and _kind(path) in kinds]:
        warnings.warn(
            f"Not in the means, having no prediction: {', '.join(missing)}.", stacklevel=5
        )
    return list(pairs.items())


def _means(task: str, files: dict[str, Scores]) -> dict[str, Scores]:
    group = files.values()

    def total(key: str) -> int:
        return sum(scores[key] for scores in group)

    if task == RELATIONS:
        keys = ["labels_accuracy"]
        micro = {"labels_accuracy": ratio(total("correct_count"), total("labels_gold_count"))}
    else:
        keys = ["precision", "recall", "f_score"]
        micro = span_scores(*map(total, ["correct_count", "gold_count", "pred_count", "tok_count"]))
    return {"macro": {key: fmean(scores[key] for scores in group) for key in keys}, "micro": micro}
