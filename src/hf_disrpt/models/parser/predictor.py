"""The parser's heads in torch, as its decoder asks for them."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import torch
from torch import Tensor

from ...core.document import Document
from ...core.tasks import CAUSES, CONNECTIVES, SEGMENTATION, SENTENCES, TRANSITIONS
from ...inference.decoding.parser import Pair, ParserDecoder
from ...inference.decoding.trees import Scorer
from ...inference.decoding.units import Units
from ..base import DiscourseModel
from ..layers.arrays import as_array
from ..predictor import ModelPredictor
from ..processing import DiscourseProcessor
from .modeling import EncoderForDiscourseParsing
from .units import unit_tensors

_OUTPUTS = {
    SEGMENTATION: "boundary_logits",
    CONNECTIVES: "connective_logits",
    SENTENCES: "sentence_logits",
    CAUSES: "signal_logits",
}


class ParserPredictor(ModelPredictor, ParserDecoder):
    model: EncoderForDiscourseParsing

    @staticmethod
    def encode(
        model: DiscourseModel, processor: DiscourseProcessor, documents: Sequence[Document]
    ) -> Mapping[str, Tensor]:
        return processor(documents, corpora=model.config.corpora)

    @property
    def _words(self) -> tuple[Tensor, Tensor]:
        return self._output["word_states"], self.inputs["corpus_ids"]

    def _tensor(self, array: np.ndarray) -> Tensor:
        return torch.from_numpy(array).to(self.model.device)

    def _word_logits(self, task: str) -> np.ndarray:
        return as_array(self._output[_OUTPUTS[task]])

    def _transitions(self) -> np.ndarray:
        return as_array(self.model.crf.transitions)

    def _attach(self, edus: Units) -> Pair:
        heads, parts = self.model.attach(*self._words, unit_tensors(edus).to(self.model.device))
        return as_array(heads), as_array(parts)

    def _relate(self, units: Units, pairs: np.ndarray, features: np.ndarray) -> np.ndarray:
        (words, hints), arguments = self._words, unit_tensors(units).to(self.model.device)
        inputs = self._tensor(pairs), self._tensor(features)
        return as_array(self.model.relate(words, hints, arguments, *inputs)[0])

    def _point(self, breaks: np.ndarray, connectives: np.ndarray) -> Pair:
        inputs = self.inputs["word_index"] >= 0, self._tensor(breaks), self._tensor(connectives)
        pointers, senses = self.model.argument_head(self._words[0], *inputs)
        return as_array(pointers), as_array(senses)

    def _follow(self, sentences: Units) -> np.ndarray:
        (words, hints), units = self._words, unit_tensors(sentences).to(self.model.device)
        return as_array(
            self.model.transition_head(words, units, self.model._hints(hints, TRANSITIONS))
        )

    def _tree_scorers(self, edus: Units, breaks: np.ndarray) -> Iterator[Scorer]:
        inputs = unit_tensors(edus).to(self.model.device), self._tensor(breaks)
        head, units = self.model.tree_head, self.model.tree_units(*self._words, *inputs)
        tables = head.splits.tables(units.states)
        yield lambda places: as_array(head.split_scores(units, tables, self._tensor(places)))
        tables = head.nodes.tables(units.states)
        yield lambda places: as_array(head.node_logits(units, tables, self._tensor(places)))
