"""Faster linear layers on AMD processors, with the same arithmetic.

In fp32 torch multiplies with Intel's MKL, which leaves AMD's AVX-512 unused. oneDNN, which torch
also ships, uses it, and is twice as fast there. Its only supported route rewrites the model so that
it cannot be saved, so this calls a private operator. `DISRPT_ONEDNN=0` in the environment, or
`torch.backends.mkldnn.enabled = False`, leaves every product to torch.
"""

import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager, nullcontext
from functools import cache

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_MIN_PRODUCTS = 2**22  # below that, setting oneDNN up for a new shape costs more than it saves


@contextmanager
def fast_inference() -> Iterator[None]:
    """`torch.inference_mode`, with the faster library for this processor."""
    wanted = os.environ.get("DISRPT_ONEDNN") != "0" and torch.backends.mkldnn.enabled
    with torch.inference_mode(), OneDnnLinear() if wanted and _gains() else nullcontext():
        yield


@cache
def _gains() -> bool:
    return (
        torch.backends.mkldnn.is_available()
        and torch.backends.cpu.get_cpu_capability() == "AVX512"
        and "AMD" in torch.cpu.get_capabilities().get("cpu_name", "")
    )


class OneDnnLinear(TorchFunctionMode):
    def __torch_function__(
        self, function: Callable, types: object, args: tuple = (), kwargs: dict | None = None
    ) -> object:
        is_linear = function is functional.linear and not kwargs
        return _linear(*args) if is_linear else function(*args, **kwargs or {})


def _linear(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    is_plain = type(weight) in (Tensor, nn.Parameter)  # quantised subclasses claim fp32 too
    is_plain &= weight.is_cpu and states.dtype == weight.dtype == torch.float32
    if not is_plain or states.numel() * len(weight) < _MIN_PRODUCTS:
        return functional.linear(states, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(states, weight.contiguous(), bias, "none", [], "")
