"""The official measures of a model on labelled documents, by corpus and task."""

from collections.abc import Sequence
from dataclasses import replace
from statistics import fmean

from ..document import Document
from ..metrics.documents import attachment_scores, score_documents
from ..models.parser.predictor import ParserPredictor
from ..models.predictor import Predictor
from ..models.relations.predictor import RelationPredictor
from ..registry import has_trees
from ..tasks import ATTACHMENT, CONNECTIVES, RELATIONS, SEGMENTATION, TASKS
from ..trees import join_same_units


def predict_layers(predictor: Predictor) -> list[tuple[Document, Document]]:
    """The model's predictions for each gold document, and a parser's tree over its gold units."""
    gold = predictor.documents
    if not isinstance(predictor, RelationPredictor | ParserPredictor):
        return list(zip(predictor.tag(predictor.model.config.task), gold, strict=True))
    labelled = predictor.label([join_same_units(document.relations) for document in gold])
    if isinstance(predictor, RelationPredictor):
        return [(replace(d, relations=rows), d) for d, rows in zip(gold, labelled, strict=True)]
    layers = zip(predictor.parse(), predictor.edus(), labelled, strict=True)
    return [(replace(tree, edus=edus, relations=rows), tree) for tree, edus, rows in layers]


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
