"""Running encoders on ONNX Runtime. Their embedding tables and the heads stay in torch."""

import hashlib
import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property
from importlib.metadata import version
from pathlib import Path

import numpy as np
import torch
from filelock import FileLock
from huggingface_hub import cached_assets_path
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence
from transformers import PreTrainedModel
from transformers.modeling_outputs import BaseModelOutput

from ..inference.runtime.sessions import InferenceSession, SessionOptions
from ..storage.extras import require
from ..storage.files import draft_folder
from .backbones import embedding_width
from .base import DiscourseModel
from .relations.generative import GenerativeRelationClassifier

_GRAPH_VERSION = 1  # part of the cache key, to raise when the conversion changes
_FILE = "encoder.onnx"
# Wider encoders have a few huge columns, which leave the others no precision under one scale.
_WIDEST_FOR_ONE_SCALE = 384


def use_onnx(model: DiscourseModel, *, int8: bool) -> None:
    """Replace the model's encoders. Each is converted once, and kept in the Hugging Face cache."""
    require("onnx")
    if isinstance(model, GenerativeRelationClassifier):
        raise ValueError("The onnx backend runs encoders, not the generative classifier.")
    for name, encoder in zip(model.encoder_names, model.get_encoders(), strict=True):
        model.set_submodule(name, OnnxEncoder(encoder, _converted(encoder, int8), int8))


class OnnxEncoder(nn.Module):
    """Stands in for a transformers encoder."""

    def __init__(self, encoder: PreTrainedModel, path: Path, int8: bool) -> None:
        super().__init__()
        self.config, self.embeddings = encoder.config, encoder.get_input_embeddings()
        self.dtype, self.path, self.int8 = torch.float32, path, int8

    def get_input_embeddings(self) -> nn.Module:
        return self.embeddings

    @cached_property
    def _session(self) -> InferenceSession:
        options = SessionOptions()
        options.intra_op_num_threads = torch.get_num_threads()
        # Idle threads would otherwise spin, and take the cores from torch's heads.
        options.add_session_config_entry("session.force_spinning_stop", "1")
        options.enable_mem_pattern = False  # it would keep a plan for every shape
        return InferenceSession(self.path, options, ["CPUExecutionProvider"])

    def __getstate__(self) -> dict[str, object]:
        """`datasets.map` pickles its function, and a session cannot be pickled."""
        return {name: value for name, value in vars(self).items() if name != "_session"}

    def forward(
        self,
        attention_mask: Tensor,
        input_ids: Tensor | None = None,
        inputs_embeds: Tensor | None = None,
        token_type_ids: Tensor | None = None,
        output_hidden_states: bool = True,
    ) -> BaseModelOutput:
        if inputs_embeds is None:
            inputs_embeds = self.embeddings(input_ids)
        types = torch.zeros_like(attention_mask) if token_type_ids is None else token_type_ids
        given = {"embeddings": inputs_embeds, "mask": attention_mask, "types": types}
        inputs = {x.name: given[x.name].detach().numpy() for x in self._session.get_inputs()}
        if self.int8:
            # A call's activations share one scale, so each window has its own, without padding.
            rows = [
                self._run({name: array[row : row + 1, :length] for name, array in inputs.items()})
                for row, length in enumerate(attention_mask.sum(1).tolist())
            ]
            layers = [pad_sequence([x[0] for x in own], True) for own in zip(*rows, strict=True)]
        else:
            layers = self._run(inputs)
        return BaseModelOutput(layers[-1], tuple(layers))  # type: ignore[arg-type]

    def _run(self, inputs: dict[str, np.ndarray]) -> list[Tensor]:
        return [torch.from_numpy(states) for states in self._session.run(None, inputs)]


class _Graph(nn.Module):
    def __init__(self, encoder: PreTrainedModel) -> None:
        super().__init__()
        self.encoder = encoder

    def forward(self, embeddings: Tensor, mask: Tensor, types: Tensor) -> tuple[Tensor, ...]:
        has_types = getattr(self.encoder.config, "type_vocab_size", 0) > 1
        extra = {"token_type_ids": types} if has_types else {}
        output = self.encoder(
            inputs_embeds=embeddings, attention_mask=mask, output_hidden_states=True, **extra
        )
        return *output.hidden_states[:-1], output.last_hidden_state


def _converted(encoder: PreTrainedModel, int8: bool) -> Path:
    folder = cached_assets_path("hf-disrpt", "onnx", _key(encoder)) / ("int8" if int8 else "float")
    if not folder.is_dir():
        with FileLock(folder.with_suffix(".lock")):  # which spares a second process the work
            if not folder.is_dir():
                with draft_folder(folder) as draft:
                    (_quantise if int8 else _export)(encoder, draft / _FILE)
    return folder / _FILE


def _key(encoder: PreTrainedModel) -> str:
    """Depends on all that the graph holds, so that a retrained model never meets a stale one."""
    config = {k: v for k, v in encoder.config.to_dict().items() if k != "_name_or_path"}
    versions = _GRAPH_VERSION, version("torch"), version("onnxruntime")
    digest = hashlib.sha256(repr((versions, sorted(config.items()))).encode())
    for weight in encoder.parameters():
        if weight is not encoder.get_input_embeddings().weight:
            digest.update(weight.detach().contiguous().numpy().data)
    return digest.hexdigest()[:32]


def _export(encoder: PreTrainedModel, path: Path) -> None:
    mask = torch.ones(2, 9, dtype=torch.long)
    mask[1, 6:] = 0
    embeddings = torch.zeros(2, 9, embedding_width(encoder))
    shape = {0: torch.export.Dim.DYNAMIC, 1: torch.export.Dim.DYNAMIC}
    encoder.set_attn_implementation("eager")  # the exporter fails on T5's fused attention
    try:
        with _quiet():
            torch.onnx.export(
                _Graph(encoder).eval(),
                (embeddings, mask, torch.zeros_like(mask)),
                path,
                input_names=["embeddings", "mask", "types"],
                dynamic_shapes=(shape, shape, shape),
                verbose=False,
            )
    except torch.onnx.OnnxExporterError as error:
        kind = encoder.config.model_type
        raise ValueError(f"A {kind} encoder cannot be converted to ONNX. Use torch.") from error


def _quantise(encoder: PreTrainedModel, path: Path) -> None:
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    graph = onnx.load(_converted(encoder, int8=False))
    del graph.graph.value_info[:]  # the quantiser infers its own
    with _quiet():
        if encoder.config.hidden_size <= _WIDEST_FOR_ONE_SCALE:
            # Seven bits a weight, since processors without VNNI overflow on eight.
            quantize_dynamic(graph, path, ["MatMul"], per_channel=True, reduce_range=True)
        else:  # slower, with a scale for each 128 columns; level 4 multiplies in int8
            from onnxruntime.quantization.matmul_nbits_quantizer import MatMulNBitsQuantizer

            blocks = MatMulNBitsQuantizer(graph, 8, 128, is_symmetric=True, accuracy_level=4)
            blocks.process()
            onnx.save(blocks.model.model, path, save_as_external_data=True, location="weights")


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
