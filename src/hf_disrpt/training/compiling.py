"""Compiling an encoder's layers for training.

`torch_compile` takes the whole model, whose heads have other shapes in each batch. The layers are
alike, so one of them is compiled, in about a minute, and that serves them all.
"""

from collections.abc import Iterator
from contextlib import contextmanager

import torch
from torch import nn
from transformers.modeling_layers import GradientCheckpointingLayer


class CompiledLayers:
    def __init__(self, model: nn.Module) -> None:
        layers = (own for own in model.modules() if isinstance(own, GradientCheckpointingLayer))
        # Each kind of encoder needs up to eight variants, such as with and without padding.
        compiled = torch.compile(dynamic=True, recompile_limit=32)  # type: ignore[call-overload]
        self.compiled = {layer: compiled(layer.forward) for layer in layers}
        self.is_warm = False

    @contextmanager
    def in_use(self) -> Iterator[None]:
        """For one batch, so that evaluating and saving see the plain model.

        The first batch is not compiled, because `int8_products` takes its samples from it.
        """
        layers, self.is_warm = self.compiled if self.is_warm else {}, True
        before = {layer: layer.forward for layer in layers if "forward" in vars(layer)}
        for layer, forward in layers.items():
            layer.forward = forward
        try:
            yield
        finally:
            for layer in layers:
                del layer.forward
                if layer in before:  # as accelerate leaves it
                    layer.forward = before[layer]
