"""Labelled relations as training batches."""

import random
from collections.abc import Iterable
from dataclasses import dataclass, replace
from typing import Any, NamedTuple

import torch

from ...document import Document
from ...trees import join_same_units
from ..layers.losses import IGNORED
from .pairs import Pair, pairs_of


class Example(NamedTuple):
    pair: Pair
    label: int


def examples_of(documents: Iterable[Document], config: Any) -> list[Example]:
    """A relation whose label is not one of the model's teaches nothing."""
    examples = []
    for document in documents:
        relations = join_same_units(document.relations)
        for pair, relation in zip(pairs_of(document, relations), relations, strict=True):
            if (label := config.class_of(relation.label)) is not None:
                examples.append(Example(pair, label))
    return examples


def with_less(pair: Pair, hint_dropout: float, sentence_dropout: float, chance: Any) -> Pair:
    """Sometimes hide what a user may not have: the corpus, and the text around the units."""
    if chance.random() < hint_dropout:
        pair = replace(pair, corpus=None)
    if chance.random() < sentence_dropout:
        pair = Pair(pair.unit1, pair.unit2, pair.direction, corpus=pair.corpus)
    return pair


@dataclass
class PairCollator:
    processor: Any
    labels: list[str]
    hint_dropout: float
    sentence_dropout: float

    def __call__(self, examples: list[Example]) -> dict[str, Any]:
        pairs = [
            with_less(e.pair, self.hint_dropout, self.sentence_dropout, random) for e in examples
        ]
        rows = [self.processor.encode(pair, self.labels) for pair in pairs]
        batch = dict(self.processor.batch(rows, self.labels))
        batch["labels"] = torch.tensor([example.label for example in examples])
        items = torch.tensor(len(examples))
        if "answer_ids" in batch:
            items = (batch["answer_ids"][batch["labels"]] != IGNORED).sum()
        return {**batch, "num_items_in_batch": items}
