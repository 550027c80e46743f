"""From a model's scores for each word to units and connectives."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

import numpy as np

from ...core.document import Connective, Document, Relation, Span, paragraph_starts
from ...core.tasks import CAUSES, CONNECTIVES, RELATIONS, SEGMENTATION, tags_to_ranges
from ...core.trees import join_same_units, with_labels
from ...storage.files import Record
from ..batching import length_groups
from ..settings import Settings
from .cues import Cues
from .scores import BEGIN, INSIDE, NEVER, OUTSIDE, TAGS, best_tags, calibrated, softmax

Answer = tuple[str, float]  # a label and its probability


class Predictor:
    """One pass of a model over a batch of documents, from which its layers can be read off.

    Each method gives one result for each document. None takes a document's labels as input.
    """

    min_length_ratio: ClassVar[float] = 0.4
    max_batch_words: ClassVar[float] = 8192

    def __init__(self, config: Settings, documents: Sequence[Document]) -> None:
        self.config = config
        self.documents = documents

    @classmethod
    def batches(cls, documents: Sequence[Document]) -> Iterator[list[int]]:
        """The indices of documents to read together. Those without words are in no batch."""
        lengths = [len(document.words) for document in documents]
        return length_groups(
            lengths, min_ratio=cls.min_length_ratio, max_padded_size=cls.max_batch_words
        )

    @cached_property
    def _paragraphs(self) -> list[list[int]]:
        return [paragraph_starts(document) for document in self.documents]

    @cached_property
    def _cues(self) -> list[Cues]:
        return list(map(Cues, self.documents, self._paragraphs))

    def _boundaries(self, number: int, logits: np.ndarray) -> np.ndarray:
        """The logits with which each word of a document starts a unit, given the model's."""
        return self._cues[number].applied(logits)

    def _emissions(self, task: str) -> tuple[np.ndarray, np.ndarray | None]:
        """(documents, words, tags) logits, and the transitions of their CRF if there is one."""
        raise NotImplementedError

    def _decode(self, task: str) -> tuple[list[list[int]], list[list[float]]]:
        """Each word's best tag, and its score. A paragraph starts a new span.

        In segmentation the score is always that of a boundary; otherwise it is the best tag's.
        """
        emissions, transitions = self._emissions(task)
        # The curve of causes is for their whole score, of which a signal's is a part.
        curve = None if task == CAUSES else self.config.calibration.get(task)
        all_tags, all_scores = [], []
        for n, (row, document) in enumerate(zip(emissions, self.documents, strict=True)):
            own = row[: len(document.words)].copy()
            if task == SEGMENTATION:
                logits = self._boundaries(n, own[:, BEGIN] - own[:, OUTSIDE])
                own[:, BEGIN] = own[:, OUTSIDE] + logits
            else:
                own[self._paragraphs[n], INSIDE] = NEVER
            tags = own.argmax(-1) if transitions is None else best_tags(own, transitions)
            scores = softmax(own)[np.arange(len(own)), BEGIN if task == SEGMENTATION else tags]
            all_tags.append(tags.tolist())
            all_scores.append(calibrated(scores, curve).tolist())
        return all_tags, all_scores

    def parse(self) -> list[Document]:
        """Every layer that was trained, over a document's own units or else over predicted ones."""
        layers = zip(self.documents, self.edus(keep=True), self.connectives(), strict=True)
        return [
            replace(unparsed(document), edus=edus, connectives=connectives)
            for document, edus, connectives in layers
        ]

    def tag(self, task: str) -> list[Document]:
        """The documents with one layer predicted, and the others as they were."""
        if task == SEGMENTATION:
            units = zip(self.documents, self.edus(), strict=True)
            return [replace(document, edus=edus, tree=None) for document, edus in units]
        found = zip(self.documents, self.connectives(), strict=True)
        return [replace(document, connectives=spans) for document, spans in found]

    def layer(self, task: str) -> list[Document]:
        """The same for any of DISRPT's three tasks. Relations are those of the documents."""
        if task != RELATIONS:
            return self.tag(task)
        return [
            replace(document, relations=with_labels(document.relations, rows), tree=None)
            for document, rows in zip(self.documents, self._gold_relations(), strict=True)
        ]

    def predict_layers(self) -> list[tuple[Document, Document]]:
        """What to score against each gold document: its layers, and a tree over its own units."""
        return list(zip(self.tag(self.config.tasks[0]), self.documents, strict=True))

    def label(self, relations: Sequence[Sequence[Relation]]) -> list[list[Relation]]:
        """Copies of each document's relations, with the likeliest label and its probability."""
        return self._labelled(relations, self._answers)

    @staticmethod
    def _labelled(
        relations: Sequence[Sequence[Relation]],
        answer: Callable[[Sequence[Sequence[Relation]]], list[Answer]],
    ) -> list[list[Relation]]:
        """A model sees whole units, so `same-unit` links are hidden from it, and kept."""
        whole = list(map(join_same_units, relations))
        found = iter(answer(whole) if any(whole) else ())
        labelled = [
            [
                replace(relation, label=label, fine_label=None, score=score)
                for relation, (label, score) in zip(rows, found, strict=False)
            ]
            for rows in whole
        ]
        return list(map(with_labels, relations, labelled))

    def _answers(self, relations: Sequence[Sequence[Relation]]) -> list[Answer]:
        raise NotImplementedError

    def _gold_relations(self) -> list[list[Relation]]:
        return self.label([join_same_units(document.relations) for document in self.documents])

    def edus(self, *, keep: bool = False) -> list[list[Span]]:
        """Units that hold every word. The score is the probability of a boundary at the start."""
        if self.config.knows(SEGMENTATION):
            tags, scores = self._decode(SEGMENTATION)
            starts = [[index for index, tag in enumerate(row) if tag == BEGIN] for row in tags]
        else:
            starts = self._paragraphs
            scores = [
                [float(index in own) for index in range(len(document.words))]
                for document, own in zip(self.documents, map(set, starts), strict=True)
            ]
        return [
            _rescored(document, own)
            if keep and document.edus
            else [document.word_span(a, b, own[a]) for a, b in pairwise([*edges, len(own)])]
            for document, edges, own in zip(self.documents, starts, scores, strict=True)
        ]

    def connectives(self) -> list[list[Connective]]:
        if not self.config.knows(CONNECTIVES):
            return [[] for _ in self.documents]
        return self._tagged(CONNECTIVES)

    def _tagged(self, task: str) -> list[list[Connective]]:
        """Connectives or signals. A score is the probability of the least certain tag."""
        return [
            [
                Connective(**vars(document.word_span(a, b, min(scores[a:b]))))
                for a, b in tags_to_ranges([TAGS[tag] for tag in tags], task)
            ]
            for document, tags, scores in zip(self.documents, *self._decode(task), strict=True)
        ]


def unparsed(document: Document) -> Document:
    """A copy without the layers that a parse gives anew."""
    layers: Record = {"tree": None, "transitions": None, "causes": None}
    return replace(document, edus=[], connectives=[], relations=[], **layers)


def _rescored(document: Document, scores: list[float]) -> list[Span]:
    return [
        replace(edu, score=scores[document.word_range(edu)[0]] if edu.score is None else edu.score)
        for edu in document.edus
    ]
