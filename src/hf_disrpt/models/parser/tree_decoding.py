"""From the tree head's scores to a document's tree."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise

import torch
from torch import Tensor

from ...document import SAME_UNIT, Document
from ...nodes import Node, of_nuclei, with_satellite
from .tree_head import TreeHead, TreeUnits

# Weights beside the tree head's, chosen on dev data. The other heads have seen more corpora.
_CROSSINGS = 0.5  # of the attachment head, in choosing a split
_DIRECTION = 2.0  # of the attachment head, in choosing nuclearity
_SECOND_OPINION = 2.0  # of the relation head, in choosing a label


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


def link_probabilities(links: Tensor, pairs: Sequence[tuple[int, int]]) -> Tensor:
    """How likely each unit is to depend on its head. `links` is the attachment head's softmax."""
    (unit, head), reach = torch.tensor(pairs, device=links.device).T, links.shape[1] // 2
    column = torch.where((head - unit).abs() <= reach, reach + head - unit, reach)
    return links[unit, column].clamp(min=1e-3)


def _crossings(links: Tensor) -> Tensor:
    """For each unit, how many links are expected to cross its start. Only one crosses a split."""
    units = torch.arange(len(links), device=links.device)[:, None]
    heads = units + torch.arange(links.shape[1], device=links.device) - links.shape[1] // 2
    heads, steps = heads.clamp(0, len(links) - 1), links.new_zeros(len(links) + 1)
    steps.index_add_(0, torch.minimum(units, heads).flatten() + 1, links.flatten())
    steps.index_add_(0, torch.maximum(units, heads).flatten() + 1, -links.flatten())
    return steps.cumsum(0)[:-1]


def best_splits(
    head: TreeHead, units: TreeUnits, counts: Sequence[int], links: Tensor
) -> list[list[Split]]:
    """The likeliest split of each document, then of each half, and so on: one list a level."""
    crossings = torch.cat([_crossings(own) for own in links.split(list(counts))])
    tables, levels = head.splits.tables(units.states), []
    spans = [(a, b, n) for n, (a, b) in enumerate(pairwise([0, *accumulate(counts)])) if b - a > 1]
    while spans:
        first, logits = head.split_logits(units, tables, units.before.new_tensor(spans)[:, :2])
        places = first[:, None] + torch.arange(logits.shape[1], device=first.device)
        logits = logits - _CROSSINGS * crossings[places.clamp(max=len(crossings) - 1)]
        scores, steps = logits.softmax(-1).max(-1)
        found = zip(spans, (first + steps).tolist(), scores.tolist(), strict=True)
        levels.append([Split(a, split, b, n, score) for (a, b, n), split, score in found])
        halves = ((s.start, s.split, s.end, s.document) for s in levels[-1])
        spans = [(a, b, n) for *edges, n in halves for a, b in pairwise(edges) if b - a > 1]
    return levels


def classify(
    head: TreeHead,
    units: TreeUnits,
    levels: Sequence[Sequence[Split]],
    allowed: Tensor,
    links: Tensor,
) -> tuple[list[Split], Tensor]:
    """Give each split its class and main units. `allowed` (documents, classes) has the inventories.

    Returns the splits, children first, and their (splits, classes) log-probabilities.
    """
    tables, main, rows = head.nodes.tables(units.states), dict[tuple[int, int], int](), []
    is_sn = allowed.new_tensor([kind == "SN" for kind, _, _ in head.classes])
    for level in reversed(levels):
        for s in level:
            s.left_head = main.get((s.start, s.split), s.start)
            s.right_head = main.get((s.split, s.end), s.split)
        places = [[s.start, s.split, s.end, s.left_head, s.right_head] for s in level]
        logits = head.node_logits(units, tables, units.before.new_tensor(places))
        forward = link_probabilities(links, [(s.left_head, s.right_head) for s in level])
        back = link_probabilities(links, [(s.right_head, s.left_head) for s in level])
        logits = logits + _DIRECTION * (forward / back).log()[:, None] * is_sn
        own = allowed[[s.document for s in level]]
        rows.append(logits.masked_fill(~own, -torch.inf).log_softmax(-1).cpu())
        for s, best in zip(level, rows[-1].argmax(-1).tolist(), strict=True):
            s.best = best
            main[s.start, s.end] = s.right_head if head.classes[best][0] == "SN" else s.left_head
    return [s for level in reversed(levels) for s in level], torch.cat(rows)


def second_opinion(
    head: TreeHead, splits: Sequence[Split], log_probs: Tensor, by_label: Tensor, labels: list[str]
) -> list[float]:
    """Choose each class again, with the relation head's (splits, labels) log-probabilities too.

    Nuclearity and `same-unit` stay, since the main units depend on them. Returns each label's
    probability, together with its nuclearity.
    """
    columns = [labels.index(c[1]) if c[1] in labels else 0 for c in head.classes]
    roles = [(kind, label == SAME_UNIT) for kind, label, _ in head.classes]
    role_ids = torch.tensor(list(map(roles.index, roles)))
    label_ids = torch.tensor([head.labels.index(label) for _, label, _ in head.classes])
    fits = role_ids == role_ids[[s.best for s in splits], None]
    both = (log_probs + _SECOND_OPINION * by_label[:, columns]).masked_fill(~fits, -torch.inf)
    best = both.argmax(-1)
    shares = (both.softmax(-1) * (label_ids == label_ids[best, None])).sum(-1)
    for split, chosen in zip(splits, best.tolist(), strict=True):
        split.best = chosen
    return (shares * (log_probs.exp() * fits).sum(-1)).tolist()


def trees_of(
    documents: Sequence[Document],
    splits: Sequence[Split],
    classes: Sequence[Sequence[str]],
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
