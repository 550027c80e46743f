"""The parser's network on ONNX Runtime, as its decoder asks for it."""

from collections.abc import Iterator, Sequence
from concurrent.futures import Executor
from functools import cached_property, partial
from pathlib import Path

import numpy as np

from ...core.document import Document
from ...core.tasks import ATTACHMENT, CONNECTIVES, RELATIONS, SEGMENTATION, SENTENCES, TREE
from ...storage.progress import progress
from ..decoding.parser import Pair, ParserDecoder
from ..decoding.trees import Scorer
from ..decoding.units import Units
from ..subwords import Inputs, SpecialIds, Subwords, parser_inputs
from . import heads
from .encoder import Encoder
from .folder import Folder
from .layers import Layers
from .tokenizer import FileTokenizer
from .tree_head import TreeHead

_WORD_HEADS = {
    SEGMENTATION: "boundary_head",
    CONNECTIVES: "connective_head",
    SENTENCES: "sentence_head",
}


class OnnxModel:
    """All that is loaded from a folder. It never changes, so threads and parsers share it."""

    def __init__(self, path: Path, dtype: str | None) -> None:
        folder = Folder(path)
        self.config, description = folder.config, folder.description
        special = SpecialIds(**description["special_ids"])
        subwords = Subwords(FileTokenizer(folder.tokenizer), special, description["max_length"])
        sizes = {name: folder.processor[name] for name in ("window", "overlap")}
        self.windows = partial(subwords.windows, **sizes)
        self.encoder, self.layers = Encoder(folder, dtype), Layers(folder)
        self.hints = {task: np.array(self.config.hints_for(task)) for task in self.config.tasks}


class OnnxPredictor(ParserDecoder):
    """The threads start on its windows at once, and work while another batch is decoded."""

    max_batch_words = 2048  # small, since nothing is left to do beside a call's last batch

    def __init__(
        self, model: OnnxModel, documents: Sequence[Document], inputs: Inputs, threads: Executor
    ) -> None:
        super().__init__(model.config, documents)
        self._model, self._layers, self._inputs = model, model.layers, inputs
        self._mask = inputs["word_index"] >= 0
        self._last_edus: tuple[Units, np.ndarray] | None = None
        self._results = model.encoder.start(inputs, threads)

    @staticmethod
    def encode(model: OnnxModel, processor: None, documents: Sequence[Document]) -> Inputs:
        return parser_inputs(documents, model.config.corpora, model.windows)

    @cached_property
    def _words(self) -> heads.Words:
        shown = progress(self._results, "windows", total=len(self._inputs["input_ids"]))
        return heads.Words(self._model.encoder.word_states(self._inputs, shown), self._mask.sum(1))

    def _hints(self, task: str) -> np.ndarray:
        return self._model.hints[task][self._inputs["corpus_ids"]]

    @cached_property
    def _all_word_logits(self) -> dict[str, np.ndarray]:
        hints = {
            name: self._hints(task)
            for task, name in _WORD_HEADS.items()
            if task in self._model.hints
        }
        has_context = bool(self.config.word_context_size)
        return heads.word_heads(self._layers, self._words, hints, has_context)

    def _word_logits(self, task: str) -> np.ndarray:
        found = self._all_word_logits[_WORD_HEADS[task]]
        padded = np.zeros((*self._mask.shape, found.shape[1]), np.float32)
        padded[self._mask] = found
        return padded if task == CONNECTIVES else padded[..., 0]

    def _transitions(self) -> np.ndarray:
        return self._layers["crf.transitions"]

    def _units(self, units: Units, task: str) -> np.ndarray:
        return heads.unit_encoder(self._layers, self._words, units, self._hints(task))

    def _attach(self, edus: Units) -> Pair:
        logits = heads.attachment_head(self._layers, self._edus(edus), edus.documents)
        return logits[..., 0], logits[..., 1]

    def _edus(self, edus: Units) -> np.ndarray:
        """The attachment head and the tree head read the same vectors."""
        if self._last_edus is None or self._last_edus[0] is not edus:
            self._last_edus = edus, self._units(edus, ATTACHMENT)
        return self._last_edus[1]

    def _relate(self, units: Units, pairs: np.ndarray, features: np.ndarray) -> np.ndarray:
        states = self._units(units, RELATIONS)
        hints = self._hints(RELATIONS)[units.documents[pairs[:, 0]]]
        logits = heads.relation_head(self._layers, states, pairs, features, hints)
        return logits[:, : len(self.config.relation_labels)]

    def _point(self, breaks: np.ndarray, connectives: np.ndarray) -> Pair:
        return heads.argument_head(self._layers, self._words, breaks[self._mask], connectives)

    def _tree_scorers(self, edus: Units, breaks: np.ndarray) -> Iterator[Scorer]:
        inputs = self._edus(edus), edus, breaks[self._mask], self._hints(TREE)
        head = TreeHead(self._layers, self._words, *inputs)
        yield head.for_splits()
        yield head.for_nodes(self._classes)
