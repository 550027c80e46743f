"""A classifier's classes, where corpora keep their own labels as in DISRPT 2023."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from ..document import Document
from ..labels import RELATION_LABELS, own_inventory, resolve_label, spelling_key


def label_settings(
    train: Sequence[Document], siblings: Mapping[str, Sequence[Document]], *, merge: bool
) -> dict[str, Any]:
    """`relation_labels` and `corpus_labels`. `siblings` has dev documents, for their spellings."""
    classes: dict[str, str] = {}

    def class_of(label: str) -> str:
        return classes.setdefault(
            *(spelling_key(label), label.lower()) if merge else (label, label)
        )

    by_corpus = {}
    for corpus in dict.fromkeys(document.corpus for document in train):
        labels = own_inventory(_labels(d for d in train if d.corpus == corpus))
        by_corpus[corpus or ""] = {class_of(label): label for label in labels}
    names = sorted(classes.values())
    for corpus, documents in siblings.items():
        labels = [label for label, _ in Counter(_labels(documents)).most_common()]
        if found := {name: label for name in names if (label := _nearest(name, labels))}:
            by_corpus[corpus] = found
    return {"relation_labels": names, "corpus_labels": by_corpus}


def _labels(documents: Iterable[Document]) -> list[str]:
    return [relation.label for document in documents for relation in document.relations]


def _nearest(name: str, labels: Sequence[str]) -> str | None:
    """The same label in another spelling, or else the first that belongs to the same of the 17."""
    same = [label for label in labels if spelling_key(label) == spelling_key(name)]
    if unified := resolve_label(name, "", RELATION_LABELS):
        same += [label for label in labels if resolve_label(label, "", RELATION_LABELS) == unified]
    return same[0] if same else None
