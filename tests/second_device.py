"""A stand-in for a GPU. Its tensors stay on the CPU, and it refuses what CUDA would."""

import torch
from torch import Tensor
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves

DEVICE = torch.device("ipu", 0)  # a type that torch knows, and for which no library does anything
_ANSWERS = {"device": DEVICE, "is_cpu": False}

# These take lengths, indices or values from the CPU.
_MAY_MIX = ("__getitem__", "copy_", "lstm", "_pack_padded_sequence", "_pad_packed_sequence")


def _is_there(tensor):
    return getattr(tensor.untyped_storage(), "is_there", False)


def _is_named(value):
    return isinstance(value, str | torch.device) and str(value).startswith(DEVICE.type)


def _on_cpu(value):
    return "cpu" if _is_named(value) else value


class SecondDevice(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        name, kwargs = function.__name__, kwargs or {}
        attribute = function.__self__.__name__ if name == "__get__" else None
        if attribute in _ANSWERS and _is_there(args[0]):
            return _ANSWERS[attribute]
        if name in ("__get__", "__set__", "device", "_parse_to") or "shallow_copy" in name:
            return function(*args, **kwargs)
        given = [x for x in tree_leaves((args, kwargs)) if isinstance(x, Tensor)]
        found = function(*map(_on_cpu, args), **{k: _on_cpu(v) for k, v in kwargs.items()})
        targets = [*(args[1:2] if name == "to" else ()), kwargs.get("device")]
        targets = [x for x in targets if isinstance(x, str | torch.device)]
        if targets or name == "cpu":
            found = found.clone()
            found.untyped_storage().is_there = any(map(_is_named, targets))
        elif any(map(_is_there, given)):
            assert name not in ("numpy", "__array__"), "A tensor is read without .cpu()."
            may_mix = name in _MAY_MIX and _is_there(given[0])
            assert may_mix or all(_is_there(x) or not x.ndim for x in given), name
            for result in tree_leaves(found)[: 1 if "_padded_" in name else None]:
                if isinstance(result, Tensor):
                    result.untyped_storage().is_there = True
        return found
