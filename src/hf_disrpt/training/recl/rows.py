"""A corpus's relations as rows, keyed by corpus, split and position in the `.rels` file."""

import random
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from ...document import Document
from ...formats.rels import in_file_order, source_row
from ...labels import RELATION_LABELS
from ...models.relations.pairs import Pair, pairs_of
from ..building import read_all
from ..examples import trainable_documents, without_overlap
from ..journal import Key
from ..recipes import Recipe


class Row(NamedTuple):
    key: Key
    pair: Pair
    label: str


def train_rows(recipe: Recipe, most: int | None, seed: int) -> list[Row]:
    """Without masked text, unknown labels, and sentences that recur in dev or test."""
    documents = read_all(recipe, "train")
    kept = without_overlap(documents, read_all(recipe, "dev") + read_all(recipe, "test"))
    rows = [row for row in _rows(documents, kept, "train") if row.label in RELATION_LABELS]
    if not rows:
        raise ValueError("The recipe's corpora have no train relations.")
    return sorted(random.Random(seed).sample(rows, min(most or len(rows), len(rows))))


def held_out_rows(recipe: Recipe, split: str) -> list[Row]:
    documents = read_all(recipe, split)
    if not (rows := list(_rows(documents, documents, split))):
        raise ValueError(f"The recipe's corpora have no {split} relations.")
    return rows


def _rows(whole: Sequence[Document], kept: Sequence[Document], split: str) -> Iterator[Row]:
    positions = {
        source_row(relation): position
        for corpus in {document.corpus for document in whole}
        for position, (_, relation) in enumerate(
            in_file_order(d for d in whole if d.corpus == corpus)
        )
    }
    for document in trainable_documents(kept, RELATION_LABELS):
        pairs = pairs_of(document, document.relations)
        for pair, relation in zip(pairs, document.relations, strict=True):
            key = Key(document.corpus or "", split, positions[source_row(relation)])
            yield Row(key, pair, relation.label)
