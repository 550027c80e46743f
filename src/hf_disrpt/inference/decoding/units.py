"""Units and pairs of units as arrays, for the attachment and relation heads."""

from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ...core.document import Document, Relation, sentence_starts

Unit = tuple[tuple[int, int], ...]

FEATURE_VALUES = 16
# The columns of `pair_features` that describe the document's other relations. 0 means unknown.
GRAPH_FEATURES = slice(6, None)
PAIR_FEATURES = 14


class Units(NamedTuple):
    """The units of a batch, in order. Words are numbered through its padded rows."""

    members: np.ndarray  # the words of one unit after another
    owners: np.ndarray  # the unit of each of those
    edges: np.ndarray  # (units, 3): the word before it (or -1), its first and its last
    documents: np.ndarray  # the document that each is in
    mask: np.ndarray  # (documents that have any, units), for reading each document's in a row
    places: np.ndarray  # where each unit is in that table, flattened


def pack_units(documents: Sequence[Document], units: Sequence[Sequence[Unit]]) -> Units:
    """`units` has those of each document."""
    members = [
        range(*unit[0]) if len(unit) == 1 else sorted({w for part in unit for w in range(*part)})
        for own in units
        for unit in own
    ]
    counts = np.array([len(own) for own in units], int)
    rows = np.arange(len(units)).repeat(counts)
    shifts = rows * max(len(document.words) for document in documents)
    owners = np.arange(len(members)).repeat([len(words) for words in members])
    edges = np.array([(words[0] - 1, words[0], words[-1]) for words in members], int).reshape(-1, 3)
    mask = np.arange(counts.max()) < counts[counts > 0, None]
    return Units(
        np.array([word for words in members for word in words], int) + shifts[owners],
        owners,
        np.where(edges < 0, -1, edges + shifts[:, None]),
        rows,
        mask,
        np.flatnonzero(mask),
    )


def word_flags(
    documents: Sequence[Document], places: Iterable[Sequence[int] | None], unknown: int = 0
) -> np.ndarray:
    """(documents, words): 1 at each document's places, and `unknown` where it has none."""
    flags = np.full((len(documents), max(len(d.words) for d in documents)), unknown)
    for row, document, own in zip(flags, documents, places, strict=True):
        if own is not None:
            row[: len(document.words)] = 0
            row[list(own)] = 1
    return flags


def edu_units(document: Document) -> list[Unit]:
    return [(document.word_range(edu),) for edu in document.edus]


def pack_relations(
    documents: Sequence[Document], relations: Sequence[Sequence[Relation]], *, parsed: bool = False
) -> tuple[Units, np.ndarray, np.ndarray]:
    """The model's `arguments`, `pairs` and `pair_features` for each document's relations.

    A bare pair was taken out of its document, so its graph features are unknown. Those of a text
    that was `parsed` into two units are known.
    """
    all_units, all_pairs, features, first = [], [], [], 0
    for document, rows in zip(documents, relations, strict=True):
        units, pairs = _relation_units(document, rows)
        directed = [relation.directed for relation in rows]
        own = _pair_features(units, pairs, directed, sentence_starts(document))
        if not parsed and len(pairs) == 1 and _is_bare(document, units):
            own[0][GRAPH_FEATURES] = [0] * len(own[0][GRAPH_FEATURES])
        features += own
        all_units.append(units)
        all_pairs += [(first + source, first + target) for source, target in pairs]
        first += len(units)
    return (
        pack_units(documents, all_units),
        np.array(all_pairs, int).reshape(-1, 2),
        np.array(features, int).reshape(-1, PAIR_FEATURES),
    )


def _is_bare(document: Document, units: Sequence[Unit]) -> bool:
    """Whether nothing is known beyond the units, as in `Document.from_pair`."""
    words = sum(end - start for unit in units for start, end in unit)
    return document.sentences is None and words == len(document.words)


def _relation_units(
    document: Document, relations: Sequence[Relation]
) -> tuple[list[Unit], list[tuple[int, int]]]:
    """The distinct arguments in text order, and each relation as (source, target) among them."""
    pairs = []
    for relation in relations:
        source, target = (
            tuple(sorted({document.word_range(span) for span in side}))
            for side in (relation.source, relation.target)
        )
        # LUNA has rows with one argument missing.
        pairs.append((source or target or ((0, 1),), target or source or ((0, 1),)))
    units = sorted({unit for pair in pairs for unit in pair})
    index_of = {unit: index for index, unit in enumerate(units)}
    return units, [(index_of[source], index_of[target]) for source, target in pairs]


def _pair_features(
    units: Sequence[Unit],
    pairs: Sequence[tuple[int, int]],
    directed: Sequence[bool],
    starts: Sequence[int] | None,
) -> list[list[int]]:
    """Small integers that describe each pair. They come from the pairs alone, never from EDUs."""
    if not pairs:
        return []
    dependents = Counter(target for _, target in set(pairs))
    heads = Counter(source for source, _ in set(pairs))
    # Tree corpora tile a text with their units; PDTB arguments overlap and leave gaps. So these
    # tell the model what kind of guidelines it faces when it has no hint.
    seams = [b[0] - a[1] for a, b in pairwise(sorted({part for unit in units for part in unit}))]
    overlaps, gaps = sum(seam < 0 for seam in seams), sum(seam > 0 for seam in seams)
    rows = []
    for (source, target), is_directed in zip(pairs, directed, strict=True):
        first, second = units[min(source, target)], units[max(source, target)]
        gap = second[0][0] - first[-1][1]
        sentences = None
        if starts is not None:
            sentences = bisect_right(starts, second[0][0]) - bisect_right(starts, first[0][0])
        rows.append(
            [
                (source < target) + 2 * is_directed,
                0 if gap < 0 else 1 + _scale(gap),
                0 if sentences is None else 1 + _scale(sentences),
                _scale(sum(end - start for start, end in units[source])),
                _scale(sum(end - start for start, end in units[target])),
                min(len(units[source]), 2) + 2 * min(len(units[target]), 2),
                1 + _scale(abs(source - target)),
                1 + min(dependents[source], 5),
                1 + min(dependents[target], 5),
                1 + min(heads[source], 2) + 3 * min(heads[target], 2),
                1 + min(source, 2) + 3 * min(target, 2),
                1 + 4 * source // len(units) + 4 * (source == len(units) - 1),
                1 + (overlaps > 0.02 * len(seams)) + (overlaps > 0.1 * len(seams)),
                1 + (gaps > 0.05 * len(seams)) + (gaps > 0.25 * len(seams)),
            ]
        )
    return rows


def _scale(count: int) -> int:
    return min(count.bit_length(), 9)
