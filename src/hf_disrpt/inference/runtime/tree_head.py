"""The head for RST trees without torch. It mirrors `models/parser/tree_head.py`."""

from functools import partial

import numpy as np

from ...core.document import SAME_UNIT
from ..decoding.trees import BREAKS, BUCKETS, NUCLEARITIES, Classes, Scorer
from ..decoding.units import Units
from .heads import Words
from .layers import Layers, in_blocks

_CANDIDATES = 256  # at a time, so that they stay in the processor's cache


class TreeHead:
    """The units of a batch, as the head sees them. `breaks` has one value for each word."""

    def __init__(
        self,
        layers: Layers,
        words: Words,
        shared: np.ndarray,
        edus: Units,
        breaks: np.ndarray,
        hints: np.ndarray,
    ) -> None:
        self._head = head = layers.under("tree_head")
        edges, firsts = [], []
        for places, starts, ends in words.members(edus):
            rows = words[places]
            means = np.add.reduceat(rows, starts) / (ends - starts).astype(np.float32)[:, None]
            edges.append(head.linear("edges", rows[starts], rows[ends - 1], means))
            firsts.append(places[starts])
        is_first = np.diff(edus.documents, prepend=-1) != 0
        self._before = before = np.where(is_first, BREAKS - 1, breaks[np.concatenate(firsts)])
        self._after = np.roll(before, -1)
        starts_paragraph = breaks == 2
        starts_paragraph[words.firsts] = False
        has_paragraphs = np.logical_or.reduceat(starts_paragraph, words.firsts)[edus.documents]
        own = (
            np.concatenate(edges) + head.linear("shared", shared) + head.hint(hints[edus.documents])
        )
        for ids in (before, BREAKS + self._after, 2 * BREAKS + has_paragraphs):
            own += 4 * head.embed("layout", ids)
        self._states = head.norm(own + 4 * head.bilstm("context", own, np.bincount(edus.documents)))
        self._counts = np.pad((before[:, None] >= np.arange(3)).cumsum(0), [(1, 0), (0, 0)])

    def for_splits(self) -> Scorer:
        halves = self._halves("splits", is_reused=True)
        return lambda places: halves(places)[:, 0]

    def for_nodes(self, classes: Classes) -> Scorer:
        halves = self._halves("nodes", is_reused=False)
        labels = sorted({label for _, label, _ in classes})
        kind_columns = [NUCLEARITIES.index(kind) for kind, _, _ in classes]
        label_columns = [len(NUCLEARITIES) + labels.index(label) for _, label, _ in classes]
        is_same = np.array([label == SAME_UNIT for _, label, _ in classes])

        def score(nodes: np.ndarray) -> np.ndarray:
            found, paragraphs = halves(nodes), self._counts[:, 2]
            logits = found[:, -len(classes) :] + found[:, kind_columns] + found[:, label_columns]
            crosses = paragraphs[nodes[:, 2]] > paragraphs[nodes[:, 0] + 1]
            return np.where(crosses[:, None] & is_same, -1e4, logits)

        return score

    def _halves(self, name: str, *, is_reused: bool) -> Scorer:
        """Where many candidates share a unit, its projections are kept in a table."""
        head = self._head.under(name)
        size = head["features.weight"].shape[1]
        count = len(head["project.bias"]) // size - 3

        def project(number: int, units: np.ndarray | slice) -> np.ndarray:
            outputs = slice(number * size, (number + 1) * size)
            return head.linear("project", self._states[units], outputs=outputs)

        tables = [project(number, slice(None)) for number in range(count * is_reused)]
        weights = np.exp(3 * np.tanh(head.linear("weigh", self._states)))
        sums = np.zeros((len(weights) + 1, 3 * size + 1))
        for n in range(3):
            sums[1:, n * size : (n + 1) * size] = weights * project(count + n, slice(None))
        sums[1:, -1:] = weights
        np.cumsum(sums, 0, out=sums)

        def score(places: np.ndarray) -> np.ndarray:
            start, split, end, *others = places.T
            chosen = enumerate([start, split - 1, split, end - 1, *others])
            hidden = sum(tables[n][units] if tables else project(n, units) for n, units in chosen)
            sides = (start, split), (split, end)
            totals = ((sums[b] - sums[a]).astype(np.float32) for a, b in sides)
            left, right = (np.split(total[:, :-1] / total[:, -1:], 3, -1) for total in totals)
            inside = np.concatenate([self._counts[b] - self._counts[a + 1] for a, b in sides], -1)
            sizes = (1.5 * np.log2(1 + inside)).astype(int).clip(max=BUCKETS - 1)
            breaks = self._before[start], self._before[split], self._after[end - 1]
            features = np.column_stack([sizes, *breaks]) + np.arange(9) * BUCKETS
            hidden += left[0] + right[1] + left[2] * right[2]
            hidden += 3 * head.embed("features", features.T).sum(0)
            return head.linear("output", head.gelu(hidden))

        return partial(in_blocks, score, size=_CANDIDATES)
