"""Whether the difference between two systems is more than the luck of the documents."""

from collections.abc import Hashable, Mapping, Sequence
from dataclasses import dataclass

import numpy as np

from .counts import Scores

DRAWS = 10_000
FEWEST_DOCUMENTS = 6  # with five, 2 of the 32 possible swaps are always as extreme as the truth

_BATCH = 500  # draws at a time, so that thousands of documents fit in memory
_ROUNDING = 1e-12

# Twice the correct items and all items, gold and predicted, whose ratio is an F1 or an accuracy.
Ratio = tuple[int, int]


@dataclass(frozen=True)
class Sample:
    """What A and B score on each document of one file.

    Files of one `source` hold the same texts, and a document has the same key in all of them.
    """

    source: Hashable
    documents: Mapping[Hashable, tuple[Ratio, Ratio]]


def paired_test(samples: Sequence[Sample], *, seed: int = 0, draws: int = DRAWS) -> Scores:
    """The mean over the files for A and for B, with a 95% interval and a p-value for B minus A.

    The p-value comes from swapping the two systems' answers for whole documents. That test keeps
    its level however few the documents are, whereas one from the bootstrap does not.
    """
    sources: dict[Hashable, list[Sample]] = {}
    for sample in samples:
        sources.setdefault(sample.source, []).append(sample)
    tables, random = list(map(_table, sources.values())), np.random.default_rng(seed)
    a, b = np.concatenate([_scores(table.sum(0)) for table in tables]).mean(0)
    sizes = [min(_BATCH, draws - done) for done in range(0, draws, _BATCH)]
    swapped, errors = (
        np.concatenate([draw(tables, size, random) for size in sizes]) / len(samples)
        for draw in (_swapped, _errors)
    )
    as_extreme = int((abs(swapped) >= abs(b - a) - _ROUNDING).sum())
    documents = sum(map(len, tables))
    # One document says nothing about how the next would differ.
    interval = (b - a + np.quantile(errors, [0.025, 0.975])) if documents > 1 else np.array([-1, 1])
    return {
        "a": float(a),
        "b": float(b),
        "difference": float(b - a),
        "interval": interval.clip(-1.0, 1.0).tolist(),
        "p_value": (as_extreme + 1) / (draws + 1),
        "documents": documents,
    }


def _table(samples: Sequence[Sample]) -> np.ndarray:
    """Shape (documents, files, systems, 2). A document that a file lacks adds nothing to it."""
    keys = dict.fromkeys(key for sample in samples for key in sample.documents)
    absent = ((0, 0), (0, 0))
    return np.array([[s.documents.get(key, absent) for s in samples] for key in keys], float)


def _scores(totals: np.ndarray) -> np.ndarray:
    return totals[..., 0] / np.maximum(totals[..., 1], 1)


def _difference(totals: np.ndarray) -> np.ndarray:
    """B minus A, summed over the files."""
    scores = _scores(totals)
    return (scores[..., 1] - scores[..., 0]).sum(-1)


def _swapped(tables: Sequence[np.ndarray], size: int, random: np.random.Generator) -> np.ndarray:
    """Differences after A and B change places in a random half of the documents."""
    differences = np.zeros(size)
    for table in tables:
        swaps = random.integers(2, size=(size, len(table)))
        differences += _difference(table.sum(0) + np.tensordot(swaps, table[:, :, ::-1] - table, 1))
    return differences


def _errors(tables: Sequence[np.ndarray], size: int, random: np.random.Generator) -> np.ndarray:
    """How far the difference moves when each source's documents are drawn with replacement."""
    errors = np.zeros(size)
    for table in (table for table in tables if len(table) > 1):
        weights, widening = _resample(len(table), size, random)
        moved = _difference(np.tensordot(weights, table, 1)) - _difference(table.sum(0))
        errors += widening * moved
    # Where each file is one document, it is the files that are drawn.
    alone = np.array([_difference(table[0]) for table in tables if len(table) == 1])
    if len(alone) > 1:
        weights, widening = _resample(len(alone), size, random)
        errors += widening * ((weights - 1) @ alone)
    return errors


def _resample(count: int, size: int, random: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """How often each item is drawn, and a factor that turns a normal spread into Student's t.

    Without that factor, the interval is far too narrow for a corpus of few documents.
    """
    weights = random.multinomial(count, np.full(count, 1 / count), size)
    return weights, np.sqrt(count / random.chisquare(count - 1, size))
