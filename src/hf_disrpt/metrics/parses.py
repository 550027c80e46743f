"""Scores of whole parses: trees, links, connectives with their arguments, and sentences.

Gold and prediction need only the same visible characters. Counts are pooled over documents.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from itertools import compress

from ..document import SAME_UNIT, Connective, Document, Relation, Span, as_connective
from ..labels import GUM_LABELS, label_of
from ..nodes import Node, roots_of, satellite_of
from ..tasks import ARGUMENTS, LINKS, SENTENCES, TREE
from ..trees import join_same_units, links_from_tree, tree_of
from ..words import Offsets
from .alignment import Places, paired
from .counts import Scores, ratio

Pairs = Sequence[tuple[Document, Document]]

_LEAST_OVERLAP = 0.7


def score_parses(
    gold: Sequence[Document], predicted: Sequence[Document], task: str, *, skip_masked: bool = False
) -> Scores:
    pairs = [pair for pair in paired(gold, predicted) if not (skip_masked and pair[0].masked)]
    if not pairs:
        raise ValueError(f"There are no {'unmasked ' if skip_masked else ''}documents to score.")
    return {**_SCORERS[task](pairs), "documents": len(pairs), "gold_documents": len(gold)}


def _scores(correct: Mapping[str, int], gold: int, predicted: int) -> Scores:
    """Each measure's F1 under its own name, and what that comes from."""
    return {
        **{name: ratio(2 * count, gold + predicted) for name, count in correct.items()},
        "gold_count": gold,
        "pred_count": predicted,
        "correct_count": dict(correct),
        "precision": {name: ratio(count, predicted) for name, count in correct.items()},
        "recall": {name: ratio(count, gold) for name, count in correct.items()},
    }


def _compare(
    items: Iterable[tuple[Sequence[tuple], Sequence[tuple]]], measures: Mapping[str, Sequence[int]]
) -> Scores:
    """`items` has each document's gold and predicted ones. A measure names the parts to compare."""
    correct, gold, predicted = dict.fromkeys(measures, 0), 0, 0
    for ours, theirs in items:
        gold, predicted = gold + len(ours), predicted + len(theirs)
        for name, parts in measures.items():
            a, b = (Counter(tuple(x[n] for n in parts) for x in side) for side in (ours, theirs))
            correct[name] += (a & b).total()
    return _scores(correct, gold, predicted)


def _tree_scores(pairs: Pairs) -> Scores:
    """The original Parseval (Morey, Muller and Asher, 2017)."""
    if not any(gold.edus and (gold.tree or gold.relations) for gold, _ in pairs):
        raise ValueError("Gold has no trees, and no links between units to build them from.")
    trees = [(tree_of(gold), tree_of(predicted)) for gold, predicted in pairs]
    # By most labels, so that a stray one changes nothing. A prediction with only DISRPT's labels
    # cannot be held to GUM's classes.
    is_gum = all(map(_follows_gum, zip(*trees, strict=True)))
    items = (
        (
            list(_constituents(ours, Places(g), is_gum)),
            list(_constituents(theirs, Places(p), is_gum)),
        )
        for (g, p), (ours, theirs) in zip(pairs, trees, strict=True)
    )
    measures = {"span": [0], "nuclearity": [0, 1], "relation": [0, 2], "full": [0, 1, 2]}
    return {**_compare(items, measures), "classes": "gum" if is_gum else "disrpt"}


def _follows_gum(trees: Iterable[Node | None]) -> bool:
    nodes = [n for tree in trees if tree for n in tree.walk() if n.label not in (None, SAME_UNIT)]
    return 2 * sum((node.fine_label or "").lower() in GUM_LABELS for node in nodes) > len(nodes)


def _constituents(
    tree: Node | None, places: Places, is_gum: bool
) -> Iterator[tuple[Offsets, str, str]]:
    """The place, nuclearity and class of each inner node. Several nuclei nest to the right."""
    for node in (n for root in (roots_of(tree) if tree else ()) for n in root.walk() if n.children):
        satellite = satellite_of(node)
        labelled = satellite or node.children[0]
        kind = "NN" if satellite is None else "SN" if satellite is node.children[0] else "NS"
        name, fine = (labelled.label or "").lower(), (labelled.fine_label or "").lower()
        if is_gum and fine in GUM_LABELS and label_of(fine) == name != SAME_UNIT:
            name = fine.partition("-")[0]
        for child in node.children[:-1]:
            yield places((child.start_char, node.end_char)), kind, name


def links_by_place(document: Document) -> dict[tuple[int, int, str], Relation]:
    """A link is known by where its two units start, and its label. Interrupted units are one."""
    places = Places(document)
    relations = join_same_units(document.relations or links_from_tree(document))
    whole = (r for r in relations if r.source and r.target)
    return {(places(r.source[0])[0], places(r.target[0])[0], r.label): r for r in whole}


def _link_scores(pairs: Pairs) -> Scores:
    items = [([*links_by_place(gold)], [*links_by_place(predicted)]) for gold, predicted in pairs]
    if not any(ours for ours, _ in items):
        raise ValueError("Gold has no relations.")
    return _compare(items, {"unlabelled": [0, 1], "labelled": [0, 1, 2]})


def _sentence_scores(pairs: Pairs) -> Scores:
    """A sentence is known by where it starts. The first of a document counts, as a unit does."""
    for index, side in enumerate(("Gold", "The prediction")):
        if lacking := [
            pair[index].id
            for pair in pairs
            if pair[index].sentences is None and pair[index].text.strip()
        ]:
            raise ValueError(f"{side} has no sentences for the document {lacking[0]!r}.")
    items = ([list(map(Places(d), d.sentences or ())) for d in pair] for pair in pairs)
    scores = _compare(((ours, theirs) for ours, theirs in items), {"f_score": [0]})
    return {key: v["f_score"] if isinstance(v, dict) else v for key, v in scores.items()}


def _argument_scores(pairs: Pairs) -> Scores:
    """A connective must match exactly. Any sense and any reading that gold gives it counts."""
    if not any(as_connective(c).arg1 for gold, _ in pairs for c in gold.connectives):
        raise ValueError("Gold has no connectives with arguments.")
    endings = ("", "_second_level", "_without_sense")
    names = [*(kind + end for end in endings for kind in ("exact", "overlap")), "connective"]
    correct, expected, found = dict.fromkeys(names, 0), 0, 0
    for gold, predicted in pairs:
        places = Places(gold), Places(predicted)
        ours, theirs = _by_place(gold, places[0]), _by_place(predicted, places[1])
        expected, found = expected + len(ours), found + len(theirs)
        for place in ours.keys() & theirs.keys():
            guess, met = theirs[place][0], {"connective"}
            for reading in ours[place]:
                sides = (reading.arg1, guess.arg1), (reading.arg2, guess.arg2)
                overlap = min(_overlap(a, b, *places) for a, b in sides)
                levels = ["exact"] * (overlap == 1) + ["overlap"] * (overlap >= _LEAST_OVERLAP)
                right = _has_sense(reading, guess, 3), _has_sense(reading, guess, 2), True
                met.update(level + end for level in levels for end in compress(endings, right))
            for name in met:
                correct[name] += 1
    return _scores(correct, expected, found)


def _by_place(document: Document, places: Places) -> dict[Offsets, list[Connective]]:
    found: dict[Offsets, list[Connective]] = {}
    for span in document.connectives:
        found.setdefault(places(span), []).append(as_connective(span))
    return found


def _overlap(
    gold: Iterable[Span] | None, predicted: Iterable[Span] | None, ours: Places, theirs: Places
) -> float:
    """F1 over the visible characters of an argument. Where both sides lack it, they agree."""
    a = {n for span in gold or () for n in range(*ours(span))}
    b = {n for span in predicted or () for n in range(*theirs(span))}
    return ratio(2 * len(a & b), len(a) + len(b)) if a or b else 1.0


def _has_sense(gold: Connective, predicted: Connective, depth: int) -> bool:
    """Whether the predicted sense is any of gold's, to this depth or as deep as gold's goes."""
    guess = (predicted.sense or "").partition(";")[0].strip().lower().split(".")
    names = filter(None, [*(gold.sense or "").split(";"), *gold.other_senses])
    senses = (name.strip().lower().split(".")[:depth] for name in names)
    return any(guess[: len(sense)] == sense for sense in senses)


_SCORERS: dict[str, Callable[[Pairs], Scores]] = {
    TREE: _tree_scores,
    LINKS: _link_scores,
    ARGUMENTS: _argument_scores,
    SENTENCES: _sentence_scores,
}
