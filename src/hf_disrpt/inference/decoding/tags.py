"""The best B/I/O tags under a CRF that cannot emit an I after an O, or at the start."""

import numpy as np

TAGS = "OBI"
OUTSIDE, BEGIN, INSIDE = range(3)
NEVER = -1e30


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
