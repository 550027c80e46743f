"""From logits to probabilities, and to the best B/I/O tags under a CRF."""

from collections.abc import Sequence

import numpy as np

TAGS = "OBI"
OUTSIDE, BEGIN, INSIDE = range(3)
NEVER = -1e30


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


def best_tags(emissions: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """Viterbi's path through (words, tags) emissions. Segmentation has no third tag.

    Most words are outside on any best path, so only the stretches between them are searched.
    """
    chain, opening = transitions.astype(float), np.zeros(len(transitions))
    chain[OUTSIDE, INSIDE:] = opening[INSIDE:] = NEVER
    tags, is_open = np.zeros(len(emissions), int), ~_surely_outside(emissions, transitions)
    for start, end in np.flatnonzero(np.diff(is_open, prepend=False, append=False)).reshape(-1, 2):
        scores, sources = emissions[start] + (chain[OUTSIDE] if start else opening), []
        for row in emissions[start + 1 : end]:
            options = scores[:, None] + chain
            sources.append(options.argmax(0))
            scores = options.max(0) + row
        tags[end - 1] = (scores + (end < len(tags)) * chain[:, OUTSIDE]).argmax()
        for word in range(end - 1, start, -1):
            tags[word - 1] = sources.pop()[tags[word]]
    return tags


def _surely_outside(emissions: np.ndarray, transitions: np.ndarray) -> np.ndarray:
    """Where O gains more than three transitions can lose, with the next I becoming a B."""
    gain = emissions[:, OUTSIDE] - emissions[:, BEGIN:].max(-1)
    if emissions.shape[-1] > INSIDE:
        gain[:-1] -= (emissions[1:, INSIDE] - emissions[1:, BEGIN]).clip(min=0)
    return gain > 3 * np.ptp(transitions)
