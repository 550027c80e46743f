"""From a model's scores for each word to units and connectives."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from torch import Tensor

from ..document import Document, Relation, Span, paragraph_starts
from ..inference.batching import length_groups
from ..progress import progress
from ..tasks import CONNECTIVES, SEGMENTATION, tags_to_ranges
from .layers.calibration import calibrated
from .layers.crf import BEGIN, INSIDE, TAGS, BioCRF

_MAX_WORDS = 8192


class Predictor:
    """One pass of a tagger over a batch of documents, from which its layer can be read off.

    Each method gives one result for each document. None takes a document's labels as input.
    """

    def __init__(
        self, model: Any, processor: Any, documents: Sequence[Document], inputs: Any
    ) -> None:
        self.model = model
        self.processor = processor
        self.documents = documents
        self.inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}

    @staticmethod
    def batches(documents: Sequence[Document]) -> Iterator[list[int]]:
        """The indices of documents to read together. Those without words are in no batch."""
        lengths = [len(document.words) for document in documents]
        groups = length_groups(lengths, shortest=0.4, most=_MAX_WORDS)
        return (group for group in groups if lengths[group[0]])

    @staticmethod
    def encode(model: Any, processor: Any, documents: Sequence[Document]) -> Any:
        """The `inputs` for one batch."""
        return processor(documents)

    @cached_property
    def _output(self) -> Any:
        with (
            progress(None, "windows", total=len(self.inputs["input_ids"])) as bar,
            ExitStack() as hooks,
        ):

            def advance(module: Any, inputs: Any, output: Any) -> None:
                bar.update(len(output[0]))

            for encoder in self.model.get_encoders():
                hooks.enter_context(encoder.register_forward_hook(advance))
            return self.model(**self.inputs, return_dict=True)

    @cached_property
    def _paragraphs(self) -> list[list[int]]:
        return [paragraph_starts(document) for document in self.documents]

    def _emissions(self, task: str) -> tuple[Tensor, BioCRF | None]:
        """(documents, words, tags) logits, and the CRF that decodes them if there is one."""
        return self._output.logits, self.model.crf

    def _decode(self, task: str) -> tuple[list[list[int]], list[list[float]]]:
        """Each word's best tag, and its score. A paragraph starts a new span.

        In segmentation the score is always that of a boundary; otherwise it is the best tag's.
        """
        emissions, crf = self._emissions(task)
        emissions = emissions.to("cpu", copy=True)
        rows = [row for row, starts in enumerate(self._paragraphs) for _ in starts]
        starts = [start for starts in self._paragraphs for start in starts]
        if task == SEGMENTATION:
            emissions[rows, starts, BEGIN] += 1e4
        else:
            emissions[rows, starts, INSIDE] = -1e30
        mask = self.inputs["word_index"].cpu() >= 0
        tags = emissions.argmax(-1) if crf is None else crf.decode(emissions, mask)
        scored = tags.new_full(tags.shape, BEGIN) if task == SEGMENTATION else tags
        scores = emissions.softmax(-1).gather(-1, scored[..., None])[..., 0]
        scores = calibrated(scores, self.model.config.calibration.get(task))
        lengths = mask.sum(1).tolist()
        return (
            [row[:length] for row, length in zip(tags.tolist(), lengths, strict=True)],
            [row[:length] for row, length in zip(scores.tolist(), lengths, strict=True)],
        )

    def parse(self) -> list[Document]:
        """Every layer that was trained, over a document's own units or else over predicted ones."""
        layers = zip(self.documents, self.edus(keep=True), self.connectives(), strict=True)
        return [
            replace(document, edus=edus, connectives=connectives, relations=[])
            for document, edus, connectives in layers
        ]

    def tag(self, task: str) -> list[Document]:
        """The documents with one layer predicted, and the others as they were."""
        if task == SEGMENTATION:
            return [replace(d, edus=s) for d, s in zip(self.documents, self.edus(), strict=True)]
        found = zip(self.documents, self.connectives(), strict=True)
        return [replace(document, connectives=spans) for document, spans in found]

    def label(self, relations: Sequence[Sequence[Relation]]) -> list[list[Relation]]:
        """Copies of each document's relations, with the likeliest label and its probability."""
        found = iter(self._labels(relations) if any(relations) else ())
        return [
            [
                replace(relation, label=label, fine_label=None, score=score)
                for relation, (label, score) in zip(rows, found, strict=False)
            ]
            for rows in relations
        ]

    def _labels(self, relations: Sequence[Sequence[Relation]]) -> list[tuple[str, float]]:
        raise NotImplementedError

    def edus(self, *, keep: bool = False) -> list[list[Span]]:
        """Units that hold every word. The score is the probability of a boundary at the start."""
        if self.model.config.knows(SEGMENTATION):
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

    def connectives(self) -> list[list[Span]]:
        """A connective's score is the probability of its least certain tag."""
        if not self.model.config.knows(CONNECTIVES):
            return [[] for _ in self.documents]
        return [
            [
                document.word_span(a, b, min(scores[a:b]))
                for a, b in tags_to_ranges([TAGS[tag] for tag in tags], CONNECTIVES)
            ]
            for document, tags, scores in zip(
                self.documents, *self._decode(CONNECTIVES), strict=True
            )
        ]


def _rescored(document: Document, scores: list[float]) -> list[Span]:
    return [
        replace(edu, score=scores[document.word_range(edu)[0]] if edu.score is None else edu.score)
        for edu in document.edus
    ]
