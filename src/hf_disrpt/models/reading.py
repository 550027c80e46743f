"""From a model's scores for each word to units and connectives."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import replace
from functools import cached_property
from itertools import pairwise
from typing import Any

from torch import Tensor

from ..document import Document, Relation, Span
from ..formats.tags import CONNECTIVES, SEGMENTATION, tags_to_ranges
from ..words import paragraph_starts
from .layers.crf import BEGIN, INSIDE, TAGS, BioCRF
from .progress import progress


class Reading:
    """One pass of a tagger over one document, from which its layer can be read off.

    No method looks at the labels that the document came with.
    """

    def __init__(self, model: Any, processor: Any, document: Document, inputs: Any) -> None:
        self.model = model
        self.processor = processor
        self.document = document
        self.inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}

    @staticmethod
    def encode(model: Any, processor: Any, document: Document) -> Any:
        """The `inputs` for a document that has words."""
        return processor(document)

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

    def _emissions(self, task: str) -> tuple[Tensor, BioCRF | None]:
        """(words, tags) logits, and the CRF that decodes them if there is one."""
        return self._output.logits[0], self.model.crf

    def _decode(self, task: str) -> tuple[list[int], Tensor]:
        """The best tags, and (words, tags) probabilities. A paragraph starts a new span."""
        emissions, crf = self._emissions(task)
        emissions, starts = emissions.clone(), paragraph_starts(self.document)
        if task == SEGMENTATION:
            emissions[starts, BEGIN] += 1e4
        else:
            emissions[starts, INSIDE] = -1e30
        if crf is None:
            return emissions.argmax(-1).tolist(), emissions.softmax(-1)
        return crf.decode(emissions[None], self.inputs["word_index"] >= 0)[0], emissions.softmax(-1)

    def parse(self, edus: Sequence[Span] = ()) -> Document:
        """Every layer that was trained, over the given units or else over predicted ones."""
        return replace(
            self.document, edus=self.edus(edus), connectives=self.connectives(), relations=[]
        )

    def tag(self, task: str) -> Document:
        """The document with one layer predicted, and the others as they were."""
        if task == SEGMENTATION:
            return replace(self.document, edus=self.edus())
        return replace(self.document, connectives=self.connectives())

    def label(self, relations: Sequence[Relation]) -> list[Relation]:
        """Copies of the relations, each with its likeliest label and that label's probability."""
        raise NotImplementedError

    def edus(self, given: Sequence[Span] = ()) -> list[Span]:
        """Units that hold every word. The score is the probability of a boundary at the start."""
        if self.model.config.knows(SEGMENTATION):
            tags, probabilities = self._decode(SEGMENTATION)
            starts = [index for index, tag in enumerate(tags) if tag == BEGIN]
            scores = probabilities[:, BEGIN].tolist()
        else:
            starts, scores = paragraph_starts(self.document), [0.0] * len(self.document.words)
            for index in starts:
                scores[index] = 1.0
        if given:
            return [
                replace(edu, score=scores[self.document.word_range(edu)[0]])
                if edu.score is None
                else replace(edu)
                for edu in given
            ]
        edges = pairwise([*starts, len(scores)])
        return [self.document.word_span(a, b, scores[a]) for a, b in edges]

    def connectives(self) -> list[Span]:
        """A connective's score is the probability of its least certain tag."""
        if not self.model.config.knows(CONNECTIVES):
            return []
        tags, probabilities = self._decode(CONNECTIVES)
        scores = probabilities[range(len(tags)), tags].tolist()
        ranges = tags_to_ranges([TAGS[tag] for tag in tags], CONNECTIVES)
        return [self.document.word_span(a, b, min(scores[a:b])) for a, b in ranges]
