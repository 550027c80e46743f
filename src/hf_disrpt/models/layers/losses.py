"""Losses over (documents, words, tags) logits. Each is a sum over the words that have a label."""

from collections.abc import Sequence

from torch import Tensor
from torch.nn import functional

IGNORED = -100


def class_weights(counts: Sequence[int]) -> list[float]:
    """N / (C x N_c), so that each class weighs the same in all. One that never occurs gets 0."""
    return [sum(counts) / (len(counts) * count) if count else 0.0 for count in counts]


def cross_entropy(
    logits: Tensor, labels: Tensor, weights: Sequence[float] | None = None, smoothing: float = 0.0
) -> Tensor:
    return functional.cross_entropy(
        logits.mT,
        labels,
        logits.new_tensor(weights) if weights else None,
        reduction="sum",
        label_smoothing=smoothing,
    )


def focal_loss(logits: Tensor, labels: Tensor, counts: Sequence[int], gamma: float) -> Tensor:
    """Alpha is a class's inverse frequency, scaled to average 1. Without counts it is 1."""
    known = labels != IGNORED
    alpha = logits.new_tensor(class_weights(counts) or [1.0] * logits.shape[-1])
    losses = functional.cross_entropy(logits[known], labels[known], reduction="none")
    # The clamp keeps the gradient finite where a word is predicted perfectly and gamma is under 1.
    focus = (1 - (-losses).exp()).clamp(min=1e-12) ** gamma
    return (alpha[labels[known]] / alpha.mean() * focus * losses).sum()
