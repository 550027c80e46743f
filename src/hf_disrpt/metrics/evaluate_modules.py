"""The official measures as `evaluate` metrics.

The folders in `modules/` load these classes by name, as do the copies that users have published.
"""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import evaluate
import numpy as np
from datasets import Features, List, Value

from ..core.document import Document
from ..core.tasks import (
    ARGUMENTS,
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
    WORD_TASKS,
)
from ..formats.disrpt.tokens import tag_of
from ..formats.json_lines import document_of
from .counts import Scores, relation_scores, tag_scores
from .parses import score_parses

IGNORED = -100
MODULES = Path(__file__).parent / "modules"


def load_metric(task: str, **kwargs: object) -> evaluate.EvaluationModule:
    """The metric for any task of `score`, such as "tree", through `evaluate.load`.

    Example:
        >>> load_metric("segmentation").compute(predictions=[[1, 0]], references=[[1, 1]])["recall"]
        0.5
    """
    if task not in (*TASKS, *PARSE_TASKS):
        raise ValueError(f"Unknown task {task!r}. Choose from {', '.join([*TASKS, *PARSE_TASKS])}.")
    return evaluate.load(str(MODULES / f"disrpt_{task}"), **kwargs)


class _DisrptMetric(evaluate.Metric):
    task: ClassVar[str]

    def _info(self) -> evaluate.MetricInfo:
        item = List(Value("string")) if self.task in WORD_TASKS else Value("string")
        return evaluate.MetricInfo(
            description=f"The measure of hf-disrpt for {self.task}.",
            citation="",
            inputs_description="Args: predictions and references, as the metric's card describes.",
            features=Features({"predictions": item, "references": item}),
        )

    def add(self, *, prediction: object = None, reference: object = None) -> None:
        """Add one prediction and its reference."""
        self.add_batch(predictions=[prediction], references=[reference])

    def add_batch(self, *, predictions: Iterable = (), references: Iterable = ()) -> None:
        """Add predictions and their references. Items whose reference is -100 are left out."""
        found, expected = self._clean(predictions, references)
        super().add_batch(predictions=found, references=expected)

    def _clean(self, predictions: Iterable, references: Iterable) -> tuple[list, list]:
        raise NotImplementedError

    def __call__(self, output: Any, compute_result: bool = True) -> dict[str, float]:
        """Be a `Trainer`'s `compute_metrics`: take logits or ids, and give flat figures."""
        predictions, references = (
            _as_array(value[0] if isinstance(value, tuple) else value)
            for value in (output.predictions, output.label_ids)
        )
        if predictions.ndim > references.ndim:
            predictions = predictions.argmax(-1)
        self.add_batch(predictions=predictions, references=references)
        scores = (self.compute() if compute_result else None) or {}
        return {key: value for key, value in scores.items() if not isinstance(value, dict)}


def _as_array(value: object) -> np.ndarray:
    return np.asarray(
        value.tolist() if hasattr(value, "tolist") and hasattr(value, "cpu") else value
    )


def _pairs(predictions: Iterable, references: Iterable) -> list[tuple[Any, Any]]:
    found, expected = (
        x.tolist() if hasattr(x, "tolist") else list(x) for x in (predictions, references)
    )
    if len(found) != len(expected):
        raise ValueError(f"Not aligned: {len(found)} predictions for {len(expected)} references.")
    return list(zip(found, expected, strict=True))


class _TagMetric(_DisrptMetric):
    def _clean(self, predictions: Iterable, references: Iterable) -> tuple[list, list]:
        rows = _pairs(predictions, references)
        if any(isinstance(side, str | int) for row in rows for side in row):
            raise ValueError("Expected a list of tags for each sentence or document.")
        kept = [[pair for pair in _pairs(*row) if pair[1] != IGNORED] for row in rows]
        return (
            [[self._tag(found) for found, _ in row] for row in kept],
            [[self._tag(expected) for _, expected in row] for row in kept],
        )

    def _tag(self, value: Any) -> str:
        letters = ["O", "B"] if self.task == SEGMENTATION else ["O", "B", "I"]
        if isinstance(value, str):
            tag = value if value in letters else tag_of(value, self.task)
        else:
            tag = letters[int(value)] if value in range(len(letters)) else None
        if tag is None:
            known = f"{', '.join(letters)}, their ids from 0, or DISRPT's labels"
            raise ValueError(f"{value!r} is not a tag for {self.task}. Use {known}.")
        return tag

    def _compute(self, predictions: list[list[str]], references: list[list[str]]) -> Scores:
        return tag_scores(*("".join(map("".join, side)) for side in (references, predictions)))


class SegmentationMetric(_TagMetric):
    """Precision, recall and F1 of unit boundaries."""

    task = SEGMENTATION


class ConnectivesMetric(_TagMetric):
    """Precision, recall and F1 of exact connective spans."""

    task = CONNECTIVES


class RelationsMetric(_DisrptMetric):
    """Accuracy of relation labels, with a report for each label."""

    task = RELATIONS

    def _clean(self, predictions: Iterable, references: Iterable) -> tuple[list, list]:
        pairs = [pair for pair in _pairs(predictions, references) if pair[1] != IGNORED]
        return [_label(found) for found, _ in pairs], [_label(expected) for _, expected in pairs]

    def _compute(
        self, predictions: list[str], references: list[str], label_names: list[str] | None = None
    ) -> Scores:
        names = {str(index): name for index, name in enumerate(label_names or ())}
        sides = [[names.get(label, label) for label in side] for side in (references, predictions)]
        if len({all(label.lstrip("-").isdecimal() for label in side) for side in sides}) > 1:
            raise ValueError("One side has ids and the other names. Pass label_names.")
        return relation_scores(*sides)


def _label(value: object) -> str:
    if isinstance(value, str):
        return value
    if not hasattr(value, "__index__"):
        raise ValueError(f"Expected a label's name or id, not {type(value).__name__}.")
    return str(int(value))


class _ParseMetric(_DisrptMetric):
    """Takes documents, or what their `to_dict` gives. They are kept as JSON until `compute`."""

    def _clean(self, predictions: Iterable, references: Iterable) -> tuple[list, list]:
        pairs = _pairs(predictions, references)
        return [_as_json(found) for found, _ in pairs], [_as_json(gold) for _, gold in pairs]

    def _compute(self, predictions: list[str], references: list[str]) -> Scores:
        # Ids are replaced, since the two lists are in the same order whatever they are named.
        gold, found = (
            [document_of(json.loads(text) | {"id": n}) for n, text in enumerate(side)]
            for side in (references, predictions)
        )
        return score_parses(gold, found, self.task)


def _as_json(document: object) -> str:
    if not isinstance(document, Document | dict | str):
        raise ValueError(f"Expected a Document or its JSON, not {type(document).__name__}.")
    record = document.to_dict() if isinstance(document, Document) else document
    return record if isinstance(record, str) else json.dumps(record)


class TreeMetric(_ParseMetric):
    """Parseval: span, nuclearity, relation and full."""

    task = TREE


class LinksMetric(_ParseMetric):
    """F1 of labelled and of unlabelled links."""

    task = LINKS


class ArgumentsMetric(_ParseMetric):
    """F1 of explicit connectives with both arguments and the sense."""

    task = ARGUMENTS


class SentencesMetric(_ParseMetric):
    """Precision, recall and F1 of sentence boundaries."""

    task = SENTENCES


class TransitionsMetric(_ParseMetric):
    """F1 of the kinds and senses between sentences."""

    task = TRANSITIONS


class CausesMetric(_ParseMetric):
    """F1 of causes whose two sides overlap gold's."""

    task = CAUSES
