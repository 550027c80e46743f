"""Gold trees as tensors, for the tree head to learn from."""

import random
import warnings
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import compress

import torch

from ...core.document import SAME_UNIT, Document
from ...core.labels import RELATION_LABELS
from ...core.nodes import Node, inner_nodes, nucleus_of, spelt_class
from ...core.trees import checked_tree, tree_from_links
from ...inference.decoding.trees import MAX_SPAN
from ...storage.files import Record
from ..collating import has_tree
from .configuration import EncoderForDiscourseParsingConfig as Config
from .units import Units

LEAST_LEARNABLE = 0.8  # of a new corpus's links, for tuning to keep the trees
DROP_TREES = "To get a parser that gives links and no tree, set drop_trees=true."
_LEAST_EXAMPLES = 5  # of a class or a sense, for a model to have it
_OTHER_SPANS = 0.5  # for each span of gold's
_LONGEST_OTHER_SPAN = 24


def tree_to_learn(document: Document) -> Node | None:
    """A document's own tree, or else that of its links if they make exactly one."""
    if document.tree or not has_tree(document):
        return checked_tree(document)
    with warnings.catch_warnings(record=True, action="always") as problems:
        tree = tree_from_links(document)
    return None if problems else tree


def class_of(node: Node) -> tuple[str, str, str]:
    kind, label, fine = spelt_class(node)
    return kind, label, label if label == SAME_UNIT else fine.lower()


def classes_in(tree: Node) -> set[tuple[str, ...]]:
    """The classes of a tree's nodes, as its file spells them."""
    return set(map(spelt_class, inner_nodes(tree)))


def labels_in(documents: Sequence[Document]) -> Record:
    """The `tree_labels` and `senses` of a config, from its train documents."""
    counts: dict[str, Counter[tuple[str, str, str]]] = {}
    missed = Counter[str]()
    for document in documents:
        if tree := tree_to_learn(document):
            own = counts.setdefault(document.corpus or "", Counter())
            own.update(map(class_of, inner_nodes(tree)))
        elif has_tree(document):
            missed[document.corpus or ""] += len(document.edus)
    # A corpus whose links seldom make a tree shows too few of its classes, so it gets another's.
    counts = {c: own for c, own in counts.items() if missed[c] < 4 * own.total()} or counts
    known = (*RELATION_LABELS, SAME_UNIT)
    classes = {
        corpus: sorted(
            "|".join(c) for c, n in own.items() if n >= _LEAST_EXAMPLES and c[1] in known
        )
        for corpus, own in counts.items()
    }
    senses = Counter(x.sense for d in documents for x in (*d.connectives, *(d.transitions or ())))
    return {
        "tree_labels": {corpus: own for corpus, own in classes.items() if own},
        "senses": sorted(name for name, n in senses.items() if name and n >= _LEAST_EXAMPLES),
    }


def learnable_share(documents: Sequence[Document], config: Config) -> float:
    """The share of the units' links that are in a tree, with a class that the model has."""
    classes, learnable = config.tree_classes(), 0
    for document in documents:
        own = {name[:2] for name in compress(classes, config.tree_classes_of(document.corpus))}
        learnable += sum(name[:2] in own for _, name in _binary_nodes(document.tree, 0))
    return learnable / max(1, sum(len(document.edus) - 1 for document in documents))


def pack_trees(documents: Sequence[Document], config: Config) -> Units:
    """The trees of a batch, whose units are numbered through its documents.

    Returns:
        `spans` (spans, 2) and their `splits`; `nodes` (nodes, 5), as `TreeHead.classify` takes
        them; and (nodes, classes) masks of the `allowed` classes and the `right` ones.
    """
    classes, first = [(*name[:2], name[2].lower()) for name in config.tree_classes()], 0
    spans, nodes, allowed, right = [], [], [], []
    for document in documents:
        own, inventory = (
            list(_binary_nodes(document.tree, first)),
            config.tree_classes_of(document.corpus),
        )
        nodes += [places for places, _ in own]
        allowed += [inventory] * len(own)
        masks = {name: _matching(name, classes, inventory) for name in {name for _, name in own}}
        right += [masks[name] for _, name in own]
        spans += _spans([places for places, _ in own])
        first += len(document.edus)
    table = torch.tensor(spans, dtype=torch.long).view(-1, 3)
    return Units(
        {
            "spans": table[:, ::2],
            "splits": table[:, 1],
            "nodes": torch.tensor(nodes, dtype=torch.long).view(-1, 5),
            "allowed": torch.tensor(allowed, dtype=torch.bool).view(-1, len(classes)),
            "right": torch.tensor(right, dtype=torch.bool).view(-1, len(classes)),
        }
    )


def _matching(
    name: tuple[str, ...], classes: Sequence[tuple[str, ...]], inventory: Sequence[bool]
) -> list[bool]:
    """The class itself. If the inventory lacks it, any with its nuclearity and label."""
    parts = 3 if name in classes and inventory[classes.index(name)] else 2
    return [
        own and name[:parts] == other[:parts] for other, own in zip(classes, inventory, strict=True)
    ]


def _binary_nodes(tree: Node | None, first: int) -> Iterator[tuple[list[int], tuple[str, ...]]]:
    """Each node's places and class, children first. Several nuclei nest to the right."""
    leaves = enumerate(tree.leaves() if tree else [], start=first)
    places = {id(leaf): (unit, unit + 1, unit) for unit, leaf in leaves}  # start, end, main unit
    for node in reversed(inner_nodes(tree) if tree else []):
        below = [places[id(child)] for child in node.children]
        end = below[-1][1]
        places[id(node)] = below[0][0], end, places[id(nucleus_of(node))][2]
        for left, right in zip(below[-2::-1], below[:0:-1], strict=True):
            yield [left[0], right[0], end, left[2], right[2]], class_of(node)


def _spans(nodes: Sequence[Sequence[int]]) -> list[tuple[int, int, int]]:
    """Gold's spans with their splits, and some that only a wrong split higher up would give.

    Such a span should split at the highest of gold's splits that it holds.
    """
    spans = [(start, split, end) for start, split, end, *_ in nodes if 2 < end - start <= MAX_SPAN]
    height = {split: number for number, (_, split, *_) in enumerate(nodes)}
    for start, _, end in random.sample(spans, int(_OTHER_SPANS * len(spans))):
        # One end is gold's own, as it mostly is after a mistake.
        size = random.randint(3, _LONGEST_OTHER_SPAN)
        start, end = (start, start + size) if random.random() < 0.5 else (end - size, end)
        if all(split in height for split in range(start + 1, end)):
            spans.append((start, max(range(start + 1, end), key=height.__getitem__), end))
    return spans
