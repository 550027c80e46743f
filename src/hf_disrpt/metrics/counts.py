"""The official DISRPT measures, as pure functions of tags and labels."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import accumulate
from statistics import fmean

from ..core.tasks import ARGUMENTS, CAUSES, LINKS, RELATIONS, TRANSITIONS, TREE
from ..storage.files import Record

Scores = Record


@dataclass(frozen=True)
class Options:
    """Those of `score`, and those that only the commands use."""

    no_boundary_edu: bool = False
    skip_masked: bool = False
    encoding: str = "utf-8"
    unified_labels: bool | None = None
    by_document: bool = False
    published: bool = False  # adds the key `published` for each of DISRPT's files
    mistakes: bool = False  # adds the key `mistakes`, for the report
    gum_classes: bool = True  # or else a tree is scored on DISRPT's labels even where it has GUM's


DEFAULTS = Options()


def check_something_is_left(count: int, items: str, options: Options) -> None:
    if not count:
        raise ValueError(
            f"There are no {'unmasked ' if options.skip_masked else ''}{items} to score."
        )


def ratio(part: float, whole: float) -> float:
    return part / whole if whole else 0.0


def _precision_recall_f(correct: int, gold: int, predicted: int) -> tuple[float, float, float]:
    return ratio(correct, predicted), ratio(correct, gold), ratio(2 * correct, gold + predicted)


def span_scores(correct: int, gold: int, predicted: int, words: int) -> Scores:
    precision, recall, f_score = _precision_recall_f(correct, gold, predicted)
    return {
        "tok_count": words,
        "gold_count": gold,
        "pred_count": predicted,
        "precision": precision,
        "recall": recall,
        "f_score": f_score,
        "correct_count": correct,
    }


def main_measure(task: str) -> str:
    """The key of the one figure that stands for a task."""
    others = {RELATIONS: "labels_accuracy", TREE: "full", LINKS: "labelled", ARGUMENTS: "overlap"}
    others |= {TRANSITIONS: "kind_and_sense", CAUSES: "overlap"}
    return others.get(task, "f_score")


def measures_of(scores: Scores) -> dict[str, tuple[float, float, float]]:
    """The precision, recall and F1 of each measure in the scores of a whole parse."""
    if "f_score" in scores:
        return {"boundary": (scores["precision"], scores["recall"], scores["f_score"])}
    return {
        name: (p, scores["recall"][name], scores[name]) for name, p in scores["precision"].items()
    }


def confusion(gold: Sequence[str], predicted: Sequence[str]) -> dict[str, dict[str, int]]:
    """For each gold label, how often each label was predicted."""
    table: dict[str, dict[str, int]] = {}
    for (ours, theirs), count in sorted(Counter(zip(gold, predicted, strict=True)).items()):
        table.setdefault(ours, {})[theirs] = count
    return table


def tag_scores(gold: Sequence[str], predicted: Sequence[str]) -> Scores:
    """Precision, recall and F1 over exact spans. In segmentation, each word tagged B is one."""
    if len(gold) != len(predicted):
        raise ValueError(f"{len(gold)} gold tags, but {len(predicted)} predicted.")
    expected, found = _official_spans(gold), _official_spans(predicted)
    return span_scores(len(expected & found), len(expected), len(found), len(gold))


def scores_by_part(gold: str, predicted: str, sizes: Sequence[int]) -> list[Scores]:
    """The scores of each run of words, in either task. Their counts add up to the whole's.

    Spans are found in the whole, because a stray I reaches into the next document.
    """
    expected, found = _official_spans(gold), _official_spans(predicted)
    ends = list(accumulate(sizes))
    correct, ours, theirs = (
        Counter(bisect_right(ends, first) for first, _ in spans)
        for spans in (expected & found, expected, found)
    )
    return [span_scores(correct[n], ours[n], theirs[n], size) for n, size in enumerate(sizes)]


def _official_spans(tags: Sequence[str]) -> set[tuple[int, int]]:
    """First and last word of each connective, as the official scorer sees them.

    There a stray I makes no span, but becomes the end of the next connective if that has one word.
    Thai gold has such tags, so published scores can be reproduced only with this defect.
    """
    spans, first, last_inside = set(), None, None
    for index, tag in enumerate([*tags, "O"]):
        if tag == "I":
            last_inside = index
            continue
        if first is not None:
            spans.add((first, first if last_inside is None else last_inside))
            last_inside = None
        first = index if tag == "B" else None
    return spans


def relation_scores(gold: Sequence[str], predicted: Sequence[str]) -> Scores:
    """Accuracy, and a report in scikit-learn's layout over the labels that gold has."""
    correct = Counter(g for g, p in zip(gold, predicted, strict=True) if g == p)
    support, guesses = Counter(gold), Counter(predicted)
    labels = sorted(support)
    rows = [_precision_recall_f(correct[name], support[name], guesses[name]) for name in labels]
    report: Scores = {
        name: _entry(row, support[name]) for name, row in zip(labels, rows, strict=True)
    }
    if labels:
        known = sum(guesses[name] for name in labels)
        if known == len(predicted):
            report["accuracy"] = ratio(correct.total(), len(gold))
        else:
            pooled = _precision_recall_f(correct.total(), len(gold), known)
            report["micro avg"] = _entry(pooled, len(gold))
        columns, weights = list(zip(*rows, strict=True)), [support[name] for name in labels]
        report["macro avg"] = _entry(map(fmean, columns), len(gold))
        report["weighted avg"] = _entry((fmean(values, weights) for values in columns), len(gold))
    return {
        "labels_accuracy": ratio(correct.total(), len(gold)),
        "labels_gold_count": len(gold),
        "labels_classification_report": report,
        "correct_count": correct.total(),
        "confusion": confusion(gold, predicted),
    }


def _entry(values: Iterable[float], support: int) -> Scores:
    entry = dict(zip(("precision", "recall", "f1-score"), values, strict=True))
    return {**entry, "support": support}
