"""The torch backend: it runs the steps that the parser's decoder asks for."""

from collections.abc import Mapping, Sequence
from functools import partial
from operator import attrgetter

import numpy as np
import torch
from torch import Tensor

from ...core.document import Document
from ...inference.decoding.network import Network
from ...inference.decoding.parser import ParserPredictor
from ..base import DiscourseModel
from ..layers.arrays import as_array
from ..predictor import ModelPredictor, showing_windows
from ..processing import DiscourseProcessor
from .modeling import EncoderForDiscourseParsing


def run_step(model: DiscourseModel, step: str, **arrays: np.ndarray) -> list[np.ndarray]:
    def tensor(array: np.ndarray) -> Tensor:
        # Running sums keep their 64 bits, except on Apple's GPUs, which have no such type.
        wide = torch.float32 if model.device.type == "mps" else None
        dtype = {"float32": model.dtype, "float64": wide}.get(array.dtype.name)
        return torch.from_numpy(array).to(model.device, dtype)

    found = attrgetter(step)(model)(**{name: tensor(array) for name, array in arrays.items()})
    outputs = found if isinstance(found, tuple) else [found]
    return [as_array(x) if x.is_floating_point() else x.cpu().numpy() for x in outputs]


class TorchParserPredictor(ParserPredictor):
    as_plain_text = staticmethod(ModelPredictor.as_plain_text)

    def __init__(
        self,
        model: EncoderForDiscourseParsing,
        processor: DiscourseProcessor,
        documents: Sequence[Document],
        inputs: Mapping[str, Tensor],
    ) -> None:
        def words() -> np.ndarray:
            if "word_states" in inputs:
                return as_array(inputs["word_states"])
            own = {name: x.to(model.device) for name, x in inputs.items() if name != "corpus_ids"}
            with showing_windows(model, len(inputs["input_ids"])):
                return as_array(model.encode(**own))

        batch = (inputs["word_index"] >= 0).cpu().numpy(), inputs["corpus_ids"].cpu().numpy()
        network = Network(model.config, partial(run_step, model), words, *batch)
        super().__init__(model.config, documents, network)

    @staticmethod
    def encode(
        model: DiscourseModel, processor: DiscourseProcessor, documents: Sequence[Document]
    ) -> Mapping[str, Tensor]:
        return processor(documents, corpora=model.config.corpora)
