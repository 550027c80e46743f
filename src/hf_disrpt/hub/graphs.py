"""Adding to a parser's folder the ONNX graphs that run it without torch. They hold no weights."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import asdict
from operator import attrgetter
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from ..core.document import Document
from ..core.tasks import ARGUMENTS, TRANSITIONS, TREE
from ..inference.decoding.network import Network
from ..inference.decoding.units import PAIR_FEATURES, pack_units
from ..inference.folders import GRAPHS, GRAPHS_VERSION, RUNTIME
from ..models.base import DiscourseModel
from ..models.parser.modeling import EncoderForDiscourseParsing
from ..models.parser.predictor import run_step
from ..models.processing import DiscourseProcessor, subwords_of
from ..storage.extras import require
from ..storage.files import write_record

_LIKE_BERT = ("bert", "camembert", "roberta", "xlm-roberta")


def can_export(model: DiscourseModel) -> bool:
    if not isinstance(model, EncoderForDiscourseParsing):
        return False
    encoder = model.encoder.config
    return encoder.model_type in _LIKE_BERT and encoder.hidden_act == "gelu"


def add_graphs(model: Any, processor: DiscourseProcessor, folder: Path) -> None:
    require("onnx")
    import onnx

    from .encoder_graph import EncoderGraph

    if not can_export(model):
        raise ValueError(
            f"Only a parser is exported to ONNX, over an encoder with GELU of one of these types: "
            f"{', '.join(_LIKE_BERT)}."
        )
    (folder / GRAPHS).mkdir(exist_ok=True)
    encoder, subwords = model.encoder.config.to_dict(), subwords_of(processor.tokenizer)
    for dtype in ("float32", "int8"):
        graph = EncoderGraph(encoder, dtype == "int8").graph(model.config.mix_layers)
        onnx.save(graph, folder / GRAPHS / f"encoder-{dtype}.onnx")
    heads, weights = _heads_of(model), {}
    for step, arrays in _sample_calls(heads).items():
        graph, weights[step] = _exported(heads, step, arrays)
        onnx.save(graph, folder / GRAPHS / f"{step}.onnx")
    description = {
        "version": GRAPHS_VERSION,
        "heads": model.config.heads_digest(),
        "first_position": 0 if encoder["model_type"] == "bert" else encoder["pad_token_id"] + 1,
        "max_length": subwords.max_length,
        "special_ids": asdict(subwords.special),
        "weights": weights,
    }
    write_record(description, folder / GRAPHS / RUNTIME)


def _heads_of(model: EncoderForDiscourseParsing) -> EncoderForDiscourseParsing:
    """Blank heads of the same shapes, in float32 on the CPU, wherever the model is."""
    with torch.device("meta"):
        heads = type(model)(model.config)
    del heads.encoder
    for weight in heads.to_empty(device="cpu").float().requires_grad_(False).parameters():
        weight.zero_()
    return heads.eval()


def _sample_calls(model: EncoderForDiscourseParsing) -> dict[str, dict[str, np.ndarray]]:
    """Inputs for each step. No size is 1, or the exporter would fix it."""
    calls = {}

    def run(step: str, **arrays: np.ndarray) -> list[np.ndarray]:
        calls[step] = arrays
        return run_step(model, step, **arrays)

    config, (count, length) = model.config, (2, 19)
    words = np.zeros((count, length, model.norm.normalized_shape[0]), np.float32)
    breaks = np.zeros((count, length), int)
    network = Network(config, run, lambda: words, breaks == 0, np.zeros(count, int))
    documents = [Document.from_words(["a"] * length)] * count
    units = pack_units(documents, [[((n, n + 2),) for n in range(1, 1 + 2 * k, 2)] for k in (7, 4)])
    assert network.tags
    network.attach(states := network.units(units), units)
    network.relate(units, np.ones((5, 2), int), np.zeros((5, PAIR_FEATURES), int))
    if ARGUMENTS in config.tasks:
        network.point(breaks, np.array([[0, 1, 2]] * 5))
    if TRANSITIONS in config.tasks:
        network.follow(units)
    if TREE in config.tasks:
        for width, scorer in zip((3, 5), network.tree_scorers(states, units, breaks), strict=True):
            scorer(np.tile(np.arange(width), (13, 1)))
    return calls


class _Step(nn.Module):
    def __init__(self, model: nn.Module, step: str, names: list[str]) -> None:
        super().__init__()
        self.model, self.step, self.names = model, step, names

    def forward(self, *inputs: Tensor) -> object:
        return attrgetter(self.step)(self.model)(**dict(zip(self.names, inputs, strict=True)))


def _exported(model: nn.Module, step: str, arrays: dict[str, np.ndarray]) -> tuple[Any, list[str]]:
    """A step's graph, and the names of the weights that it needs."""
    from onnxscript import ir, optimizer

    from .encoder_graph import named_weight

    inputs = tuple(torch.tensor(array) for array in arrays.values())
    # The last axis of a table is its width, except in one that has a value for each word or unit.
    counts = (
        x.ndim - (x.ndim > 1 and name not in ("mask", "breaks")) for name, x in arrays.items()
    )
    shapes = [dict.fromkeys(range(count), torch.export.Dim.DYNAMIC) for count in counts]
    with _quiet():
        program = torch.onnx.export(
            _Step(model, step, [*arrays]).eval(),
            inputs,
            input_names=[*arrays],
            dynamic_shapes=(tuple(shapes),),
            opset_version=21,
            optimize=False,
            verbose=False,
        )
        assert program is not None
        graph, names = program.model.graph, {f"model.{name}" for name in model.state_dict()}
        # As inputs, the weights are not folded into constants.
        for name in [name for name in graph.initializers if name in names]:
            weight = graph.initializers.pop(name)
            weight.name, weight.const_value = name.removeprefix("model."), None
            graph.inputs.extend([weight] if weight.uses() else [])
        optimizer.optimize(program.model)
    ir.passes.common.ClearMetadataAndDocStringPass()(program.model)  # which has paths of this disk
    proto = ir.to_proto(program.model)
    weights = [value.name for value in proto.graph.input[len(arrays) :]]
    proto.graph.initializer.extend(named_weight(n, model.get_parameter(n).shape) for n in weights)
    del proto.graph.input[len(arrays) :], proto.graph.value_info[:]
    for value in (*proto.graph.input, *proto.graph.output):
        del value.metadata_props[:]
    return proto, weights


@contextmanager
def _quiet() -> Iterator[None]:
    """The converters report on parts of torch that we do not use."""
    before, handler = logging.root.manager.disable, logging.NullHandler()
    logging.root.addHandler(handler)  # or their `basicConfig` would set up the user's logging
    logging.disable(logging.WARNING)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
        logging.root.removeHandler(handler)
