"""Scores of whole parses: trees, links, arguments, sentences, transitions and causes.

Gold and prediction need only the same visible characters. Counts are pooled over documents.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import compress, pairwise
from typing import NamedTuple

from ..core.document import SAME_UNIT, Connective, Document, Relation, Span
from ..core.labels import GUM_LABELS, label_of
from ..core.nodes import Node, inner_nodes, spelt_class
from ..core.tasks import ARGUMENTS, CAUSES, LINKS, SENTENCES, TRANSITIONS, TREE
from ..core.trees import join_same_units, links_from_tree, tree_of
from ..text.words import Offsets
from .alignment import (
    Places,
    implicit_scores,
    is_right,
    matched_causes,
    overlap,
    paired,
    paired_transitions,
    unit_starts,
    within_sentences,
)
from .counts import DEFAULTS, Options, Scores, check_something_is_left, confusion, ratio
from .report import Marks, Mistake, excerpt, relation_mistake

Pairs = Sequence[tuple[Document, Document]]

_LEAST_OVERLAP = 0.7
_ROLES = {"NN": ("first", "second"), "NS": ("head", "dependent"), "SN": ("dependent", "head")}
_ABSENT = "(none)"  # in a confusion matrix, the label of what only the other side has


class _Counts(NamedTuple):
    """Those of one document. `correct` has an entry for each measure."""

    correct: Mapping[str, int]
    gold: int
    predicted: int


class _Constituent(NamedTuple):
    place: Offsets
    nuclearity: str
    label: str
    halves: Marks


def score_parses(
    gold: Sequence[Document], predicted: Sequence[Document], task: str, options: Options = DEFAULTS
) -> Scores:
    pairs = [p for p in paired(gold, predicted) if not (options.skip_masked and p[0].masked)]
    check_something_is_left(len(pairs), "documents", options)
    if task == TREE:
        counts, more = _tree_counts(pairs, options)
    else:
        counts = _COUNTERS[task](pairs)
        more = _link_mistakes(pairs) if options.mistakes and task == LINKS else {}
    if task == TRANSITIONS:
        more["implicit"] = implicit_scores([x for p in pairs for x in paired_transitions(*p)])
    elif task == CAUSES and all(parse.sentences is not None for _, parse in pairs):
        inner = [tuple(replace(d, causes=within_sentences(d, p[1])) for d in p) for p in pairs]
        more["within_sentences"] = _scores(_cause_counts(inner))
    if options.by_document:
        places = {id(document): index for index, document in enumerate(gold)}
        more["by_document"] = [
            {"id": document.id, "index": places[id(document)], **_scores([own])}
            for (document, _), own in zip(pairs, counts, strict=True)
        ]
    return {**_scores(counts), **more, "documents": len(pairs), "gold_documents": len(gold)}


def _scores(counts: Sequence[_Counts]) -> Scores:
    """Each measure's F1 under its own name, and what that comes from."""
    correct = {name: sum(own.correct[name] for own in counts) for name in counts[0].correct}
    gold, predicted = sum(own.gold for own in counts), sum(own.predicted for own in counts)
    scores = {
        **{name: ratio(2 * count, gold + predicted) for name, count in correct.items()},
        "gold_count": gold,
        "pred_count": predicted,
        "correct_count": correct,
        "precision": {name: ratio(count, predicted) for name, count in correct.items()},
        "recall": {name: ratio(count, gold) for name, count in correct.items()},
    }
    if "f_score" in correct:  # the only measure, which is laid out as DISRPT's are
        return {key: v["f_score"] if isinstance(v, dict) else v for key, v in scores.items()}
    return scores


def _compare(
    items: Iterable[Sequence[Sequence[tuple]]], measures: Mapping[str, Sequence[int]]
) -> list[_Counts]:
    """`items` has each document's gold and predicted ones. A measure names the parts to compare."""
    counts = []
    for ours, theirs in items:
        correct = {}
        for name, parts in measures.items():
            a, b = (Counter(tuple(x[n] for n in parts) for x in side) for side in (ours, theirs))
            correct[name] = (a & b).total()
        counts.append(_Counts(correct, len(ours), len(theirs)))
    return counts


def _tree_counts(pairs: Pairs, options: Options) -> tuple[list[_Counts], Scores]:
    """The original Parseval (Morey, Muller and Asher, 2017)."""
    if not any(gold.edus and (gold.tree or gold.relations) for gold, _ in pairs):
        raise ValueError("Gold has no trees, and no links between units to build them from.")
    trees = [(tree_of(gold), tree_of(predicted)) for gold, predicted in pairs]
    # By most labels, so that a stray one changes nothing. A prediction with only DISRPT's labels
    # cannot be held to GUM's classes.
    is_gum = options.gum_classes and all(map(_follows_gum, zip(*trees, strict=True)))
    items = [
        [list(_constituents(tree, Places(d), is_gum)) for d, tree in zip(*both, strict=True)]
        for both in zip(pairs, trees, strict=True)
    ]
    measures = {"span": [0], "nuclearity": [0, 1], "relation": [0, 2], "full": [0, 1, 2]}
    more = _tree_mistakes(pairs, items) if options.mistakes else {}
    return _compare(items, measures), {"classes": "gum" if is_gum else "disrpt", **more}


def _tree_mistakes(pairs: Pairs, items: Iterable[Sequence[list[_Constituent]]]) -> Scores:
    def mistake(document: Document, halves: Marks, gold: str, predicted: str) -> Mistake:
        return Mistake(gold, predicted, str(document.id), excerpt(document, halves))

    labelled = (
        [{c.place: (f"{c.label} {c.nuclearity}", c.halves) for c in side} for side in sides]
        for sides in items
    )
    return _mistakes(pairs, labelled, mistake)


def _link_mistakes(pairs: Pairs) -> Scores:
    def labelled(pair: Iterable[Document]) -> list[dict[tuple, tuple[str, Relation]]]:
        ours, theirs = map(links_by_place, pair)
        sides: list[dict[tuple, tuple[str, Relation]]] = [{}, {}]
        for links, side in zip((ours, theirs), sides, strict=True):
            # Two units can have several links. Equal labels pair up, and the others go in order.
            for key in sorted(links, key=lambda key: (key not in ours or key not in theirs, key)):
                place = next(p for n in range(len(links)) if (p := (*key[:2], n)) not in side)
                side[place] = links[key].label, links[key]
        return sides

    return _mistakes(pairs, map(labelled, pairs), relation_mistake)


def _mistakes(
    pairs: Pairs,
    labelled: Iterable[Sequence[Mapping[tuple, tuple[str, object]]]],
    describe: Callable[..., Mistake],
) -> Scores:
    """`labelled` has a label and an item by place, for the two sides of each document."""
    expected, found, mistakes = [], [], []
    for pair, (ours, theirs) in zip(pairs, labelled, strict=True):
        for place in sorted(ours.keys() | theirs.keys()):
            gold, predicted = (
                side[place][0] if place in side else _ABSENT for side in (ours, theirs)
            )
            expected.append(gold)
            found.append(predicted)
            if gold != predicted:
                document, side = (pair[0], ours) if place in ours else (pair[1], theirs)
                mistakes.append(describe(document, side[place][1], gold, predicted))
    return {"confusion": confusion(expected, found), "mistakes": mistakes}


def _follows_gum(trees: Iterable[Node | None]) -> bool:
    nodes = [n for tree in trees if tree for n in tree.walk() if n.label not in (None, SAME_UNIT)]
    return 2 * sum((node.fine_label or "").lower() in GUM_LABELS for node in nodes) > len(nodes)


def _constituents(tree: Node | None, places: Places, is_gum: bool) -> Iterator[_Constituent]:
    """The place, nuclearity and class of each inner node. Several nuclei nest to the right."""
    for node in inner_nodes(tree) if tree else ():
        kind, name, fine = spelt_class(node)
        name, fine = name.lower(), fine.lower()
        if is_gum and fine in GUM_LABELS and label_of(fine) == name != SAME_UNIT:
            name = fine.partition("-")[0]
        for child, after in pairwise(node.children):
            halves = [(child.start_char, child.end_char)], [(after.start_char, node.end_char)]
            place = places((child.start_char, node.end_char))
            yield _Constituent(place, kind, name, dict(zip(_ROLES[kind], halves, strict=True)))


def links_by_place(document: Document) -> dict[tuple[int, int, str], Relation]:
    """A link is known by where its two units start, and its label. Interrupted units are one."""
    document = replace(document, relations=document.relations or links_from_tree(document))
    places, firsts = Places(document), unit_starts(document)

    def start(unit: Sequence[Span]) -> int:
        """A row of a `.rels` file may name only a later part of its unit."""
        first = firsts.get(unit[0].start_char, unit[0].start_char)
        return places((first, first))[0]

    whole = (r for r in join_same_units(document.relations) if r.source and r.target)
    return {(start(r.source), start(r.target), r.label): r for r in whole}


def _link_counts(pairs: Pairs) -> list[_Counts]:
    items = [([*links_by_place(gold)], [*links_by_place(predicted)]) for gold, predicted in pairs]
    if not any(ours for ours, _ in items):
        raise ValueError("Gold has no relations.")
    return _compare(items, {"unlabelled": [0, 1], "labelled": [0, 1, 2]})


def _sentence_counts(pairs: Pairs) -> list[_Counts]:
    """A sentence is known by where it starts. The first of a document counts, as a unit does."""
    _check_layer(pairs, SENTENCES)
    items = ([list(map(Places(d), d.sentences or ())) for d in pair] for pair in pairs)
    return _compare(items, {"f_score": [0]})


def _argument_counts(pairs: Pairs) -> list[_Counts]:
    """A connective must match exactly. Any sense and any reading that gold gives it counts."""
    if not any(c.arg1 for gold, _ in pairs for c in gold.connectives):
        raise ValueError("Gold has no connectives with arguments.")
    endings = ("", "_second_level", "_without_sense")
    names = [*(kind + end for end in endings for kind in ("exact", "overlap")), "connective"]
    counts = []
    for gold, predicted in pairs:
        places = Places(gold), Places(predicted)
        ours, theirs = _by_place(gold, places[0]), _by_place(predicted, places[1])
        correct = dict.fromkeys(names, 0)
        for place in ours.keys() & theirs.keys():
            guess, met = theirs[place][0], {"connective"}
            for reading in ours[place]:
                sides = (reading.arg1, guess.arg1), (reading.arg2, guess.arg2)
                share = min(overlap(a, b, *places) for a, b in sides)
                levels = ["exact"] * (share == 1) + ["overlap"] * (share >= _LEAST_OVERLAP)
                right = _has_sense(reading, guess, 3), _has_sense(reading, guess, 2), True
                met.update(level + end for level in levels for end in compress(endings, right))
            for name in met:
                correct[name] += 1
        counts.append(_Counts(correct, len(ours), len(theirs)))
    return counts


def _by_place(document: Document, places: Places) -> dict[Offsets, list[Connective]]:
    found: dict[Offsets, list[Connective]] = {}
    for span in document.connectives:
        found.setdefault(places(span), []).append(span)
    return found


def _has_sense(gold: Connective, predicted: Connective, depth: int) -> bool:
    """Whether the predicted sense is any of gold's, to this depth or as deep as gold's goes."""
    guess = (predicted.sense or "").partition(";")[0].strip().lower().split(".")
    names = filter(None, [*(gold.sense or "").split(";"), *gold.other_senses])
    senses = (name.strip().lower().split(".")[:depth] for name in names)
    return any(guess[: len(sense)] == sense for sense in senses)


def _check_layer(pairs: Sequence[Sequence[Document]], task: str) -> None:
    for index, side in enumerate(("Gold", "The prediction")):
        for document in (pair[index] for pair in pairs):
            if getattr(document, task) is None and document.text.strip():
                raise ValueError(f"{side} has no {task} for the document {document.id!r}.")


def _transition_counts(pairs: Pairs) -> list[_Counts]:
    """Annotators leave some pairs of sentences open, and what is predicted there is not counted."""
    _check_layer(pairs, TRANSITIONS)
    counts = []
    for own in (paired_transitions(*pair) for pair in pairs):
        found = [(gold, guess) for gold, guess in own if guess]
        correct = {"kind": sum(gold.kind == guess.kind for gold, guess in found)}
        correct["kind_and_sense"] = sum(is_right(*pair) for pair in found)
        counts.append(_Counts(correct, len(own), len(found)))
    return counts


def _cause_counts(pairs: Sequence[Sequence[Document]]) -> list[_Counts]:
    _check_layer(pairs, CAUSES)
    return [
        _Counts({"overlap": sum(matched_causes(g, p))}, len(g.causes or ()), len(p.causes or ()))
        for g, p in pairs
    ]


_COUNTERS = {
    LINKS: _link_counts,
    ARGUMENTS: _argument_counts,
    SENTENCES: _sentence_counts,
    TRANSITIONS: _transition_counts,
    CAUSES: _cause_counts,
}
