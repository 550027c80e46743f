"""What a run tells its user at the end."""

import warnings
from collections.abc import Mapping, Sequence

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
_LEAST_HARM = 0.001


def print_scores(columns: Mapping[str, Mapping[str, float]], tasks: Sequence[str]) -> None:
    rows = [
        [_MEASURES[task], *(100 * scores[f"eval_{task}"] for scores in columns.values())]
        for task in tasks
    ]
    print(tabulate(rows, ["On dev", *columns], floatfmt=".2f"), flush=True)


def report(before: Mapping[str, float], after: Mapping[str, float]) -> None:
    """The dev scores, beside those from `before` if it was a tuning run."""
    tasks = [task for task in _MEASURES if f"eval_{task}" in after]
    print_scores({"Before": before, "After": after} if before else {"Score": after}, tasks)
    falls = {task: before[f"eval_{task}"] - after[f"eval_{task}"] for task in tasks if before}
    if harm := [f"{t} by {100 * fall:.1f}" for t, fall in falls.items() if fall >= _LEAST_HARM]:
        warnings.warn(
            f"Tuning did harm: on dev, it lowered {' and '.join(harm)} points. More data may help, "
            "or a lower head_learning_rate, and learning_rate where the encoder is trained.",
            stacklevel=2,
        )
