"""Units and pairs of units as tensors, for the attachment and relation heads."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from transformers import BatchFeature

from ...core.document import Document, Relation
from ...inference.decoding import units
from ..layers.arrays import as_tensors
from ..layers.losses import IGNORED

Units = BatchFeature


def unit_tensors(arrays: units.Units) -> Units:
    return Units(as_tensors(arrays._asdict()))


def pack_units(documents: Sequence[Sequence[units.Unit]]) -> Units:
    return unit_tensors(units.pack_units(documents))


def word_flags(documents: Sequence[Document], places: Iterable[Sequence[int] | None]) -> Tensor:
    return torch.from_numpy(units.word_flags(documents, places, IGNORED))


def pack_relations(
    documents: Sequence[Document], relations: Sequence[Sequence[Relation]]
) -> tuple[Units, Tensor, Tensor]:
    arguments, pairs, features = units.pack_relations(documents, relations)
    return unit_tensors(arguments), torch.from_numpy(pairs), torch.from_numpy(features)
