"""Judging a model on labelled documents: the official measures, and how well its scores fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import compress
from statistics import fmean

import torch
from torch import Tensor

from ..core.causes import overlap
from ..core.document import SAME_UNIT, Cause, Document, PartlyLabelled, is_link
from ..core.tasks import (
    ARGUMENTS,
    ATTACHMENT,
    CAUSES,
    CONNECTIVES,
    LINKS,
    RELATIONS,
    SEGMENTATION,
    SENTENCES,
    TASKS,
    TRANSITIONS,
    TREE,
)
from ..core.trees import join_same_units, later_parts
from ..corpora.registry import has_trees
from ..inference.decoding.scores import calibrated
from ..metrics.alignment import is_right, matched_causes, paired_transitions, within_sentences
from ..metrics.documents import attachment_scores, score_documents
from ..metrics.parses import links_by_place, score_parses
from ..models.layers.calibration import calibration_error, fit_curve
from ..models.parser.tree_targets import tree_to_learn

_MEASURES = {SEGMENTATION: "f_score", CONNECTIVES: "f_score", RELATIONS: "labels_accuracy"}
_WHOLE_MEASURES = {SENTENCES: "f_score", TREE: "full", ARGUMENTS: "overlap_second_level"}
_WHOLE_MEASURES |= {TRANSITIONS: "kind_and_sense", CAUSES: "overlap"}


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
        for task, key in _MEASURES.items():
            if any(counts := _have_labels(ours, task)):
                right, found = (list(compress(side, counts)) for side in (ours, theirs))
                by_task[task][name] = score_documents(right, found, task)[key]
        if has_trees(corpus) and (attachment := attachment_scores(ours, trees))["count"]:
            by_task[ATTACHMENT][name] = attachment["accuracy"]
    by_task = {task: by_task[task] for task in tasks}
    means = {task: fmean(scores.values()) for task, scores in by_task.items() if scores}
    if not means:
        raise ValueError(f"The evaluation documents have no labels for {' or '.join(tasks)}.")
    each = {f"{name}_{task}": x for task, scores in by_task.items() for name, x in scores.items()}
    counted = [means[task] for task in means if task != ATTACHMENT] or [means[ATTACHMENT]]
    return {"score": fmean(counted), **means, **each}


def _have_labels(gold: Sequence[Document], task: str) -> list[bool]:
    """For one of DISRPT's tasks. A corpus may hold annotations of several kinds."""
    if task != CONNECTIVES:
        return [bool(d.edus if task == SEGMENTATION else d.relations) for d in gold]
    # In a corpus of connectives, a document without any is labelled too.
    corpora = {document.corpus for document in gold if document.connectives}
    return [d.corpus in corpora and not isinstance(d, PartlyLabelled) for d in gold]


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
            ARGUMENTS: any(span.arg1 for span in ours.connectives),
            TRANSITIONS: ours.transitions and theirs.transitions is not None,
            CAUSES: ours.causes is not None and theirs.causes is not None,
        }
        if task == CAUSES and layers[task]:
            theirs = replace(theirs, causes=_judged_causes(ours, theirs))
        if layers[task]:
            sides = found.setdefault(ours.corpus or "data", ([], []))
            sides[0].append(replace(ours, id=number))
            sides[1].append(replace(theirs, id=number))
    return found


def _judged_causes(gold: Document, parse: Document) -> list[Cause]:
    """The corpora mark only what is signalled, and may leave some signals open."""
    unknown = gold.unknown if isinstance(gold, PartlyLabelled) else []
    causes = within_sentences(parse, parse)
    return [cause for cause in causes if cause.signal and not overlap([cause.signal], unknown)]


def _parse_outcomes(
    gold: Sequence[Document], parses: Sequence[Document]
) -> Iterator[tuple[str, float | None, bool]]:
    """The curve and the score of each judged part of the parses, and whether it is right."""

    def pairs(task: str) -> Iterator[tuple[Document, Document]]:
        for sides in _labelled_for(task, gold, parses).values():
            yield from zip(*sides, strict=True)

    for ours, theirs in pairs(TREE):
        known = links_by_place(ours)
        # Without a tree, a link has the score of its relation.
        for place, link in links_by_place(theirs).items() if theirs.tree else ():
            yield LINKS, link.score, place in known
        parts = {ours.edus[part].start_char for part in later_parts(ours)}
        for link in filter(is_link, theirs.relations):
            yield SAME_UNIT, link.score, link.source[0].start_char in parts
    for ours, theirs in pairs(TRANSITIONS):
        for right, guess in paired_transitions(ours, theirs):
            if guess:
                yield TRANSITIONS, guess.score, is_right(right, guess)
    for ours, theirs in pairs(CAUSES):
        for cause, is_found in zip(theirs.causes or (), matched_causes(ours, theirs), strict=True):
            yield CAUSES, cause.score, is_found


def parse_outcomes(
    gold: Sequence[Document], parses: Sequence[Document]
) -> dict[str, tuple[Tensor, Tensor]]:
    """For each curve of a whole parse, the scores and whether they were right."""
    found: dict[str, list[tuple[float, bool]]] = {}
    for curve, score, right in _parse_outcomes(gold, parses):
        if score is not None:
            found.setdefault(curve, []).append((score, right))
    return _as_tensors(found)


def _as_tensors(found: dict[str, list[tuple[float, bool]]]) -> dict[str, tuple[Tensor, Tensor]]:
    return {
        task: (torch.tensor([s for s, _ in pairs]), torch.tensor([r for _, r in pairs]))
        for task, pairs in found.items()
        if pairs
    }


def outcomes(
    gold: Sequence[Document], predicted: Sequence[Document]
) -> dict[str, tuple[Tensor, Tensor]]:
    """For each task, the score of every prediction and whether it was right.

    A task counts in the documents that label it. Predicted relations must join gold's units.
    """
    found: dict[str, list[tuple[float, bool]]] = {task: [] for task in TASKS}
    for task in TASKS:
        for ours, theirs in compress(zip(gold, predicted, strict=True), _have_labels(gold, task)):
            found[task] += [(s, r) for s, r in _judged(ours, theirs, task) if s is not None]
    return _as_tensors(found)


def _judged(gold: Document, predicted: Document, task: str) -> Iterator[tuple[float | None, bool]]:
    if task == SEGMENTATION:
        starts = {edu.start_char for edu in gold.edus}
        return ((edu.score, edu.start_char in starts) for edu in predicted.edus)
    if task == CONNECTIVES:
        spans = {(span.start_char, span.end_char) for span in gold.connectives}
        return ((s.score, (s.start_char, s.end_char) in spans) for s in predicted.connectives)
    pairs = zip(join_same_units(gold.relations), predicted.relations, strict=True)
    return ((theirs.score, theirs.label == ours.label) for ours, theirs in pairs)


def curves_of(tasks: Sequence[str]) -> list[str]:
    """The calibration curves that training these tasks outdates."""
    return [*tasks, *[LINKS, SAME_UNIT] * bool({TREE, RELATIONS, ATTACHMENT} & {*tasks})]


def fit_calibration(
    gold: Sequence[Document],
    predicted: Sequence[Document],
    parses: Sequence[Document],
    tasks: Sequence[str],
) -> tuple[dict[str, list[float]], dict[str, float]]:
    """Each task's curve, and the calibration errors without and with it."""
    found = outcomes(gold, predicted) if predicted else {}
    found = {task: found[task] for task in found if task in tasks}
    whole = parse_outcomes(gold, parses) if parses else {}
    found |= {curve: whole[curve] for curve in curves_of(tasks) if curve in whole}
    curves, errors = {}, {}
    for task, (scores, right) in found.items():
        curves[task] = fit_curve(scores, right)
        errors[f"{task}_uncalibrated_error"] = calibration_error(scores, right)
        fitted = torch.from_numpy(calibrated(scores.numpy(), curves[task]))
        errors[f"{task}_calibration_error"] = calibration_error(fitted, right)
    return curves, errors
