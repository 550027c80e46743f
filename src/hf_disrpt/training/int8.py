"""Faster LoRA training on a CPU, by multiplying with the frozen weights in 8 bits.

The libraries for this (bitsandbytes, torchao) speed up only the forward pass, or only on a GPU.
So this calls oneDNN's operators in torch, and is off unless `int8_products=True` is asked for.
"""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar
from weakref import WeakValueDictionary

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
    rounded = {name: _Int8Linear(layer) for name, layer in frozen.items()}

    # Only between batches, since checkpointing runs a layer twice and needs the same steps.
    def use_samples(*_: object) -> None:
        for layer in rounded.values():
            layer.ahead, layer.back = layer.sampled

    hook = model.register_forward_pre_hook(use_samples)
    try:
        for name, own in rounded.items():
            model.set_submodule(name, own)
        yield
    finally:
        hook.remove()
        for name, layer in frozen.items():
            model.set_submodule(name, layer.train(model.training))


def _steps(matrix: Tensor, levels: int) -> Tensor:
    """For each row, the size of a step that takes it to so many levels on either side of 0."""
    return matrix.abs().amax(1, True).clamp(min=1e-30) / levels


class _Matrix:
    """Multiplies rows by `weight.T`. `sample` has rows like those to come."""

    # torch.compile cannot trace a packed weight, so the operator below finds it by a handle.
    by_handle: ClassVar[WeakValueDictionary[int, "_Matrix"]] = WeakValueDictionary()

    def __init__(self, weight: Tensor, sample: Tensor) -> None:
        # A few columns of an encoder's states are far larger than the rest, and would leave those
        # no precision. Part of their size moves into the weights.
        sizes = sample.detach().flatten(0, -2).float().abs().amax(0)
        self.scales = sizes.clamp(min=sizes.median().clamp(min=1e-30)).rsqrt()
        weight = (weight / self.scales).contiguous()
        # Without VNNI, the sum of two products must fit in 16 bits.
        steps = _steps(weight, 127 if torch.cpu._is_vnni_supported() else 63)
        packed = torch.ops.onednn.qlinear_prepack((weight / steps).round_().to(torch.int8), None)
        self.weight = packed, steps[:, 0], torch.zeros(len(weight), dtype=torch.long)
        self.handle, self.width = torch.tensor(id(self)), len(weight)
        self.by_handle[id(self)] = self

    def __call__(self, states: Tensor) -> Tensor:
        steps = _steps(rows := states.flatten(0, -2).float() * self.scales, 127)
        rounded = (rows * steps.reciprocal()).add_(128.5).to(torch.uint8)
        product = _multiply(rounded, self.handle, self.width) * steps
        return product.unflatten(0, states.shape[:-1])


@torch.library.custom_op("hf_disrpt::int8_multiply", mutates_args=())
def _multiply(rows: Tensor, handle: Tensor, width: int) -> Tensor:
    weight = _Matrix.by_handle[int(handle)].weight
    options: Any = None, 1.0, 0, torch.float32, "none", [], ""  # no bias, and a plain result
    return torch.ops.onednn.qlinear_pointwise(rows, 1.0, 128, *weight, *options)


_multiply.register_fake(lambda rows, _, width: rows.new_empty(rows.shape[0], width).float())


class _Int8Linear(nn.Linear):
    """Its first batch is exact, and gives each direction its sample."""

    def __init__(self, layer: nn.Linear) -> None:
        super().__init__(layer.in_features, layer.out_features, device="meta")
        self.weight, self.bias, self.training = layer.weight, layer.bias, layer.training
        self.ahead: _Matrix | None = None
        self.back: _Matrix | None = None
        self.sampled: list[_Matrix | None] = [None, None]

    def forward(self, states: Tensor) -> Tensor:
        if self.training and self.ahead and (self.back or not states.requires_grad):
            product = _Product.apply(states, self)
            return (product if self.bias is None else product + self.bias).to(states.dtype)
        exact = super().forward(states)
        if self.training:
            self.sampled[0] = _Matrix(self.weight, states)
            if exact.requires_grad:
                exact.register_hook(self._sample_gradient)
        return exact

    def _sample_gradient(self, gradient: Tensor) -> None:
        self.sampled[1] = _Matrix(self.weight.T, gradient)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(context: Any, states: Tensor, layer: Any) -> Tensor:
        context.back = layer.back
        return layer.ahead(states)

    @staticmethod
    def backward(context: Any, gradient: Tensor) -> tuple[Tensor, None]:
        return context.back(gradient), None
