"""Picking out a document's relations, each with its connectives and its cause and effect."""

import warnings
from bisect import bisect_left, bisect_right
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field

from ..core.document import SAME_UNIT, Connective, Document, Relation, Span, is_link
from ..core.labels import GUM_LABELS, RELATION_LABELS, SOURCE_IS_CAUSE, label_of, second_level
from ..core.trees import join_same_units
from ..formats.disrpt.rels import type_of

Side = tuple[Span, ...]

_ARG2_IS_CAUSE = {"reason": True, "result": False}
_KNOWN = {*RELATION_LABELS, *GUM_LABELS, SAME_UNIT}


def find(
    document: Document, *, label: str | Iterable[str] | None = None, min_score: float | None = None
) -> list[Relation]:
    """See `Document.find`."""
    if min_score is not None and not 0 <= min_score <= 1:
        raise ValueError(f"min_score is a probability, from 0 to 1, and cannot be {min_score}.")
    found = list(document.relations)
    if label is not None:
        wanted = {name.strip().lower() for name in ([label] if isinstance(label, str) else label)}
        _warn_of_slips(wanted - _offered(document), found)
        found = [relation for relation in found if wanted & _names(relation)]
    return [r for r in found if r.score is None or r.score >= (min_score or 0)]


def _names(relation: Relation) -> set[str]:
    return {name.lower() for name in (relation.label, relation.fine_label) if name}


def _offered(document: Document) -> set[str]:
    """A tuned parser has names of its own, whether or not this document got any."""
    return {name.lower() for _, *names in document._classes for name in names}


def _warn_of_slips(wanted: set[str], relations: list[Relation]) -> None:
    """Where a document has labels of its own, we cannot know which others there are."""
    if relations and all(_names(relation) <= _KNOWN for relation in relations):
        for name in sorted(wanted - _KNOWN):
            known = f"{', '.join(RELATION_LABELS)}, and fine labels such as causal-cause"
            warnings.warn(f"There is no label {name!r}. The labels are {known}.", stacklevel=4)


@dataclass
class Signalled:
    """One of a document's relations, with its sides as whole units and with its connectives."""

    relation: Relation
    source: Side
    target: Side
    connectives: list[Connective] = field(default_factory=list)

    @property
    def is_explicit(self) -> bool:
        stated = type_of(self.relation)
        return stated == "explicit" if stated else bool(self.connectives)

    @property
    def cause_and_effect(self) -> tuple[Side, Side] | None:
        """From a connective's sense, or else from the fine label."""
        if self.relation.label != "causal":
            return None
        is_source = SOURCE_IS_CAUSE.get((self.relation.fine_label or "").lower())
        for connective in self.connectives:
            role = (connective.sense or "").lower().rpartition(".")[2]
            if role in _ARG2_IS_CAUSE:
                is_source = _ARG2_IS_CAUSE[role] == _overlap(self.source, [connective])
        if is_source is None:
            return None
        return (self.source, self.target) if is_source else (self.target, self.source)


def signalled(document: Document) -> list[Signalled]:
    """The relations without the `same-unit` links. A connective goes to one of them at most."""
    own = (relation for relation in document.relations if not is_link(relation))
    pairs = zip(own, join_same_units(document.relations), strict=True)
    found = [Signalled(relation, whole.source, whole.target) for relation, whole in pairs]
    starts = [edu.start_char for edu in document.edus]

    def units(spans: Sequence[Span]) -> Iterator[int]:
        for span in spans:
            first = bisect_right(starts, span.start_char) - 1
            yield from range(first, bisect_left(starts, span.end_char))

    touching = defaultdict[int, list[Signalled]](list)
    for item in found:
        for unit in units([*item.source, *item.target]) if item.source and item.target else ():
            touching[unit].append(item)
    for connective in document.connectives:
        places = sorted({*units([connective, *(connective.arg2 or ())])})
        if best := _likeliest(connective, [item for unit in places for item in touching[unit]]):
            best.connectives.append(connective)
    return found


def _likeliest(connective: Connective, near: Sequence[Signalled]) -> Signalled | None:
    """The relation between its arguments, or else one that its own unit takes part in."""
    arg1, arg2 = connective.arg1 or (), connective.arg2 or ()
    sense_label = label_of(second_level(connective.sense))

    def joins_arguments(item: Signalled) -> bool:
        sides = [(item.source, item.target), (item.target, item.source)]
        return any(_overlap(a, arg1) and _overlap(b, arg2) for a, b in sides)

    def is_own(item: Signalled) -> bool:
        # "so" stands in the head of "It rained, so we left". A later dependent brings its own.
        is_back = item.source[0].start_char < item.target[0].start_char
        own = [*item.source, *item.target] if is_back else item.source
        # The "and" of "salt and pepper" stays within its unit.
        is_inside = any(_overlap([part], arg1) and _overlap([part], arg2) for part in own)
        return _overlap(own, [connective]) and not is_inside

    def rank(item: Signalled) -> tuple[bool, int]:
        first, second = sorted([item.source, item.target], key=lambda side: side[0].start_char)
        return item.relation.label != sense_label, second[0].start_char - first[-1].end_char

    near = [item for item in near if item.relation.label != "attribution"]
    return min([*filter(joins_arguments, near)] or filter(is_own, near), key=rank, default=None)


def _overlap(one: Sequence[Span], other: Sequence[Span]) -> bool:
    return any(a.start_char < b.end_char and b.start_char < a.end_char for a in one for b in other)
