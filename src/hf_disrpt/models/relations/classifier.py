"""What the relation classifiers share: a label set, and how each corpus spells it."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from statistics import mode
from typing import ClassVar

from torch import Tensor
from transformers.utils import ModelOutput

from ...core.labels import RELATION_LABELS, spelling_key
from ...core.tasks import RELATIONS
from ...corpora.registry import current_name
from ..base import DiscourseConfig, DiscourseModel
from .pairs import Pair


class ClassifierConfig(DiscourseConfig):
    task: ClassVar[str] = RELATIONS

    relation_labels: list[str] = field(default_factory=lambda: list(RELATION_LABELS))
    corpus_labels: dict[str, dict[str, str]] = field(default_factory=dict)
    majority_label: str | None = None

    @property
    def label_inventory(self) -> list[str] | None:
        return None if self.corpus_labels else self.relation_labels  # corpora may keep their own

    def record(self, examples: Sequence[tuple[Pair, int]]) -> None:
        """Note the corpora and the commonest class of the train rows."""
        self.trained_on |= {pair.corpus or "": [self.task] for pair, _ in examples}
        if examples:
            self.majority_label = self.relation_labels[mode(label for _, label in examples)]

    def class_of(self, label: str) -> int | None:
        if label in self.relation_labels:
            return self.relation_labels.index(label)
        keys = list(map(spelling_key, self.relation_labels))
        return keys.index(spelling_key(label)) if spelling_key(label) in keys else None

    def labels_for(self, corpus: str | None) -> dict[str, str]:
        """The classes that a corpus uses, each with the label to write for it."""
        for name, labels in self.corpus_labels.items():
            if current_name(name) == current_name(corpus or ""):
                return labels
        return {label: label for label in self.relation_labels}

    def hint_for(self, corpus: str | None) -> str | None:
        """A corpus that the model was not trained on is no hint."""
        known = {current_name(name): name for name in self.trained_on if name}
        return known.get(current_name(corpus or ""))


@dataclass
class RelationClassifierOutput(ModelOutput):
    """What a classifier gives.

    Args:
        loss: Given labels, the mean loss of a row, or of an answer's subword.
        logits: (rows, labels). The generative classifier leaves them out when given labels.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None


class RelationClassifier(DiscourseModel):
    reads_plain_ids = True
    config: ClassifierConfig
    base_model_prefix = "relation_classifier"
