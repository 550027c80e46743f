"""Faster linear layers on AMD processors, with the same arithmetic.

In fp32 torch multiplies with Intel's MKL, which leaves AMD's AVX-512 unused. oneDNN, which torch
also ships, uses it, and is twice as fast there.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from functools import cache
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.overrides import TorchFunctionMode

_LEAST_WORK = 2**22  # below that, setting oneDNN up for a new shape costs more than it saves


@contextmanager
def fast_inference() -> Iterator[None]:
    """`torch.inference_mode`, with the faster library for this processor."""
    with torch.inference_mode(), OneDnnLinear() if _gains() else nullcontext():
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
        self, function: Any, types: Any, args: Any = (), kwargs: Any = None
    ) -> Any:
        is_linear = function is functional.linear and not kwargs
        return _linear(*args) if is_linear else function(*args, **kwargs or {})


def _linear(states: Tensor, weight: Tensor, bias: Tensor | None = None) -> Tensor:
    is_plain = type(weight) in (Tensor, nn.Parameter)  # quantised subclasses claim fp32 too
    is_plain &= weight.is_cpu and states.dtype == weight.dtype == torch.float32
    if not is_plain or states.numel() * len(weight) < _LEAST_WORK:
        return functional.linear(states, weight, bias)
    return torch.ops.mkldnn._linear_pointwise(states, weight.contiguous(), bias, "none", [], "")
