"""From the transition head's scores to the kind and sense between sentences."""

from collections.abc import Collection, Iterator, Sequence
from itertools import pairwise

import numpy as np

from ...core.document import SENSELESS_KINDS, TRANSITION_KINDS, Document, Transition
from ...core.labels import second_level
from .scores import calibrated, softmax


def best_senses(logits: np.ndarray, senses: Sequence[str]) -> tuple[list[str], np.ndarray]:
    """The likeliest sense within the likeliest second level, and the probability of that level."""
    levels = np.array(list(map(second_level, senses)))
    shares = softmax(logits)
    sums = shares @ (levels[:, None] == levels).astype(shares.dtype)
    best = np.lexsort((shares, sums.round(6)))[:, -1]
    return [senses[number] for number in best], sums[np.arange(len(best)), best]


def transitions_of(
    document: Document,
    logits: np.ndarray,
    paragraphs: Collection[int],
    senses: Sequence[str],
    curve: Sequence[float] | None,
) -> Iterator[Transition]:
    """`logits` has a row for each sentence. A score is for the kind and any sense that it has."""
    kinds = softmax(logits[1:, : len(TRANSITION_KINDS)])
    names = [TRANSITION_KINDS[number] for number in kinds.argmax(-1)]
    chosen, shares = best_senses(logits[1:, len(TRANSITION_KINDS) :], senses)
    shares[[name in SENSELESS_KINDS for name in names]] = 1
    scores = calibrated(kinds.max(-1) * shares, curve).tolist()
    pairs = pairwise(document.span(*place) for place in document.sentences or ())
    for (first, second), kind, sense, score in zip(pairs, names, chosen, scores, strict=True):
        if document.word_range(second)[0] not in paragraphs:
            yield Transition(first, second, kind, sense, score)
