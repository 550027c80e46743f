"""Cutting a parser's encoder down, to fewer layers and to narrower ones."""

from collections.abc import Sequence
from functools import partial
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional

from ..core.document import Document
from ..models.parser.modeling import EncoderForDiscourseParsing
from ..models.processing import DiscourseProcessor
from ..storage.progress import progress

_ROUNDS = 12  # neurons that stand in for each other must not all go at once
_RIDGE = 1e-3


def keep_layers(model: Any, count: int) -> None:
    """Cut the encoder after so many layers. The last gets the share of those above it."""
    layers = _layers(model)
    if type(count) is not int or not 0 < count <= len(layers):
        raise ValueError(f"`layers` is from 1 to the encoder's {len(layers)}, not {count}.")
    if count < len(layers):
        del layers[count:]
        model.encoder.config.update({"num_hidden_layers": count, "is_cut": True})
    if model.layer_mix:
        model.layer_mix.keep(count)


@torch.no_grad()
def narrow(
    model: Any, processor: DiscourseProcessor, sample: Sequence[Document], size: int
) -> None:
    """Keep the `size` neurons of each layer that are hardest to do without, on the sample."""
    layers, settings = _layers(model), model.encoder.config
    width = settings.intermediate_size
    if type(size) is not int or not 0 < size <= width:
        raise ValueError(f"`feed_forward` is from 1 to the encoder's {width}, not {size}.")
    if size == width:
        return
    for layer, products in zip(layers, _products(model, processor, sample), strict=True):
        inner, outer = layer.intermediate.dense, layer.output.dense
        kept, weight = _fitted(torch.column_stack([outer.weight, outer.bias]), products, size)
        _replace(inner, inner.weight[kept], inner.bias[kept])
        _replace(outer, weight[:, :-1], weight[:, -1])
    settings.update({"intermediate_size": size, "is_cut": True})


def _layers(model: Any) -> Any:
    if not isinstance(model, EncoderForDiscourseParsing):
        raise ValueError(f"Only a parser can be cut, not a {type(model).__name__}.")
    if not (layers := getattr(getattr(model.encoder, "encoder", None), "layer", None)):
        kind = model.encoder.config.model_type
        raise ValueError(f"Only encoders like BERT's can be cut, not {kind}.")
    return layers


def _products(model: Any, processor: DiscourseProcessor, sample: Sequence[Document]) -> Tensor:
    """For each layer, the summed products of each two neurons. A last one is 1, for the bias."""
    layers, width = _layers(model), model.encoder.config.intermediate_size + 1
    sums = torch.zeros(len(layers), width, width)

    def add(total: Tensor, _: nn.Module, inputs: tuple[Tensor]) -> None:
        rows = functional.pad(inputs[0].flatten(0, 1), (0, 1), value=1)
        total.addmm_(rows.T, rows)

    hooks = [
        layer.output.dense.register_forward_pre_hook(partial(add, total))
        for layer, total in zip(layers, sums, strict=True)
    ]
    for document in progress(sample, "passages"):
        inputs = processor(document)
        del inputs["corpus_ids"]
        model.encode(**inputs)
    for hook in hooks:
        hook.remove()
    return sums


def _fitted(weight: Tensor, products: Tensor, size: int) -> tuple[Tensor, Tensor]:
    """The neurons to keep, and the weights with which those come nearest to the whole layer."""
    kept, products = torch.arange(len(products)), products.double()
    products += _RIDGE * products.diag()[:-1].mean() * torch.eye(len(products))
    targets = weight.double() @ products
    for count in torch.linspace(len(kept) - 1, size, _ROUNDS + 1).round().int()[1:].tolist():
        inverse = products[kept][:, kept].inverse()
        # What the squared error would grow by, if the others made up for each as well as they can.
        losses = (targets[:, kept] @ inverse).square().sum(0) / inverse.diag()
        losses[-1] = torch.inf
        kept = kept[losses.topk(count + 1).indices.sort().values]
    best = torch.linalg.solve(products[kept][:, kept], targets[:, kept], left=False)
    return kept[:-1], best.to(weight)


def _replace(linear: nn.Linear, weight: Tensor, bias: Tensor) -> None:
    linear.weight, linear.bias = nn.Parameter(weight.contiguous()), nn.Parameter(bias.contiguous())
    linear.out_features, linear.in_features = weight.shape
