"""The nodes of an RST tree. A book's tree can be thousands deep, so nothing here recurses."""

from __future__ import annotations

from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import KW_ONLY, dataclass, field
from operator import attrgetter
from typing import Protocol

from ..storage.files import Record

NUCLEUS, SATELLITE = "nucleus", "satellite"

_FIELDS = ("nuclearity", "label", "fine_label", "score")
_place = attrgetter("start_char", "end_char")


class _Placed(Protocol):
    start_char: int
    end_char: int


@dataclass(eq=False, repr=False)
class Node:
    """A unit, or neighbouring nodes that a relation joins.

    An inner node has one nucleus and one satellite, or two or more nuclei with one label. The label
    sits on the satellite, or on each nucleus. A root whose children have no label only holds
    separate trees together, such as a headline and its article.

    Example:
        >>> tree = Document.from_pair("We left", "because it rained.").build_tree()
        >>> [(child.nuclearity, child.text) for child in tree.children]
        [('nucleus', 'We left'), ('satellite', 'because it rained.')]
    """

    start_char: int
    end_char: int
    children: list[Node] = field(default_factory=list)
    _: KW_ONLY
    nuclearity: str | None = None
    label: str | None = None
    fine_label: str | None = None
    score: float | None = None
    # The whole text, shared by all nodes: a copy in each would take quadratic memory.
    document_text: str = ""

    def __post_init__(self) -> None:
        self.parent: Node | None = None
        for child in self.children:
            child.parent = self

    @property
    def text(self) -> str:
        """All the text under this node."""
        return self.document_text[self.start_char : self.end_char]

    def walk(self) -> Iterator[Node]:
        """This node and all below it, each before its children, from left to right."""
        waiting = [self]
        while waiting:
            yield (node := waiting.pop())
            waiting += reversed(node.children)

    def leaves(self) -> list[Node]:
        """The units under this node, in order."""
        return [node for node in self.walk() if not node.children]

    def leaf_of(self, span: _Placed) -> Node:
        """The leaf that a unit, a connective or any other span starts in."""
        node = self
        while node.children:
            place = bisect_right(node.children, span.start_char, key=attrgetter("start_char"))
            node = node.children[max(0, place - 1)]
        if not node.start_char <= span.start_char < node.end_char:
            raise ValueError(f"No unit under this node holds character {span.start_char}.")
        return node

    def __eq__(self, other: object) -> bool:
        return flat(self) == flat(other) if isinstance(other, Node) else NotImplemented

    def __hash__(self) -> int:
        return hash((self.start_char, self.end_char))

    def __repr__(self) -> str:
        shown = [f"{name}={value!r}" for name in _FIELDS if (value := vars(self)[name]) is not None]
        shown.append(f"{len(self.children)} children" if self.children else repr(self.text))
        return f"Node({self.start_char}, {self.end_char}, {', '.join(shown)})"

    def __reduce__(self) -> tuple[Callable[..., Node], tuple[object, ...]]:
        return from_flat, (flat(self), self.document_text)


def flat(tree: Node) -> list[Record]:
    """A tree as our JSON has it: a list in which each node names its parent by index."""
    records, parents = [], dict[int, int]()
    for index, node in enumerate(tree.walk()):
        parents.update(dict.fromkeys(map(id, node.children), index))
        place = {"start_char": node.start_char, "end_char": node.end_char}
        values = {name: getattr(node, name) for name in _FIELDS}
        records.append({**place, "parent": parents.get(id(node)), **values})
    return records


def from_flat(records: Sequence[Record], text: str) -> Node:
    """The reverse of `flat`. The nodes may come in any order."""
    nodes = []
    for record in records:
        values: Record = {name: record.get(name) for name in _FIELDS}
        nodes.append(Node(record["start_char"], record["end_char"], document_text=text, **values))
    for index in sorted(range(len(nodes)), key=lambda index: nodes[index].start_char):
        if (parent := records[index]["parent"]) is not None:
            if type(parent) is not int or not 0 <= parent < len(nodes):
                raise ValueError(f"node {index} of the tree has no parent {parent!r}.")
            nodes[index].parent = nodes[parent]
            nodes[parent].children.append(nodes[index])
    roots = [node for node in nodes if node.parent is None]
    if len(roots) != 1 or sum(1 for _ in roots[0].walk()) != len(nodes):
        raise ValueError("the nodes of the tree do not all lead to one root.")
    return roots[0]


def parent_of(children: Sequence[Node]) -> Node:
    """A new node over neighbours, which already have their nuclearity and labels."""
    first, last = children[0], children[-1]
    return Node(first.start_char, last.end_char, list(children), document_text=first.document_text)


def with_satellite(nucleus: Node, satellite: Node) -> Node:
    nucleus.nuclearity, satellite.nuclearity = NUCLEUS, SATELLITE
    return parent_of(sorted([nucleus, satellite], key=attrgetter("start_char")))


def of_nuclei(nuclei: Sequence[Node], label: str | None, fine_label: str | None) -> Node:
    for node in nuclei:
        node.nuclearity, node.label, node.fine_label = NUCLEUS, label, fine_label
    return parent_of(nuclei)


def under_one_root(roots: Sequence[Node]) -> Node | None:
    return of_nuclei(roots, None, None) if len(roots) > 1 else next(iter(roots), None)


def roots_of(tree: Node) -> list[Node]:
    """The reverse of `under_one_root`."""
    is_forest = all(child.nuclearity == NUCLEUS and not child.label for child in tree.children)
    return (is_forest and tree.children) or [tree]


def satellite_of(node: Node) -> Node | None:
    return next((child for child in node.children if child.nuclearity == SATELLITE), None)


def nucleus_of(node: Node) -> Node:
    """An inner node's nucleus, or the first of several."""
    return next(child for child in node.children if child.nuclearity == NUCLEUS)


def inner_nodes(tree: Node) -> list[Node]:
    return [node for root in roots_of(tree) for node in root.walk() if node.children]


def spelt_class(node: Node) -> tuple[str, str, str]:
    """An inner node's nuclearity, label and fine label, as its file spells them."""
    satellite = satellite_of(node)
    kind = "NN" if satellite is None else "SN" if satellite is node.children[0] else "NS"
    labelled = satellite or node.children[0]
    label = labelled.label or "_"
    return kind, label, labelled.fine_label or label


def has_leaves(tree: Node, units: Sequence[_Placed]) -> bool:
    return list(map(_place, tree.leaves())) == list(map(_place, units))


def check_tree(tree: Node, units: Sequence[_Placed]) -> None:
    """Refuse a tree that is not over these units, or that has a node of no known shape."""
    if not has_leaves(tree, units):
        raise ValueError("the leaves of the tree are not the document's units.")
    for node in (node for root in roots_of(tree) for node in root.walk() if node.children):
        kinds, first = [child.nuclearity for child in node.children], node.children[0]
        if (satellite := satellite_of(node)) is not None:
            is_right = len(kinds) == 2 and NUCLEUS in kinds and bool(satellite.label)
        else:
            roles = {(child.nuclearity, child.label) for child in node.children}
            is_right = len(kinds) > 1 and roles == {(NUCLEUS, first.label)} and bool(first.label)
        if not is_right or _place(node) != (first.start_char, node.children[-1].end_char):
            raise ValueError(
                f"the node from character {node.start_char} to {node.end_char} must span one "
                "nucleus and one labelled satellite, or several nuclei with one label."
            )
