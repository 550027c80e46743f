"""Which layers of a document a model can learn from."""

from collections.abc import Collection

from ..document import Document
from ..formats.tokens import labelled_tasks
from ..registry import has_trees
from ..tasks import ATTACHMENT, CONNECTIVES, RELATIONS, SEGMENTATION


def tasks_taught(document: Document, connective_corpora: Collection[str | None]) -> list[str]:
    # In a connective corpus, a document without connectives is labelled too.
    all_outside = CONNECTIVES in labelled_tasks([document])
    all_outside |= document.corpus is not None and document.corpus in connective_corpora
    layers = {
        SEGMENTATION: document.edus,
        CONNECTIVES: document.connectives or all_outside,
        RELATIONS: document.relations,
        ATTACHMENT: has_tree(document),
    }
    return [task for task, labelled in layers.items() if labelled]


def has_tree(document: Document) -> bool:
    return has_trees(document.corpus) and bool(document.edus and document.relations)
