"""Judging a model on labelled documents: the official measures, and how well its scores fit."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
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
    PARSE_TASKS,
    RELATIONS,
    SEGMENTATION,
    SENTENCES,
    TASKS,
    TRANSITIONS,
    TREE,
    spans_of,
)
from ..core.trees import join_same_units, later_parts, listed_heads
from ..corpora.registry import has_trees
from ..formats.disrpt.tokens import labelled_tasks
from ..inference.decoding.scores import calibrated
from ..metrics.alignment import (
    Places,
    is_right,
    matched_causes,
    paired_transitions,
    within_sentences,
)
from ..metrics.counts import main_measure
from ..metrics.documents import attachment_scores, score_documents
from ..metrics.parses import links_by_place, score_parses
from ..models.layers.calibration import calibration_error, fit_curve
from ..models.parser.tree_targets import tree_to_learn


def measure(
    gold: Sequence[Document],
    predictions: Sequence[tuple[Document, Document]],
    tasks: Sequence[str],
    parses: Sequence[Document] = (),
) -> dict[str, float]:
    """Scores by corpus and task, each task's mean over corpora, and `score`: the mean of those.

    `parses` are whole parses from the words alone, for the tasks that DISRPT does not have.
    """
    layers, trees = ([pair[side] for pair in predictions] for side in (0, 1))
    by_task = {}
    for task in tasks:
        found = parses if task in PARSE_TASKS else trees if task == ATTACHMENT else layers
        corpora = _labelled_for(task, gold, found)
        by_task[task] = {name: _main_score(*sides, task) for name, sides in corpora.items()}
    means = {task: fmean(scores.values()) for task, scores in by_task.items() if scores}
    if not means:
        raise ValueError(f"The evaluation documents have no labels for {' or '.join(tasks)}.")
    each = {f"{name}_{task}": x for task, scores in by_task.items() for name, x in scores.items()}
    counted = [means[task] for task in means if task != ATTACHMENT] or [means[ATTACHMENT]]
    return {"score": fmean(counted), **means, **each}


def _main_score(gold: Sequence[Document], predicted: Sequence[Document], task: str) -> float:
    if task == ATTACHMENT:
        return attachment_scores(gold, predicted)["accuracy"]
    scores = (score_documents if task in TASKS else score_parses)(gold, predicted, task)
    return scores["overlap_second_level" if task == ARGUMENTS else main_measure(task)]


def _labelled_for(
    task: str, gold: Sequence[Document], predicted: Sequence[Document]
) -> dict[str, tuple[list[Document], list[Document]]]:
    """By corpus, the gold documents that have a layer, and their predictions under the same ids.

    A corpus may hold annotations of several kinds.
    """
    with_trees = {document.corpus for document in gold if document.tree}
    with_connectives = {document.corpus for document in gold if document.connectives}
    found: dict[str, tuple[list[Document], list[Document]]] = {}
    for number, (ours, theirs) in enumerate(zip(gold, predicted, strict=True) if predicted else ()):
        if task == TREE and ours.corpus not in with_trees:
            ours = replace(ours, tree=tree_to_learn(ours))
        # As in training, a corpus's name or a file's labels show that a document has none.
        is_read = ours.corpus or ours.connectives or CONNECTIVES in labelled_tasks([ours])
        is_read = is_read and not isinstance(ours, PartlyLabelled)
        layers = {
            SEGMENTATION: ours.edus,
            CONNECTIVES: is_read and ours.corpus in with_connectives,
            RELATIONS: ours.relations,
            ATTACHMENT: task == ATTACHMENT and has_trees(ours.corpus) and listed_heads(ours),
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


def outcomes(
    gold: Sequence[Document], predicted: Sequence[Document], tasks: Sequence[str] = TASKS
) -> dict[str, tuple[Tensor, Tensor]]:
    """For each curve of these tasks, the score of every prediction and whether it was right.

    A task counts in the documents that label it. Predicted relations must join gold's units.
    """
    found: dict[str, tuple[list[float], list[bool]]] = {}
    for task in tasks:
        corpora = _labelled_for(task, gold, predicted).values()
        for pair in (pair for sides in corpora for pair in zip(*sides, strict=True)):
            for curve, score, right in _judged(*pair, task):
                if score is not None:
                    own = found.setdefault(curve, ([], []))
                    own[0].append(score)
                    own[1].append(right)
    return {curve: (torch.tensor(a), torch.tensor(b)) for curve, (a, b) in found.items()}


def _judged(
    gold: Document, predicted: Document, task: str
) -> Iterator[tuple[str, float | None, bool]]:
    """The curve and the score of each prediction, and whether it is right."""
    ours, theirs = Places(gold), Places(predicted)
    if task == RELATIONS:
        for row, guess in zip(join_same_units(gold.relations), predicted.relations, strict=True):
            yield task, guess.score, guess.label == row.label
    elif task == TREE:
        known = links_by_place(gold)
        # Without a tree, a link has the score of its relation.
        for place, link in links_by_place(predicted).items() if predicted.tree else ():
            yield LINKS, link.score, place in known
        parts = {ours(gold.edus[part])[0] for part in later_parts(gold)}
        for link in filter(is_link, predicted.relations):
            yield SAME_UNIT, link.score, theirs(link.source[0])[0] in parts
    elif task == TRANSITIONS:
        pairs = paired_transitions(gold, predicted)
        yield from ((task, b.score, is_right(a, b)) for a, b in pairs if b)
    elif task == CAUSES:
        causes = zip(predicted.causes or (), matched_causes(gold, predicted), strict=True)
        yield from ((task, cause.score, right) for cause, right in causes)
    else:
        edges = 1 if task == SEGMENTATION else 2  # a unit is known by its start
        spans = {ours(span)[:edges] for span in spans_of(gold, task)}
        yield from ((task, s.score, theirs(s)[:edges] in spans) for s in spans_of(predicted, task))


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
    found = outcomes(gold, predicted, [task for task in TASKS if task in tasks])
    whole = outcomes(gold, parses, [TREE, TRANSITIONS, CAUSES])
    found |= {curve: whole[curve] for curve in curves_of(tasks) if curve in whole}
    curves, errors = {}, {}
    for task, (scores, right) in found.items():
        curves[task] = fit_curve(scores, right)
        errors[f"{task}_uncalibrated_error"] = calibration_error(scores, right)
        fitted = torch.from_numpy(calibrated(scores.numpy(), curves[task]))
        errors[f"{task}_calibration_error"] = calibration_error(fitted, right)
    return curves, errors
