"""From a model's scores for each word to units and connectives."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import ClassVar

from torch import Tensor
from transformers.utils import ModelOutput

from ..document import Connective, Document, Relation, Span, as_connective, paragraph_starts
from ..inference.batching import length_groups
from ..inference.reading import with_layout
from ..progress import progress
from ..tasks import CONNECTIVES, SEGMENTATION, tags_to_ranges
from ..trees import join_same_units, with_labels
from .base import DiscourseModel
from .layers.calibration import calibrated
from .layers.crf import BEGIN, INSIDE, TAGS, BioCRF
from .processing import DiscourseProcessor

Answer = tuple[str, float]  # a label and its probability


class Predictor:
    """One pass of a model over a batch of documents, from which its layers can be read off.

    Each method gives one result for each document. None takes a document's labels as input.
    """

    min_length_ratio: ClassVar[float] = 0.4
    max_batch_words: ClassVar[float] = 8192

    def __init__(
        self,
        model: DiscourseModel,
        processor: DiscourseProcessor,
        documents: Sequence[Document],
        inputs: Mapping[str, Tensor],
    ) -> None:
        self.model = model
        self.processor = processor
        self.documents = documents
        self.inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}

    @classmethod
    def batches(cls, documents: Sequence[Document]) -> Iterator[list[int]]:
        """The indices of documents to read together. Those without words are in no batch."""
        lengths = [len(document.words) for document in documents]
        return length_groups(
            lengths, min_ratio=cls.min_length_ratio, max_padded_size=cls.max_batch_words
        )

    @staticmethod
    def encode(
        model: DiscourseModel, processor: DiscourseProcessor, documents: Sequence[Document]
    ) -> Mapping[str, Tensor]:
        """The `inputs` for one batch."""
        return processor(documents)

    @staticmethod
    def as_plain_text(document: Document) -> Document:
        """A labelled document without the help that a user's text would not give the model."""
        return replace(document, corpus=None, sentences=None, syntax=None)

    @cached_property
    def _output(self) -> ModelOutput:
        with (
            progress(None, "windows", total=len(self.inputs.get("input_ids", ()))) as bar,
            ExitStack() as hooks,
        ):

            def advance(module: object, inputs: object, output: ModelOutput) -> None:
                bar.update(len(output[0]))

            for encoder in self.model.get_encoders():
                hooks.enter_context(encoder.register_forward_hook(advance))
            return self.model(**self.inputs, return_dict=True)

    @cached_property
    def _paragraphs(self) -> list[list[int]]:
        return [paragraph_starts(document) for document in self.documents]

    def _emissions(self, task: str) -> tuple[Tensor, BioCRF | None]:
        """(documents, words, tags) logits, and the CRF that decodes them if there is one."""
        raise NotImplementedError

    def _decode(self, task: str) -> tuple[list[list[int]], list[list[float]]]:
        """Each word's best tag, and its score. A paragraph starts a new span.

        In segmentation the score is always that of a boundary; otherwise it is the best tag's.
        """
        emissions, crf = self._emissions(task)
        emissions = emissions.to("cpu", copy=True)
        for row, document, paragraphs in zip(
            emissions, self.documents, self._paragraphs, strict=True
        ):
            if task == SEGMENTATION:
                own = row[: len(document.words)]
                logits = with_layout(document, (own[:, BEGIN] - own[:, 0]).float().numpy())
                own[:, BEGIN] = own[:, 0] + own.new_tensor(logits)
            else:
                row[paragraphs, INSIDE] = -1e30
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
            replace(document, edus=edus, connectives=connectives, relations=[], tree=None)
            for document, edus, connectives in layers
        ]

    def tag(self, task: str) -> list[Document]:
        """The documents with one layer predicted, and the others as they were."""
        if task == SEGMENTATION:
            units = zip(self.documents, self.edus(), strict=True)
            return [replace(document, edus=edus, tree=None) for document, edus in units]
        found = zip(self.documents, self.connectives(), strict=True)
        return [replace(document, connectives=spans) for document, spans in found]

    def predict_layers(self) -> list[tuple[Document, Document]]:
        """What to score against each gold document: its layers, and a tree over its own units."""
        return list(zip(self.tag(self.model.config.task), self.documents, strict=True))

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

    def connectives(self) -> list[list[Connective]]:
        """A connective's score is the probability of its least certain tag."""
        if not self.model.config.knows(CONNECTIVES):
            return [[] for _ in self.documents]
        return [
            [
                as_connective(document.word_span(a, b, min(scores[a:b])))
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
