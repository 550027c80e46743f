"""What the families share in making training examples and batches from documents."""

from collections.abc import Collection, Sequence
from dataclasses import KW_ONLY, dataclass
from typing import ClassVar, Generic, TypeVar

from torch import Tensor
from transformers import BatchFeature

from ..core.document import Document
from ..core.tasks import (
    ARGUMENTS,
    ATTACHMENT,
    CAUSES,
    CONNECTIVES,
    RELATIONS,
    SEGMENTATION,
    SENTENCES,
    TRANSITIONS,
    TREE,
)
from ..core.trees import join_same_units
from ..corpora.registry import has_trees
from ..formats.disrpt.tokens import labelled_tasks
from .base import DiscourseConfig
from .processing import DiscourseProcessor

Batch = dict[str, Tensor | BatchFeature | None]
Example = TypeVar("Example")


@dataclass
class Collator(Generic[Example]):
    """Cuts documents into a family's examples, and builds a batch from examples.

    The dropouts are chances of hiding something, so that the model learns to do without it.
    """

    processor: DiscourseProcessor
    config: DiscourseConfig
    connective_corpora: Collection[str | None] = ()
    _: KW_ONLY
    hint_dropout: float = 0.0
    sentence_dropout: float = 0.0
    subword_dropout: float = 0.0
    syntax_dropout: float = 0.0
    always_hinted: Collection[str] = ()  # corpora that are not to shape the general answer
    drop_trees: bool = False
    only: Collection[str] = ()  # the tasks to train, if not all

    # Whether examples differ so much in length that batches must be dealt equal shares.
    needs_balancing: ClassVar[bool] = True

    def examples(self, documents: Sequence[Document]) -> list[Example]:
        """The examples to train on. What they teach is recorded in the config."""
        raise NotImplementedError

    def length(self, example: Example) -> int:
        raise NotImplementedError

    def __call__(self, examples: Sequence[Example]) -> Batch:
        raise NotImplementedError

    @property
    def tasks(self) -> list[str]:
        return [task for task in self.config.tasks if not self.only or task in self.only]

    def tasks_of(self, document: Document) -> list[str]:
        """The model's tasks that a document has labels for."""
        # In a connective corpus, a document without connectives is labelled too.
        all_outside = CONNECTIVES in labelled_tasks([document])
        all_outside |= document.corpus is not None and document.corpus in self.connective_corpora
        layers = {
            SEGMENTATION: document.edus,
            CONNECTIVES: document.connectives or all_outside,
            RELATIONS: join_same_units(document.relations),
            ATTACHMENT: has_tree(document),
            SENTENCES: document.sentences,
            TREE: document.tree and document.tree.children,
            ARGUMENTS: any(c.sense or c.arg2 for c in document.connectives),
            TRANSITIONS: document.transitions,
            CAUSES: document.causes is not None,
        }
        return [task for task in self.tasks if layers[task]]

    def _record_tasks(self, documents: Sequence[Document]) -> None:
        self.connective_corpora = {
            document.corpus for document in documents if document.connectives
        }
        for document in documents:
            if not (tasks := self.tasks_of(document)):
                wanted = f" for {' or '.join(self.tasks)}" if len(self.tasks) < 4 else ""
                raise ValueError(f"The train document {document.id!r} has no labels{wanted}.")
            record = self.config.trained_on.setdefault(document.corpus or "", [])
            record += [task for task in tasks if task not in record]


def has_tree(document: Document) -> bool:
    return has_trees(document.corpus) and bool(document.edus and document.relations)
