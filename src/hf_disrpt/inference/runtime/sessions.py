"""Opening a graph. All use of ONNX Runtime starts with importing this module."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ..packing import Arrays, unpacked

# Otherwise it reports its use to Microsoft, from the moment that it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime
from onnxruntime import GraphOptimizationLevel, InferenceSession, OrtValue, SessionOptions
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf

onnxruntime.disable_telemetry_events()  # in case the program has imported it before


def open_session(
    path: Path, weights: Mapping[str, np.ndarray], *, is_encoder: bool
) -> InferenceSession:
    """A session that computes on the thread that calls it, so that it also survives a fork."""
    options = SessionOptions()
    options.intra_op_num_threads = 1
    # The encoder's graph is written as it runs best: the optimiser's fused operators are slower.
    levels = GraphOptimizationLevel.ORT_ENABLE_BASIC, GraphOptimizationLevel.ORT_DISABLE_ALL
    options.graph_optimization_level = levels[is_encoder]
    options.enable_mem_pattern = False  # it would keep a plan for every shape
    # The heads' arrays grow with the text, and an arena never gives memory back.
    options.enable_cpu_mem_arena = is_encoder
    options.log_severity_level = 3  # errors only
    values = list(map(OrtValue.ortvalue_from_numpy, weights.values()))
    options.add_external_initializers(list(weights), values)
    try:
        return InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except (Fail, InvalidArgument, InvalidProtobuf) as error:
        raise OSError(f"{path} is damaged, or is for other weights: {error}") from None


class OnnxBackend:
    """Runs the steps that the parser's decoder asks for. `names` has the weights of each."""

    def __init__(self, graphs: Path, names: Mapping[str, list[str]], stored: Arrays) -> None:
        self._sessions = {
            step: open_session(
                graphs / f"{step}.onnx", {n: unpacked(stored, n) for n in own}, is_encoder=False
            )
            for step, own in names.items()
        }

    def __call__(self, step: str, **arrays: np.ndarray) -> list[np.ndarray]:
        inputs = {
            n: x.astype(np.float32) if x.dtype == np.float16 else x for n, x in arrays.items()
        }
        return self._sessions[step].run(None, inputs)
