"""Judging a model on labelled documents: the official measures, and how well its scores fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from statistics import fmean

import torch
from torch import Tensor

from ..document import Document, as_connective
from ..inference.decoding.scores import calibrated
from ..metrics.documents import attachment_scores, score_documents
from ..metrics.parses import links_by_place, score_parses
from ..models.layers.calibration import calibration_error, fit_curve
from ..models.parser.tree_targets import tree_to_learn
from ..registry import has_trees
from ..tasks import (
    ARGUMENTS,
    ATTACHMENT,
    CONNECTIVES,
    LINKS,
    RELATIONS,
    SEGMENTATION,
    SENTENCES,
    TASKS,
    TREE,
)
from ..trees import join_same_units

_WHOLE_MEASURES = {SENTENCES: "f_score", TREE: "full", ARGUMENTS: "overlap_second_level"}


def measure(
    gold: Sequence[Document],
    predictions: Sequence[tuple[Document, Document]],
    tasks: Sequence[str],
    parses: Sequence[Document] = (),
) -> dict[str, float]:
    """Scores by corpus and task, each task's mean over corpora, and `score`: the mean of those.

    `parses` are whole parses from the words alone, for the tasks that DISRPT does not have.
    """
    by_task = {task: dict[str, float]() for task in (*TASKS, ATTACHMENT, *_WHOLE_MEASURES)}
    for task, key in _WHOLE_MEASURES.items() if parses else ():
        for name, sides in _labelled_for(task, gold, parses).items():
            by_task[task][name] = score_parses(*sides, task)[key]
    for corpus in dict.fromkeys(document.corpus for document in gold) if predictions else ():
        rows = [(g, *p) for g, p in zip(gold, predictions, strict=True) if g.corpus == corpus]
        ours, theirs, trees = zip(*rows, strict=True)
        name = corpus or "data"
        if any(document.edus for document in ours):
            by_task[SEGMENTATION][name] = score_documents(ours, theirs, SEGMENTATION)["f_score"]
        if any(document.connectives for document in ours):
            by_task[CONNECTIVES][name] = score_documents(ours, theirs, CONNECTIVES)["f_score"]
        if any(document.relations for document in ours):
            by_task[RELATIONS][name] = score_documents(ours, theirs, RELATIONS)["labels_accuracy"]
        if has_trees(corpus) and (attachment := attachment_scores(ours, trees))["count"]:
            by_task[ATTACHMENT][name] = attachment["accuracy"]
    by_task = {task: by_task[task] for task in tasks}
    means = {task: fmean(scores.values()) for task, scores in by_task.items() if scores}
    if not means:
        raise ValueError(f"The evaluation documents have no labels for {' or '.join(tasks)}.")
    each = {f"{name}_{task}": x for task, scores in by_task.items() for name, x in scores.items()}
    counted = [means[task] for task in means if task != ATTACHMENT] or [means[ATTACHMENT]]
    return {"score": fmean(counted), **means, **each}


def _labelled_for(
    task: str, gold: Sequence[Document], parses: Sequence[Document]
) -> dict[str, tuple[list[Document], list[Document]]]:
    """By corpus, the gold documents that have a layer, and their parses under the same ids."""
    with_trees = {document.corpus for document in gold if document.tree}
    found: dict[str, tuple[list[Document], list[Document]]] = {}
    for number, (ours, theirs) in enumerate(zip(gold, parses, strict=True)):
        if task == TREE and ours.corpus not in with_trees:
            ours = replace(ours, tree=tree_to_learn(ours))
        layers = {
            TREE: ours.tree and ours.tree.children,
            SENTENCES: theirs.sentences and ours.sentences,
            ARGUMENTS: any(as_connective(span).arg1 for span in ours.connectives),
        }
        if layers[task]:
            sides = found.setdefault(ours.corpus or "data", ([], []))
            sides[0].append(replace(ours, id=number))
            sides[1].append(replace(theirs, id=number))
    return found


def link_outcomes(gold: Sequence[Document], parses: Sequence[Document]) -> tuple[Tensor, Tensor]:
    """The score of each link of the parses, and whether gold has it with that label."""
    scores, right = [], []
    for ours, theirs in _labelled_for(TREE, gold, parses).values():
        for one, other in zip(ours, theirs, strict=True):
            known, places = set(links_by_place(one)), links_by_place(other)
            scores += [relation.score for relation in places.values()]
            right += [place in known for place in places]
    return torch.tensor(scores), torch.tensor(right)


def outcomes(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> dict[str, tuple[Tensor, Tensor]]:
    """For each task, the score of every prediction and whether it was right.

    A task counts in the corpora that label it. Predicted relations must join gold's units.
    """
    labelled = {(d.corpus, task) for d in gold for task, layer in _layers(d).items() if layer}
    found: dict[str, list[tuple[float, bool]]] = {task: [] for task in TASKS}
    for ours, theirs in zip(gold, predicted, strict=True):
        for task in TASKS:
            if (ours.corpus, task) in labelled:
                found[task] += [(s, r) for s, r in _judged(ours, theirs, task) if s is not None]
    return {
        task: (torch.tensor([s for s, _ in pairs]), torch.tensor([r for _, r in pairs]))
        for task, pairs in found.items()
        if pairs
    }


def _layers(document: Document) -> dict[str, Sequence[object]]:
    layers = document.edus, document.connectives, document.relations
    return dict(zip((SEGMENTATION, CONNECTIVES, RELATIONS), layers, strict=True))


def _judged(gold: Document, predicted: Document, task: str) -> Iterator[tuple[float | None, bool]]:
    if task == SEGMENTATION:
        starts = {edu.start_char for edu in gold.edus}
        return ((edu.score, edu.start_char in starts) for edu in predicted.edus)
    if task == CONNECTIVES:
        spans = {(span.start_char, span.end_char) for span in gold.connectives}
        return ((s.score, (s.start_char, s.end_char) in spans) for s in predicted.connectives)
    pairs = zip(join_same_units(gold.relations), predicted.relations, strict=True)
    return ((theirs.score, theirs.label == ours.label) for ours, theirs in pairs)


def fit_calibration(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    parses: Sequence[Document],
    tasks: Sequence[str],
) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Each task's curve, and the calibration errors without and with it."""
    found = outcomes(gold, predicted) if predicted else {}
    found = {task: found[task] for task in found if task in tasks}
    if parses and TREE in tasks:
        found[LINKS] = link_outcomes(gold, parses)
    curves, errors = {}, {}
    for task, (scores, right) in found.items():
        if len(scores):
            curves[task] = fit_curve(scores, right)
            errors[f"{task}_uncalibrated_error"] = calibration_error(scores, right)
            fitted = torch.from_numpy(calibrated(scores.numpy(), curves[task]))
            errors[f"{task}_calibration_error"] = calibration_error(fitted, right)
    return curves, errors
