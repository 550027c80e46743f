"""Labelled relations as training batches."""

import random
from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import torch

from ...core.document import Document
from ...core.trees import join_same_units
from ..collating import Batch, Collator
from ..layers.losses import IGNORED
from .classifier import ClassifierConfig
from .pairs import Pair, pairs_of
from .processing import PairProcessor


class LabelledPair(NamedTuple):
    pair: Pair
    label: int


def with_less(
    pair: Pair, hint_dropout: float, sentence_dropout: float, chance: random.Random | None = None
) -> Pair:
    """Sometimes hide what a user may not have: the corpus, and the text around the units."""
    draw = chance.random if chance else random.random
    if draw() < hint_dropout:
        pair = replace(pair, corpus=None)
    if draw() < sentence_dropout:
        pair = Pair(pair.unit1, pair.unit2, pair.direction, corpus=pair.corpus)
    return pair


class PairCollator(Collator[LabelledPair]):
    processor: PairProcessor
    config: ClassifierConfig
    needs_balancing = False

    def examples(self, documents: Sequence[Document]) -> list[LabelledPair]:
        """A relation whose label is not one of the model's teaches nothing."""
        config, labels, examples = self.config, self.config.relation_labels, []
        for document in documents:
            relations = join_same_units(document.relations)
            for pair, relation in zip(pairs_of(document, relations), relations, strict=True):
                if (label := config.class_of(relation.label)) is not None:
                    examples.append(LabelledPair(pair, label))
        if documents and not examples:
            raise ValueError("The train documents have no relations with the model's labels.")
        config.record(examples)
        self.processor.report_cuts(self.processor.encode(pair, labels) for pair, _ in examples)
        return examples

    def length(self, example: LabelledPair) -> int:
        return len(example.pair.unit1) + len(example.pair.unit2)

    def __call__(self, examples: Sequence[LabelledPair]) -> Batch:
        labels, rates = self.config.relation_labels, (self.hint_dropout, self.sentence_dropout)
        rows = [self.processor.encode(with_less(pair, *rates), labels) for pair, _ in examples]
        batch = dict(self.processor.batch(rows, labels))
        batch["labels"] = torch.tensor([example.label for example in examples])
        items = torch.tensor(len(examples))
        if "answer_ids" in batch:
            items = (batch["answer_ids"][batch["labels"]] != IGNORED).sum()
        return {**batch, "num_items_in_batch": items}
