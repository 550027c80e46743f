"""What a run tells its user at the end."""

import warnings
from collections.abc import Hashable, Mapping, Sequence
from typing import Any

from tabulate import tabulate

from ..core.tasks import (
    ARGUMENTS,
    ATTACHMENT,
    CAUSES,
    CONNECTIVES,
    RELATIONS,
    SEGMENTATION,
    SENTENCES,
    TRANSITIONS,
    TREE,
)
from ..metrics.significance import Sample, paired_test

_MEASURES = {
    SEGMENTATION: "Units, F1",
    CONNECTIVES: "Connectives, F1",
    SENTENCES: "Sentences, F1",
    RELATIONS: "Relation labels, accuracy",
    ATTACHMENT: "Attachment, accuracy",
    TREE: "Trees, Full",
    ARGUMENTS: "Arguments, F1",
    TRANSITIONS: "Transitions, F1",
    CAUSES: "Causes, F1",
}


def print_scores(scores: Mapping[str, Mapping[str, float]]) -> None:
    """A column of dev scores for each title."""
    tasks = [task for task in _MEASURES if all(task in own for own in scores.values())]
    rows = [[_MEASURES[task], *(100 * own[task] for own in scores.values())] for task in tasks]
    print(tabulate(rows, ["On dev", *scores], floatfmt=".2f"), flush=True)


def warn_of_harm(
    before: Sequence[Mapping[str, float]], after: Sequence[Mapping[str, float]]
) -> None:
    """Each has the scores of the same documents. A fall that chance explains is no harm."""
    harm = []
    for task in _MEASURES:
        pairs = [
            (a[task], b[task]) for a, b in zip(before, after, strict=True) if task in a.keys() & b
        ]
        ratios: dict[Hashable, Any] = {
            n: ((round(1000 * a), 1000), (round(1000 * b), 1000)) for n, (a, b) in enumerate(pairs)
        }
        test = paired_test([Sample(task, ratios)]) if ratios else None
        if test and test["difference"] < 0 and test["p_value"] < 0.05:
            harm.append(f"{task} by {-100 * test['difference']:.1f}")
    if harm:
        warnings.warn(
            f"Tuning did harm: on the average dev document, it lowered {' and '.join(harm)} "
            "points. More data may help, or a lower head_learning_rate, and learning_rate where "
            "the encoder is trained.",
            stacklevel=2,
        )
