"""Judging a model on labelled documents: the official measures, and how well its scores fit."""

from collections.abc import Iterator, Sequence
from statistics import fmean

import torch
from torch import Tensor

from ..document import Document
from ..metrics.documents import attachment_scores, score_documents
from ..models.layers.calibration import calibrated, calibration_error, fit_curve
from ..registry import has_trees
from ..tasks import ATTACHMENT, CONNECTIVES, RELATIONS, SEGMENTATION, TASKS
from ..trees import join_same_units


def measure(
    gold: Sequence[Document],
    predictions: Sequence[tuple[Document, Document]],
    tasks: Sequence[str],
) -> dict[str, float]:
    """Scores by corpus and task, each task's mean over corpora, and `score`: the mean of those."""
    by_task: dict[str, dict[str, float]] = {task: {} for task in (*TASKS, ATTACHMENT)}
    for corpus in dict.fromkeys(document.corpus for document in gold):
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
    return {"score": fmean(means[task] for task in TASKS if task in means), **means, **each}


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
    gold: Sequence[Document], predicted: Sequence[Document], tasks: Sequence[str]
) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Each task's curve, and the calibration errors without and with it."""
    curves, errors = {}, {}
    for task, (scores, right) in outcomes(gold, predicted).items():
        if task in tasks:
            curves[task] = fit_curve(scores, right)
            errors[f"{task}_uncalibrated_error"] = calibration_error(scores, right)
            fitted = calibrated(scores, curves[task])
            errors[f"{task}_calibration_error"] = calibration_error(fitted, right)
    return curves, errors
