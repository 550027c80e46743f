"""Giving a trained parser someone's own relation names, with what it knows of the like ones."""

import warnings
from collections.abc import Sequence

import torch
from torch import nn

from ..core.document import SAME_UNIT, Document, is_link
from ..core.labels import label_of, own_inventory
from ..core.tasks import LINKS, TREE
from ..formats.rst.edus import labels_of
from ..formats.rst.rs3 import declared_relations
from ..inference.decoding.trees import NUCLEARITIES
from ..models.collating import has_tree
from ..models.parser.modeling import EncoderForDiscourseParsing as Parser
from ..models.parser.tree_targets import DROP_TREES, LEAST_LEARNABLE, classes_in, tree_to_learn

Class = tuple[str, ...]  # a nuclearity, a label and a fine label


def adopt_inventory(model: Parser, documents: Sequence[Document], drop_trees: bool = False) -> None:
    """Replace the parser's labels with those that the documents use or their files declare."""
    config, linked = model.config, list(filter(has_tree, documents))
    trees = [tree_to_learn(document) for document in linked]
    units = sum(len(document.edus) for document in linked)
    in_trees = sum(len(tree.leaves()) for tree in trees if tree)
    classes = {own for tree in trees if tree for own in classes_in(tree) if own[1] != "_"}
    classes |= _declared(documents, classes)
    labels = [r.label for d in documents for r in d.relations if not is_link(r)]
    labels = own_inventory([*labels, *(label for _, label, _ in classes if label != SAME_UNIT)])
    if odd := [label for label in labels if "|" in label]:
        raise ValueError(f"A relation's name cannot hold a bar, as {odd[0]!r} does.")
    if is_new := not {*labels} <= {*config.relation_labels}:
        _relabel_relations(model, labels)
    if TREE not in config.tasks:
        if classes:
            warnings.warn("The model has no trees, so it will learn only links.", stacklevel=2)
        return
    if classes and in_trees >= LEAST_LEARNABLE * units:
        _relabel_trees(model, sorted(classes))
    elif is_new or linked:
        if not drop_trees:
            raise ValueError(f"Too few of the documents' links make trees. {DROP_TREES}")
        config.tree_labels = {}
        config.calibration.pop(LINKS, None)
        del model.tree_head


def _declared(documents: Sequence[Document], used: set[Class]) -> set[Class]:
    """Classes for the names that no document uses, so that a pre-annotation offers them too."""
    taken, found = {(kind == "NN", fine.lower()) for kind, _, fine in used}, set[Class]()
    for name, is_multinuclear in sorted({own for d in documents for own in declared_relations(d)}):
        label, fine = labels_of(name)
        if (key := (is_multinuclear, fine.lower())) not in taken:
            found.add(("NN" if is_multinuclear else "NS", label, fine))
            taken.add(key)
    return found


def _relabel_relations(model: Parser, labels: list[str]) -> None:
    config, head = model.config, model.relation_head
    rows = [_like(label, config.relation_labels) for label in labels]
    fine = range(len(config.relation_labels), head.output.out_features)
    head.output = _from_rows(head.output, [*rows, *([row] for row in fine)])
    config.relation_labels = labels


def _relabel_trees(model: Parser, classes: list[Class]) -> None:
    """The head's outputs are the nuclearities, the labels and then the classes."""
    head, labels = model.tree_head, sorted({label for _, label, _ in classes})
    first_label, first_class = len(NUCLEARITIES), len(NUCLEARITIES) + len(head.labels)
    rows = [[row] for row in range(first_label)]
    rows += [[first_label + row for row in _like(label, head.labels)] for label in labels]
    for kind, label, fine in classes:
        kin = {
            first_class + row: old[2].lower()
            for row, old in enumerate(head.classes)
            if old[0] == kind and old[1] in (label, label_of(label))
        }
        same = [row for row, name in kin.items() if name == fine.lower()]
        rows.append(same or [*kin] or [*range(first_class, first_class + len(head.classes))])
    head.nodes.output = _from_rows(head.nodes.output, rows)
    head.classes, head.labels = classes, labels
    model.config.tree_labels = {"": ["|".join(own) for own in classes]}


def _like(label: str, known: list[str]) -> list[int]:
    """The place of the same label, or of the one of the 17 that it belongs to, or else of all."""
    names = (name for name in (label, label_of(label)) if name and name in known)
    return [known.index(name) for name in names][:1] or [*range(len(known))]


@torch.no_grad()
def _from_rows(layer: nn.Linear, rows: Sequence[Sequence[int]]) -> nn.Linear:
    """A layer whose outputs are each the mean of some of this one's."""
    shares = layer.weight.new_zeros(len(rows), layer.out_features)
    for number, own in enumerate(rows):
        shares[number, list(own)] = 1 / len(own)
    made = nn.Linear(layer.in_features, len(rows)).to(layer.weight)
    made.weight.copy_(shares @ layer.weight)
    made.bias.copy_(shares @ layer.bias)
    return made
