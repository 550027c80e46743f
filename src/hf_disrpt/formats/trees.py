"""Trees over units, from relation pairs and back."""

from collections.abc import Sequence
from dataclasses import replace

from ..document import SAME_UNIT, Document, Relation, Span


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
    parts = {}
    for relation in join_same_units(document.relations):
        for unit in (relation.source, relation.target):
            found = [index_of.get(span.start_char) for span in unit]
            if found and found[0] is not None:
                parts.update({i: found[0] for i in found[1:] if i is not None and i > found[0]})
    return parts


def join_same_units(relations: Sequence[Relation]) -> list[Relation]:
    """Drop the `same-unit` links, and give the other relations whole units, as `.rels` files do."""
    kept, later = [], dict[int, list[Span]]()
    for relation in relations:
        if relation.label == SAME_UNIT and relation._origin is None:
            later.setdefault(relation.target[0].start_char, []).extend(relation.source)
        else:
            kept.append(relation)
    if not later:
        return kept

    def whole(unit: tuple[Span, ...]) -> tuple[Span, ...]:
        return (*unit, *later.get(unit[0].start_char, ())) if len(unit) == 1 else unit

    return [replace(r, source=whole(r.source), target=whole(r.target)) for r in kept]
