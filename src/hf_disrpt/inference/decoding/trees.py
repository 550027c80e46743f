"""From the tree head's scores to a document's tree."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import numpy as np

from ...core.document import SAME_UNIT, Document
from ...core.nodes import Node, of_nuclei, with_satellite
from .scores import log_softmax, softmax

Classes = Sequence[Sequence[str]]  # each a nuclearity, a label and a fine label
Scorer = Callable[[np.ndarray], np.ndarray]

NUCLEARITIES = ("NS", "SN", "NN")
# A longer span splits within its first so many units, so that a book costs linear time.
MAX_SPAN = 400
BUCKETS = 10  # for the sizes of a span's halves
BREAKS = 4  # before a unit: none, a sentence's, a paragraph's, or the start or end of the text


@dataclass
class Split:
    """A binary node over the units `start` to `end`, which are numbered through the batch."""

    start: int
    split: int
    end: int
    document: int
    probability: float
    left_head: int = 0
    right_head: int = 0
    best: int = 0  # its class


def link_probabilities(links: np.ndarray, pairs: Sequence[tuple[int, int]]) -> np.ndarray:
    """How likely each unit is to depend on its head. `links` is the attachment head's softmax."""
    (unit, head), reach = np.array(pairs).T, links.shape[1] // 2
    column = np.where(abs(head - unit) <= reach, reach + head - unit, reach)
    return links[unit, column].clip(min=1e-3)


def split_candidates(spans: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where (spans, 2) starts and ends can split.

    Returns each span's first split, (spans, steps) flags for the splits from there on, and
    (candidates, 3) starts, splits and ends, one for each flag that is set.
    """
    start, end = spans.T
    is_long = end - start > MAX_SPAN
    first = start + np.where(is_long, MAX_SPAN // 2, 1)
    counts = np.where(is_long, MAX_SPAN // 2, end - first)
    exists = np.arange(counts.max()) < counts[:, None]
    span, step = exists.nonzero()
    return first, exists, np.stack([start[span], first[span] + step, end[span]], -1)


def best_splits(scorer: Scorer, counts: Sequence[int]) -> list[list[Split]]:
    """The likeliest split of each document, then of each half, and so on: one list a level."""
    edges, levels = pairwise([0, *accumulate(counts)]), []
    spans = [(a, b, n) for n, (a, b) in enumerate(edges) if b - a > 1]
    while spans:
        first, exists, places = split_candidates(np.array(spans)[:, :2])
        logits = np.full(exists.shape, -np.inf)
        logits[exists] = scorer(places)[:, 0]
        best, scores = first + logits.argmax(-1), softmax(logits).max(-1)
        found = zip(spans, best.tolist(), scores.tolist(), strict=True)
        levels.append([Split(a, split, b, n, score) for (a, b, n), split, score in found])
        halves = ((s.start, s.split, s.end, s.document) for s in levels[-1])
        spans = [(a, b, n) for *ends, n in halves for a, b in pairwise(ends) if b - a > 1]
    return levels


def classify(
    scorer: Scorer, classes: Classes, levels: Sequence[Sequence[Split]], allowed: np.ndarray
) -> tuple[list[Split], np.ndarray]:
    """Give each split its class and main units. `allowed` (documents, classes) has the inventories.

    Returns the splits, children first, and their (splits, classes) log-probabilities.
    """
    main, rows = dict[tuple[int, int], int](), []
    for level in reversed(levels):
        for s in level:
            s.left_head = main.get((s.start, s.split), s.start)
            s.right_head = main.get((s.split, s.end), s.split)
        places = [[s.start, s.split, s.end, s.left_head, s.right_head] for s in level]
        logits = scorer(np.array(places))
        rows.append(log_softmax(np.where(allowed[[s.document for s in level]], logits, -np.inf)))
        for s, best in zip(level, rows[-1].argmax(-1).tolist(), strict=True):
            s.best = best
            main[s.start, s.end] = s.right_head if classes[best][0] == "SN" else s.left_head
    return [s for level in reversed(levels) for s in level], np.concatenate(rows)


def links_of(splits: Sequence[Split], classes: Classes) -> list[tuple[int, int]]:
    """The dependent and the head of each split. All nuclei of a list hang on its first."""
    links, lists = [], dict[tuple[int, int, int], int]()
    for s in reversed(splits):  # parents first
        kind, head = classes[s.best][0], lists.get((s.start, s.end, s.best), s.left_head)
        links.append((head, s.right_head) if kind == "SN" else (s.right_head, head))
        if kind == "NN":
            lists[s.split, s.end, s.best] = head
    return links[::-1]


def second_opinion(
    classes: Classes,
    splits: Sequence[Split],
    log_probs: np.ndarray,
    by_label: np.ndarray,
    labels: list[str],
    weight: float,
) -> np.ndarray:
    """Choose each class again, with the relation head's (splits, labels) log-probabilities too.

    Nuclearity and `same-unit` stay, since the main units depend on them. Returns each label's
    probability, together with its nuclearity.
    """
    names = [label for _, label, _ in classes]
    columns = [labels.index(name) if name in labels else 0 for name in names]
    roles = [(kind, label == SAME_UNIT) for kind, label, _ in classes]
    role_ids, label_ids = np.array([*map(roles.index, roles)]), np.array([*map(names.index, names)])
    fits = role_ids == role_ids[[s.best for s in splits], None]
    both = np.where(fits, log_probs + weight * by_label[:, columns], -np.inf)
    best = both.argmax(-1)
    shares = (softmax(both) * (label_ids == label_ids[best, None])).sum(-1)
    for split, chosen in zip(splits, best.tolist(), strict=True):
        split.best = chosen
    return shares * (np.exp(log_probs) * fits).sum(-1)


def trees_of(
    documents: Sequence[Document],
    splits: Sequence[Split],
    classes: Classes,
    scores: Sequence[float],
) -> list[Node]:
    """Each document's tree. Nuclei that nest to the right with one label share a node."""
    leaves = (
        Node(e.start_char, e.end_char, document_text=d.text) for d in documents for e in d.edus
    )
    nodes = {(unit, unit + 1): leaf for unit, leaf in enumerate(leaves)}
    chains: dict[tuple[int, int], tuple[int, list[Node]]] = {}  # the class, and the nuclei reversed

    def take(place: tuple[int, int]) -> Node:
        if place not in chains:
            return nodes.pop(place)
        best, nuclei = chains.pop(place)
        return of_nuclei(nuclei[::-1], *classes[best][1:])

    for s, score in zip(splits, scores, strict=True):
        (kind, label, fine_label), left = classes[s.best], take((s.start, s.split))
        if kind == "NN":
            goes_on = chains.get((s.split, s.end), [None])[0] == s.best
            nuclei = chains.pop((s.split, s.end))[1] if goes_on else [take((s.split, s.end))]
            nuclei[-1].score = score
            nuclei.append(left)
            chains[s.start, s.end] = s.best, nuclei
        else:
            right = take((s.split, s.end))
            nucleus, satellite = (left, right) if kind == "NS" else (right, left)
            satellite.label, satellite.fine_label, satellite.score = label, fine_label, score
            nodes[s.start, s.end] = with_satellite(nucleus, satellite)
    return list(map(take, pairwise([0, *accumulate(len(d.edus) for d in documents)])))
