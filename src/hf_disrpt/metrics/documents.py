"""Scores of predicted documents against gold ones, aligned by position as the official scorer's."""

import warnings
from collections import Counter
from collections.abc import Sequence
from itertools import accumulate, compress, pairwise

from ..core.document import Document, Relation, sentence_starts
from ..core.tasks import RELATIONS, SEGMENTATION, spans_of
from ..core.trees import listed_heads
from ..formats.disrpt.rels import in_file_order, source_row, type_of
from ..formats.disrpt.tokens import labelled_tasks, tags_of
from .alignment import unit_starts
from .counts import (
    DEFAULTS,
    Options,
    Scores,
    check_something_is_left,
    confusion,
    ratio,
    relation_scores,
    scores_by_part,
    tag_scores,
)
from .report import relation_mistake, word_mistakes


def score_documents(
    gold: Sequence[Document], predicted: Sequence[Document], task: str, options: Options = DEFAULTS
) -> Scores:
    if task == RELATIONS:
        return _score_relations(gold, predicted, options)
    if task not in labelled_tasks(gold) and not any(spans_of(doc, task) for doc in gold):
        raise ValueError(f"Gold has no labels for {task}.")
    _check_words(gold, predicted)
    expected, found = ("".join(tags_of(doc, task) for doc in side) for side in (gold, predicted))
    is_scored = [not (options.skip_masked and document.masked) for document in gold]
    scored = list(compress(gold, is_scored))
    sizes = [len(document.words) for document in scored]
    check_something_is_left(sum(sizes), "words", options)
    if options.no_boundary_edu and task == SEGMENTATION:
        if any(document.sentences is None for document in gold):
            message = "Gold has no sentences, so every boundary counts. Use the .conllu file."
            warnings.warn(message, stacklevel=2)
        starts = [start for document in gold for start in _starts_sentence(document)]
        expected, found = (
            "".join("O" if start else tag for tag, start in zip(tags, starts, strict=True))
            for tags in (expected, found)
        )
    keep = [flag for flag, doc in zip(is_scored, gold, strict=True) for _ in doc.words]
    expected, found = ("".join(compress(tags, keep)) for tags in (expected, found))
    scores = {**tag_scores(expected, found), "confusion": confusion(expected, found)}
    if options.by_document:
        parts = zip(scored, scores_by_part(expected, found, sizes), strict=True)
        scores["by_document"] = [{"id": document.id, **part} for document, part in parts]
    if options.mistakes:
        scores["mistakes"] = [
            mistake
            for document, (a, b) in zip(scored, pairwise([0, *accumulate(sizes)]), strict=True)
            for mistake in word_mistakes(document, expected[a:b], found[a:b])
        ]
    return scores


def _starts_sentence(document: Document) -> list[bool]:
    starts = set(sentence_starts(document) or [])
    return [index in starts for index in range(len(document.words))]


def _check_words(gold: Sequence[Document], predicted: Sequence[Document]) -> None:
    expected = [(doc.id, n, form) for doc in gold for n, form in enumerate(doc.forms, start=1)]
    found = [form for document in predicted for form in document.forms]
    # A masked word may be compared with its restored form.
    differences = [
        f"word {number} of {name} is {form!r} in gold and {other!r} in the prediction"
        for (name, number, form), other in zip(expected, found, strict=False)
        if form != other and form.strip("_") and other.strip("_")
    ]
    _check_alignment(len(expected), len(found), "words", differences)


def _check_alignment(gold: int, predicted: int, items: str, differences: list[str]) -> None:
    first = f" First difference: {differences[0]}." if differences else ""
    if gold != predicted:
        raise ValueError(
            f"Not aligned: gold has {gold} {items}, the prediction {predicted}.{first}"
        )
    # Upstream's own .tok and .conllu files spell a few words differently; more is a shift.
    if len(differences) > (gold // 100 if items == "words" else 0):
        raise ValueError(f"Not aligned: {len(differences)} of {gold} {items} differ.{first}")
    if differences:
        warnings.warn(f"{len(differences)} of {gold} {items} differ.{first}", stacklevel=2)


def _score_relations(
    gold: Sequence[Document], predicted: Sequence[Document], options: Options
) -> Scores:
    expected, found = in_file_order(gold), in_file_order(predicted)
    differences = [
        f"relation {number}, in {ours[0].id}, joins other units in the prediction"
        for number, (ours, theirs) in enumerate(zip(expected, found, strict=False), start=1)
        if not _same_units(*ours, *theirs)
    ]
    _check_alignment(len(expected), len(found), "relations", differences)
    skipped = {id(document) for document in gold if options.skip_masked and document.masked}
    rows = [
        (document, ours, theirs.label)
        for (document, ours), (_, theirs) in zip(expected, found, strict=True)
        if id(document) not in skipped
    ]
    pairs = [(relation, label) for _, relation, label in rows]
    check_something_is_left(len(pairs), "relations", options)
    if all(relation.label.strip() in ("", "_") for relation, _ in pairs):
        raise ValueError("The gold relations have no labels.")
    for relation, label in pairs:
        if relation.label != label and relation.label.strip().lower() == label.strip().lower():
            message = f"{label!r} and gold's {relation.label!r} differ only in case or spacing"
            warnings.warn(f"{message}. The official scorer counts that as wrong.", stacklevel=2)
            break
    kinds = Counter(type_of(relation) for relation, _ in pairs)
    hits = Counter(type_of(relation) for relation, label in pairs if relation.label == label)
    scores = relation_scores([r.label for r, _ in pairs], [label for _, label in pairs])
    scores["types"] = {
        kind: {"accuracy": hits[kind] / kinds[kind], "gold_count": kinds[kind]}
        for kind in sorted(filter(None, kinds))
    }
    if options.by_document:
        scores["by_document"] = _accuracy_by_document(rows)
    if options.mistakes:
        scores["mistakes"] = [
            relation_mistake(document, relation, relation.label, label)
            for document, relation, label in rows
            if relation.label != label
        ]
    return scores


def _accuracy_by_document(rows: Sequence[tuple[Document, Relation, str]]) -> list[Scores]:
    hits: dict[tuple[int, object], list[bool]] = {}
    for document, relation, label in rows:
        hits.setdefault((id(document), document.id), []).append(relation.label == label)
    return [
        {
            "id": name,
            "labels_accuracy": ratio(sum(own), len(own)),
            "labels_gold_count": len(own),
            "correct_count": sum(own),
        }
        for (_, name), own in hits.items()
    ]


def _same_units(gold: Document, ours: Relation, predicted: Document, theirs: Relation) -> bool:
    if (row := source_row(ours)) and (other := source_row(theirs)):
        return gold.id == predicted.id and row.units == other.units
    sides = [
        sorted([span.text for span in side] for side in (r.source, r.target))
        for r in (ours, theirs)
    ]
    return sides[0] == sides[1]


def attachment_scores(gold: Sequence[Document], predicted: Sequence[Document]) -> Scores:
    """How often a unit gets one of its listed heads, beside attaching it to the unit before.

    Units are matched by where they start, so predicted units need not be the gold ones. Only those
    that start where a gold dependent does are counted. Any part of an interrupted head is right.
    """
    count = correct = baseline = 0
    for ours, theirs in zip(gold, predicted, strict=True):
        starts, unit = [edu.start_char for edu in ours.edus], unit_starts(ours)
        heads = {starts[i]: {unit[starts[j]] for j in own} for i, own in listed_heads(ours).items()}
        chosen = {}
        for number, relation in enumerate(theirs.relations, start=1):
            if not (relation.source and relation.target):
                place = f"Document {theirs.id!r}: relation {number} ({relation.label})"
                raise ValueError(f"{place} has an empty argument, so it attaches nothing.")
            chosen[relation.source[0].start_char] = unit.get(relation.target[0].start_char)
        for before, start in pairwise([-1, *(edu.start_char for edu in theirs.edus)]):
            if start in heads:
                count += 1
                correct += chosen.get(start) in heads[start]
                baseline += unit.get(before) in heads[start]
    return {"accuracy": ratio(correct, count), "baseline": ratio(baseline, count), "count": count}
