"""Trees over units, from relation pairs and back."""

from collections.abc import Sequence
from dataclasses import replace

from .document import SAME_UNIT, Document, Relation, Span, is_link


def listed_heads(document: Document) -> dict[int, set[int]]:
    """For each EDU that is a dependent, every head that a relation gives it.

    A unit in several parts is identified by its first part.
    """
    index_of = {edu.start_char: index for index, edu in enumerate(document.edus)}
    heads: dict[int, set[int]] = {}
    for relation in join_same_units(document.relations):
        if relation.directed and relation.source and relation.target:
            dependent = index_of.get(relation.source[0].start_char)
            head = index_of.get(relation.target[0].start_char)
            if dependent is not None and head is not None and dependent != head:
                heads.setdefault(dependent, set()).add(head)
    return heads


def later_parts(document: Document) -> dict[int, int]:
    """For each EDU that continues an interrupted unit, the EDU that began it."""
    index_of = {edu.start_char: index for index, edu in enumerate(document.edus)}
    relations = join_same_units(document.relations)
    units = {id(unit): unit for r in relations for unit in (r.source, r.target)}  # each only once
    parts = {}
    for unit in units.values():
        found = [index_of.get(span.start_char) for span in unit]
        if found and found[0] is not None:
            parts.update({i: found[0] for i in found[1:] if i is not None and i > found[0]})
    return parts


def with_labels(relations: Sequence[Relation], labelled: Sequence[Relation]) -> list[Relation]:
    """Copies of the relations, with the labels that were given to `join_same_units` of them."""
    rest = iter(labelled)
    pairs = ((relation, relation if is_link(relation) else next(rest)) for relation in relations)
    return [
        replace(relation, label=best.label, fine_label=best.fine_label, score=best.score)
        for relation, best in pairs
    ]


def join_same_units(relations: Sequence[Relation]) -> list[Relation]:
    """Drop the `same-unit` links, and give the other relations whole units, as `.rels` files do."""
    kept, parts = [], dict[int, list[Span]]()
    for relation in relations:
        if is_link(relation):
            first = relation.target[0]
            parts.setdefault(first.start_char, [first]).extend(relation.source)
        else:
            kept.append(relation)
    if not parts:
        return kept
    units = {start: tuple(spans) for start, spans in parts.items()}

    def whole(unit: tuple[Span, ...]) -> tuple[Span, ...]:
        return units.get(unit[0].start_char, unit) if len(unit) == 1 else unit

    return [replace(r, source=whole(r.source), target=whole(r.target)) for r in kept]


def unit_tree(document: Document) -> tuple[dict[int, tuple[int, str]], int]:
    """Each EDU's head with the label, and how many relations do not fit in such a tree.

    Of several heads the first counts. A link that would close a cycle does not fit.
    """
    index_of = {edu.start_char: index for index, edu in enumerate(document.edus)}
    links: list[tuple[int | None, int | None, str]] = []
    for relation in document.relations:
        sides = relation.source, relation.target
        unit, head = (index_of.get(side[0].start_char) if side else None for side in sides)
        links.append((unit, head, relation.label))
    given = len(links)
    links += [(part, first, SAME_UNIT) for part, first in later_parts(document).items()]
    tree, forest, left_out = dict[int, tuple[int, str]](), Forest(len(document.edus)), 0
    for number, (unit, head, label) in enumerate(links):
        if unit is not None and head is not None and forest.link(unit, head):
            tree[unit] = head, label
        else:
            left_out += number < given
    return tree, left_out


class Forest:
    """Units that get one head each, and never form a cycle."""

    def __init__(self, count: int) -> None:
        self.heads: dict[int, int] = {}
        self._above = list(range(count))  # a shortcut from each unit towards its root

    def link(self, unit: int, head: int) -> bool:
        if unit in self.heads:
            return False
        root, above = head, self._above
        while above[root] != root:
            above[root] = above[above[root]]
            root = above[root]
        if root != unit:
            self.heads[unit] = above[unit] = head
        return root != unit


def projective(heads: dict[int, int], count: int) -> dict[int, int]:
    """Heads whose links do not cross. Where two do, a unit goes to a head within its reach."""
    earlier: dict[int, list[int]] = {}
    for unit, head in heads.items():
        if unit < head:
            earlier.setdefault(head, []).append(unit)
    found: dict[int, int] = {}
    reachable: dict[int, None] = {}  # a stack of the units that no link covers yet
    for unit in range(count):
        head = heads.get(unit, unit)
        waiting = [other for other in earlier.get(unit, []) if other in reachable]
        first = head + 1 if head in reachable else min(waiting, default=unit)
        while reachable and next(reversed(reachable)) >= first:
            found.setdefault(reachable.popitem()[0], unit)
        if head < unit and reachable:
            found[unit] = next(reversed(reachable))
        reachable[unit] = None
    top, *others = [unit for unit in reachable if unit not in found] or [0]
    for unit in others:  # those that lost their head join the tree beside them
        if unit in heads:
            found[unit] = top
        else:
            found |= {top: unit} if top in heads else {}
            top = unit
    return found
