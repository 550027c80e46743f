"""Links between units, and the way from them to an RST tree and back."""

import warnings
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from heapq import merge
from itertools import groupby

from .document import SAME_UNIT, Document, Names, Relation, Span, is_link
from .labels import is_multinuclear, label_of
from .nodes import (
    Node,
    check_tree,
    has_leaves,
    nucleus_of,
    of_nuclei,
    roots_of,
    satellite_of,
    under_one_root,
    with_satellite,
)


def listed_heads(document: Document, *, any_part: bool = True) -> dict[int, set[int]]:
    """For each EDU that is a dependent, every head that a relation gives it.

    With `any_part`, a head that is interrupted stands for all of its parts.
    """
    index_of = {edu.start_char: index for index, edu in enumerate(document.edus)}
    heads: dict[int, set[int]] = {}
    rows = join_same_units(document.relations) if any_part else document.relations
    for relation in rows:
        if relation.directed and relation.source and not is_link(relation):
            dependent = index_of.get(relation.source[0].start_char)
            for head in (index_of.get(part.start_char) for part in relation.target):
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
    kept = [relation for relation in relations if not is_link(relation)]
    first_of, parts = dict[int, int](), dict[int, list[Span]]()
    # In a tree, a part can hang on any earlier part, and other units on any part.
    for link in sorted(filter(is_link, relations), key=lambda link: link.source[0].start_char):
        first = first_of.setdefault(link.target[0].start_char, link.target[0].start_char)
        first_of[link.source[0].start_char] = first
        parts.setdefault(first, [link.target[0]]).extend(link.source)
    if not parts:
        return kept
    joined = {first: tuple(spans) for first, spans in parts.items()}
    units = {start: joined[first] for start, first in first_of.items() if first in joined}

    def whole(unit: tuple[Span, ...]) -> tuple[Span, ...]:
        return units.get(unit[0].start_char, unit) if len(unit) == 1 else unit

    return [replace(r, source=whole(r.source), target=whole(r.target)) for r in kept]


@dataclass
class Link:
    """How a unit hangs on its head. Of a head's links, the one of lowest `order` attaches first."""

    head: int
    label: str
    fine_label: str | None = None
    is_multinuclear: bool = False
    order: int = 0
    score: float | None = None


def unit_links(document: Document) -> dict[int, Link]:
    """The link of each unit that has one: from the tree, or else from the relations.

    Of several heads the first counts, and a link that would close a cycle does not fit.
    """
    return _links_in(document) if document.tree else _links_among(document)


def _links_among(document: Document) -> dict[int, Link]:
    index_of = {edu.start_char: index for index, edu in enumerate(document.edus)}
    links, forest = dict[int, Link](), Forest(len(document.edus))
    for r in document.relations:
        unit, head = (index_of.get(s[0].start_char) if s else None for s in (r.source, r.target))
        if unit is not None and head is not None and forest.link(unit, head):
            # Whoever corrects a parser's label is unlikely to correct its fine label too.
            fits = r.score is None or label_of(r.fine_label or "") in (None, r.label)
            fine_label = r.fine_label if fits else None
            is_multi = head < unit and (not r.directed or is_multinuclear(fine_label or r.label))
            links[unit] = Link(head, r.label, fine_label, is_multi, score=r.score)
    if left_out := len(document.relations) - len(links):
        _warn(document, f"left out {left_out} relations that do not fit in a tree over its units")
    for part, first in later_parts(document).items():
        if forest.link(part, first):
            links[part] = Link(first, SAME_UNIT, SAME_UNIT, is_multinuclear=True)
    if links and (roots := len(document.edus) - len(links)) > 1:
        _warn(document, f"{roots} units have no head")
    return links


def _links_in(document: Document) -> dict[int, Link]:
    if (tree := checked_tree(document)) is None:
        return {}
    # For each node, its head unit and how many nodes lie between them.
    heads = {id(leaf): (unit, 0) for unit, leaf in enumerate(tree.leaves())}
    links = {}
    for node in reversed([n for root in roots_of(tree) for n in root.walk() if n.children]):
        nucleus, is_multi = nucleus_of(node), satellite_of(node) is None
        head, height = heads[id(nucleus)]
        heads[id(node)] = head, height + 1
        for child in (child for child in node.children if child is not nucleus):
            link = Link(head, child.label or "_", child.fine_label, is_multi, height, child.score)
            links[heads[id(child)][0]] = link
    return dict(sorted(links.items()))


def checked_tree(document: Document) -> Node | None:
    try:
        if document.tree:
            check_tree(document.tree, document.edus)
    except ValueError as error:
        advice = "Set its tree to None, to use its relations instead."
        raise ValueError(f"Document {document.id!r}: {error} {advice}") from None
    return document.tree


def settled(document: Document, *, is_stored: bool = False) -> Document:
    """In place: note how a new tree or parse stands, so that `reconciled` sees any edit.

    One that `is_stored` may have been edited there, on either side.
    """
    is_parse = document.model or any(r.score is not None for r in document.relations)
    if document.tree or is_parse:
        held, listed = _names(links_from_tree(document)), _names(document.relations)
        # An annotator's relations may be other than the links of the tree, and a parser's are not.
        are_links = is_parse or [key[0] for key in held] == [key[0] for key in listed]
        if is_stored and document.tree and are_links and held != listed:
            _warn(document, "its tree and its relations disagree, so the relations count")
            listed = held
        document._settled = held, held if held == listed else listed
    return document


def reconciled(document: Document) -> Document:
    """Of the tree and the relations, the one that was edited counts, and the other follows it."""
    if not document._settled:
        return document
    old_links, old_relations = document._settled
    if is_edited := _names(document.relations) != old_relations:
        document = replace(document, relations=_completed(document.relations, old_relations))
    if not document.tree:
        return document
    if has_leaves(document.tree, document.edus):
        held = _links_in(document)
        links = relations_of(document, held)
        if not ((by_tree := _names(links) != old_links) or is_edited):
            return document
        links = _completed(links, old_links)
        if not is_edited:
            document = replace(document, relations=links)
        given = _links_among(document)
        has_heads = {u: x.head for u, x in given.items()} == {u: x.head for u, x in held.items()}
        if _names(links) == _names(document.relations) or (has_heads and not by_tree):
            for unit, link in given.items():
                old = held[unit]
                if by_tree or (link.label, link.fine_label) == (old.label, old.fine_label):
                    link.is_multinuclear = old.is_multinuclear
                link.order = old.order
            return settled(replace(document, tree=assemble(document, given, has_heights=True)))
    _warn(document, "its tree is left out, as it no longer fits its units and relations")
    return replace(document, tree=None)


def _completed(edited: Sequence[Relation], before: Names) -> list[Relation]:
    """Where only a label or only a fine label was corrected, the other follows it."""
    olds = {place: (label, fine) for place, label, fine in before}

    def whole(new: Relation) -> Relation:
        fine = new.fine_label or ""
        old_label, old_fine = olds.get(_place(new), (new.label, fine))
        is_same = fine.lower() == old_fine.lower()
        if fine and not is_same and new.label == old_label:
            return replace(new, label=label_of(fine) or fine)
        if is_same and new.label not in (old_label, fine, label_of(fine)):
            return replace(new, fine_label=None)
        return new

    return list(map(whole, edited))


def _place(relation: Relation) -> tuple[int, ...]:
    return tuple(span.start_char for span in (*relation.source, *relation.target))


def _names(relations: Sequence[Relation]) -> Names:
    return sorted((_place(r), r.label, r.fine_label or "") for r in relations)


def links_from_tree(document: Document) -> list[Relation]:
    return relations_of(document, _links_in(document))


def relations_of(document: Document, links: Mapping[int, Link]) -> list[Relation]:
    edus = document.edus
    return [
        Relation((edus[unit],), (edus[k.head],), True, k.label, k.score, fine_label=k.fine_label)
        for unit, k in links.items()
    ]


def tree_from_links(document: Document) -> Node | None:
    links = _links_among(document)
    heads = projective({unit: link.head for unit, link in links.items()}, len(document.edus))
    fitted = {}
    for unit, head in heads.items():
        link = links.get(unit) or Link(head, "unknown")
        is_multi = link.is_multinuclear and head < unit
        fitted[unit] = replace(link, head=head, is_multinuclear=is_multi, order=abs(unit - head))
    if headless := len(heads.keys() - links.keys()):
        _warn(
            document,
            f"{headless} units without a head lie within the tree, and are attached as unknown",
        )
    if moved := [unit for unit, link in links.items() if heads.get(unit) != link.head]:
        _warn(
            document, f"a tree cannot hold crossing links, so {len(moved)} units got another head"
        )
    return assemble(document, fitted, has_heights=False)


def tree_of(document: Document) -> Node | None:
    """The document's own tree, or else the one that its links give."""
    return checked_tree(reconciled(document)) or tree_from_links(document)


def assemble(document: Document, links: Mapping[int, Link], *, has_heights: bool) -> Node | None:
    """The tree of links that do not cross.

    Nuclei that follow each other with one label share a node. With `has_heights`, only if their
    order is the same too.
    """
    nodes = [Node(e.start_char, e.end_char, document_text=document.text) for e in document.edus]
    dependents: dict[int, list[int]] = {}
    for unit in sorted(links):
        dependents.setdefault(links[unit].head, []).append(unit)
    roots = [unit for unit in range(len(nodes)) if unit not in links]
    from_the_top = list(roots)
    for unit in from_the_top:
        from_the_top += dependents.get(unit, [])

    def node_key(unit: int) -> object:
        link = links[unit]
        return (
            (link.label, link.fine_label, has_heights and link.order)
            if link.is_multinuclear
            else unit
        )

    for head in reversed(from_the_top):
        own = dependents.get(head, [])
        left = [[unit] for unit in reversed(own) if unit < head]
        right = [list(units) for _, units in groupby((u for u in own if u > head), node_key)]
        # Merging keeps the order within each side, without which a node would have a gap.
        for units in merge(right, left, key=lambda units: links[units[0]].order):
            link = links[units[0]]
            for unit in units:
                nodes[unit].label, nodes[unit].fine_label = link.label, link.fine_label
                nodes[unit].score = links[unit].score
            if link.is_multinuclear:
                nuclei = [nodes[unit] for unit in (head, *units)]
                nodes[head] = of_nuclei(nuclei, link.label, link.fine_label)
            else:
                nodes[head] = with_satellite(nodes[head], nodes[units[0]])
    return under_one_root([nodes[root] for root in roots])


def _warn(document: Document, problem: str) -> None:
    warnings.warn(f"Document {document.id!r}: {problem}.", stacklevel=4)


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
