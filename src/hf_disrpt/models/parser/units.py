"""Units and pairs of units as tensors, for the heads that read them."""

from collections.abc import Iterable, Sequence

import torch
from torch import Tensor
from transformers import BatchFeature

from ...core.document import Document, Relation
from ...inference.decoding import units
from ..layers.arrays import as_tensors
from ..layers.losses import IGNORED

Units = BatchFeature


def pack_units(documents: Sequence[Document], own: Sequence[Sequence[units.Unit]]) -> Units:
    return Units(as_tensors(units.pack_units(documents, own)._asdict()))


def word_flags(documents: Sequence[Document], places: Iterable[Sequence[int] | None]) -> Tensor:
    return torch.from_numpy(units.word_flags(documents, places, IGNORED))


def pack_relations(
    documents: Sequence[Document], relations: Sequence[Sequence[Relation]]
) -> tuple[Units, Tensor, Tensor]:
    arguments, pairs, features = units.pack_relations(documents, relations)
    return (
        Units(as_tensors(arguments._asdict())),
        torch.from_numpy(pairs),
        torch.from_numpy(features),
    )
