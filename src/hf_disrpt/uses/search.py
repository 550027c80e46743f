"""Picking out a document's relations by label and score."""

import warnings
from collections.abc import Iterable

from ..core.document import SAME_UNIT, Document, Relation
from ..core.labels import GUM_LABELS, RELATION_LABELS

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
