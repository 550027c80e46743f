"""Platt scaling: a rising curve from a model's probability to how often it is right."""

import torch
from torch import Tensor
from torch.nn import functional

_BINS = 10
_PULL = 2.0  # towards no change, so that a few examples cannot bend the curve far


def fit_curve(scores: Tensor, right: Tensor) -> list[float]:
    uncertain = (scores > 0) & (scores < 1)
    logits, targets = scores[uncertain].double().logit(), right[uncertain].double()
    weights = torch.zeros(2, dtype=torch.double, requires_grad=True)
    optimizer = torch.optim.LBFGS([weights], max_iter=100, line_search_fn="strong_wolfe")

    def step() -> Tensor:
        optimizer.zero_grad()
        fitted = weights[0].exp() * logits + weights[1]
        loss = functional.binary_cross_entropy_with_logits(fitted, targets, reduction="sum")
        loss = loss + _PULL * weights.square().sum()
        loss.backward()
        return loss

    optimizer.step(step)
    return [round(weights[0].exp().item(), 4), round(weights[1].item(), 4)]


def calibration_error(scores: Tensor, right: Tensor) -> float:
    """The mean gap between score and accuracy, over ten bins that hold equally many."""
    gaps = (scores - right.float())[scores.argsort(stable=True)]
    return sum(abs(part.sum().item()) for part in gaps.tensor_split(_BINS)) / len(scores)
