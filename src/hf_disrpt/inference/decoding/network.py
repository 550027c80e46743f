"""A parser's network over one batch, step by step. Here are all the loops that bound its memory."""

from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import pairwise
from typing import Protocol

import numpy as np

from ...core.tasks import ATTACHMENT, RELATIONS, TRANSITIONS, TREE
from ..batching import cut_windows
from ..settings import ParserSettings
from .arguments import AFTER, BEFORE
from .trees import Scorer
from .units import Units

_WORDS = 4096  # at a time. A longer text is always alone in its batch.
_UNITS = 2048  # of a long text, at a time
_OVERLAP = 512  # far more than an LSTM remembers
_ROWS = 128  # units, pairs or candidates at a time, so that they stay in the processor's cache
_CONNECTIVES = 64


class Backend(Protocol):
    def __call__(self, step: str, **arrays: np.ndarray) -> Sequence[np.ndarray]:
        """What a method or a module of the torch model gives. `step` is its dotted name."""


class Network:
    """`words` gives the encoder's (documents, words, width) vectors, and `mask` the real ones."""

    def __init__(
        self,
        config: ParserSettings,
        run: Backend,
        words: Callable[[], np.ndarray],
        mask: np.ndarray,
        corpus_ids: np.ndarray,
    ) -> None:
        self._config, self._run, self._encode = config, run, words
        self._mask, self._corpus_ids = mask, corpus_ids

    @cached_property
    def _words(self) -> np.ndarray:
        return self._encode()

    def _hints(self, task: str) -> np.ndarray:
        return np.array(self._config.hints_for(task))[self._corpus_ids]

    @cached_property
    def tags(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The CRF's transitions, and (documents, words, tags) logits for each task."""
        tasks, found = self._config.word_tasks, list[np.ndarray]()
        hints = np.stack([self._hints(task) for task in tasks], -1)
        for window, core in cut_windows(self._mask.shape[1], _WORDS, _OVERLAP):
            own = slice(window.start, window.stop)
            inputs = {"words": self._words[:, own], "mask": self._mask[:, own], "hints": hints}
            transitions, *logits = self._run("tag_words", **inputs)
            # Filled in place, as each part that was kept would stop the reuse of memory around it.
            found = found or [np.empty((*self._mask.shape, x.shape[2]), x.dtype) for x in logits]
            for whole, x in zip(found, logits, strict=True):
                whole[:, core] = x[:, core.start - own.start : core.stop - own.start]
        return transitions, dict(zip(tasks, found, strict=True))

    def _pooled(self, head: str, units: Units) -> np.ndarray:
        words = self._words.reshape(-1, self._words.shape[-1])
        for block in _blocks(len(units.edges)):
            own = slice(*np.searchsorted(units.owners, [block.start, block.stop]))
            edges = units.edges[block]
            first = max(0, edges[:, 1].min() - 1)
            (part,) = self._run(
                f"{head}.pool",
                words=words[first : edges.max() + 1],
                members=units.members[own] - first,
                owners=units.owners[own] - block.start,
                edges=np.maximum(edges - first, -1),
            )
            if not block.start:
                pooled = np.empty((len(units.edges), part.shape[1]), part.dtype)
            pooled[block] = part
        return pooled

    def _in_context(self, head: str, pooled: np.ndarray, units: Units, task: str) -> np.ndarray:
        hints = self._hints(task)[units.documents]
        if len(units.mask) > 1:
            places = {"mask": units.mask, "places": units.places}
            return self._run(head, pooled=pooled, hints=hints, **places)[0]
        parts = []
        for window, core in cut_windows(len(pooled), _UNITS, _OVERLAP):
            places = {"mask": units.mask[:, window], "places": units.places[: len(window)]}
            (own,) = self._run(head, pooled=pooled[window], hints=hints[window], **places)
            parts.append(own[core.start - window.start : core.stop - window.start])
        return np.concatenate(parts)

    def units(self, units: Units, task: str = ATTACHMENT) -> np.ndarray:
        return self._in_context("unit_encoder", self._pooled("unit_encoder", units), units, task)

    def attach(self, states: np.ndarray, edus: Units) -> tuple[np.ndarray, np.ndarray]:
        """Attachment and same-unit logits, from what `units` gives."""
        reach, parts = self._config.max_head_distance, list[np.ndarray]()
        for block in _blocks(len(states), _ROWS // 2):
            near = slice(max(0, block.start - reach), block.stop + reach)
            chosen = np.arange(block.start, block.stop) - near.start
            inputs = {"units": states[near], "documents": edus.documents[near], "chosen": chosen}
            parts += self._run("attachment_head", **inputs)
        logits = np.concatenate(parts)
        return logits[..., 0], logits[..., 1]

    def relate(self, units: Units, pairs: np.ndarray, features: np.ndarray) -> np.ndarray:
        """(pairs, labels) logits."""
        states = self.units(units, RELATIONS)
        hints, parts = self._hints(RELATIONS)[units.documents[pairs[:, 0]]], list[np.ndarray]()
        for own in _blocks(len(pairs)):
            inputs = {"pairs": pairs[own], "features": features[own], "hints": hints[own]}
            parts += self._run("relation_head", units=states, **inputs)
        return np.concatenate(parts)[:, : len(self._config.relation_labels)]

    def follow(self, sentences: Units) -> np.ndarray:
        """For each sentence, logits of the kinds and senses in which it follows the last."""
        pooled = self._pooled("transition_head.sentences", sentences)
        return self._in_context("transition_head", pooled, sentences, TRANSITIONS)

    def point(self, breaks: np.ndarray, places: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Pointers to arguments and logits of senses, for documents, first words and ends."""
        words, parts = self._words.reshape(-1, self._words.shape[-1]), []
        rows = np.where(self._mask, np.arange(len(breaks))[:, None], -1).ravel()
        spans = places[:, 1:] + places[:, :1] * breaks.shape[1]
        blocks = np.arange(len(spans)) // _CONNECTIVES + spans[:, 0] // _WORDS
        for own in np.split(spans, np.flatnonzero(np.diff(blocks)) + 1):
            near = slice(max(0, own.min() - BEFORE), own.max() + AFTER)
            inputs = {"words": words[near], "documents": rows[near], "breaks": breaks.ravel()[near]}
            parts.append(self._run("argument_head", **inputs, spans=own - near.start))
        pointers, senses = map(np.concatenate, zip(*parts, strict=True))
        return pointers, senses

    def tree_scorers(self, shared: np.ndarray, edus: Units, breaks: np.ndarray) -> Iterator[Scorer]:
        """For the logit of each candidate split, and then for the logits of each node's classes.

        Each holds large tables, so the second is made only once the first is done with.
        """
        states, layout = self._run(
            "tree_head",
            pooled=self._pooled("tree_head", edus),
            shared=shared,
            hints=self._hints(TREE)[edus.documents],
            breaks=breaks,
            **{name: getattr(edus, name) for name in ("edges", "documents", "mask", "places")},
        )
        yield self._scorer("tree_head.splits", "tree_head.splits.tables", states, layout)
        yield self._scorer("tree_head.classify", "tree_head.nodes.tables", states, layout)

    def _scorer(self, step: str, tables: str, states: np.ndarray, layout: np.ndarray) -> Scorer:
        """The tables stay in pieces, which fit into the memory that earlier steps have freed."""
        owns, sums = list[np.ndarray](), list[np.ndarray]()
        for block in _blocks(len(states)):
            own, terms = self._run(tables, states=states[block])
            sums = sums or [np.zeros((1, terms.shape[1]))]
            owns.append(own.copy())
            # Over a whole book, the difference of two running sums needs more than 32 bits.
            sums.append(sums[-1][-1] + np.cumsum(terms, 0, np.float64))
        owns, sums = ([row for piece in table for row in piece] for table in (owns, sums))

        def scores(places: np.ndarray) -> np.ndarray:
            edges = np.union1d(places, places[:, 1:3] - 1)  # a half's last unit is before its end
            units = edges.clip(max=len(states) - 1)
            arrays = {"own": np.array([owns[n] for n in units]), "layout": layout[units]}
            arrays["sums"] = np.array([sums[n] for n in edges])
            return self._run(step, **arrays, places=np.searchsorted(edges, places))[0]

        return lambda places: np.concatenate([scores(places[own]) for own in _blocks(len(places))])


def _blocks(count: int, size: int | None = None) -> Iterator[slice]:
    return (slice(*ends) for ends in pairwise([*range(0, count, size or _ROWS), count]))
