"""From logits to probabilities."""

from collections.abc import Sequence

import numpy as np


def log_softmax(logits: np.ndarray) -> np.ndarray:
    shifted = logits - logits.max(-1, keepdims=True)
    return shifted - np.log(np.exp(shifted).sum(-1, keepdims=True))


def softmax(logits: np.ndarray) -> np.ndarray:
    shares = np.exp(logits - logits.max(-1, keepdims=True))
    return shares / shares.sum(-1, keepdims=True)


def sigmoid(logits: np.ndarray) -> np.ndarray:
    return np.exp(-np.logaddexp(0, -logits))


def calibrated(scores: np.ndarray, curve: Sequence[float] | None) -> np.ndarray:
    """`curve` is a slope and an intercept for the logits. Scores of 0 and 1 stay as they are."""
    if curve is None:
        return scores
    scores = scores.clip(0, 1)  # rounding can take a sum of shares past 1
    with np.errstate(divide="ignore"):
        return sigmoid(curve[0] * (np.log(scores) - np.log1p(-scores)) + curve[1])
