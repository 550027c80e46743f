"""Faster LoRA training on a CPU, by multiplying with the frozen weights in 8 bits.

The libraries for this (bitsandbytes, torchao) speed up only the forward pass, or only on a GPU.
So this calls oneDNN's operators in torch, and is off unless `int8_products=True` is asked for.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import torch
from torch import Tensor, nn


@contextmanager
def int8_products(model: nn.Module) -> Iterator[None]:
    """For the while, frozen linear layers work in 8 bits in training. No weight changes."""
    frozen = {
        name: layer
        for name, layer in model.named_modules()
        if type(layer) is nn.Linear and not layer.weight.requires_grad
    }
    try:
        for name, layer in frozen.items():
            model.set_submodule(name, _Int8Linear(layer))
        yield
    finally:
        for name, layer in frozen.items():
            model.set_submodule(name, layer.train(model.training))


def _steps(matrix: Tensor, levels: int) -> Tensor:
    """For each row, the size of a step that takes it to so many levels on either side of 0."""
    return torch.maximum(matrix.amax(1, True), -matrix.amin(1, True)).clamp_(min=1e-30) / levels


class _Matrix:
    """Multiplies rows by `weight.T`."""

    def __init__(self, weight: Tensor, sample: Tensor) -> None:
        # A few columns of an encoder's states are far larger than the rest, and would leave those
        # no precision. Part of their size moves into the weights.
        sizes = sample.abs().amax(0)
        self.scales = sizes.clamp(min=sizes.median().clamp(min=1e-30)).rsqrt()
        weight = (weight / self.scales).contiguous()
        # Without VNNI, the sum of two products must fit in 16 bits.
        steps = _steps(weight, 127 if torch.cpu._is_vnni_supported() else 63)
        packed = torch.ops.onednn.qlinear_prepack((weight / steps).round_().to(torch.int8), None)
        self.weight = packed, steps[:, 0], torch.zeros(len(weight), dtype=torch.long)

    def __call__(self, rows: Tensor) -> Tensor:
        steps = _steps(rows := rows * self.scales, 127)
        rounded = torch.addcdiv(rows.new_tensor(128.5), rows, steps, out=rows).to(torch.uint8)
        options: Any = None, 1.0, 0, torch.float32, "none", [], ""  # no bias, and a plain result
        return torch.ops.onednn.qlinear_pointwise(rounded, 1.0, 128, *self.weight, *options).mul_(
            steps
        )


class _Int8Linear(nn.Linear):
    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias, self.training = layer.weight, layer.bias, layer.training
        self.matrices: dict[bool, _Matrix] = {}

    def forward(self, states: Tensor) -> Tensor:
        return _Product.apply(states, self) if self.training else super().forward(states)

    def multiply(self, states: Tensor, backward: bool) -> Tensor:
        rows = states.flatten(0, -2).float()
        if backward not in self.matrices:
            weight = self.weight.T if backward else self.weight
            self.matrices[backward] = _Matrix(weight, rows)
        product = self.matrices[backward](rows)
        if not backward and self.bias is not None:
            product += self.bias
        return product.to(states.dtype).unflatten(0, states.shape[:-1])


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, layer: _Int8Linear) -> Tensor:
        context.layer = layer
        return layer.multiply(states, backward=False)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.layer.multiply(gradient, backward=True), None
