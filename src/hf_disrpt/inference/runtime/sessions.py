"""Opening a graph. All use of ONNX Runtime starts with importing this module."""

import os
from collections.abc import Mapping
from pathlib import Path

import numpy as np

# Otherwise it reports its use to Microsoft, from the moment that it is imported.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

from onnxruntime import GraphOptimizationLevel, InferenceSession, OrtValue, SessionOptions
from onnxruntime.capi.onnxruntime_pybind11_state import Fail, InvalidArgument, InvalidProtobuf


def open_session(path: Path, weights: Mapping[str, np.ndarray] | None = None) -> InferenceSession:
    """A session that computes on the thread that calls it, so that it also survives a fork."""
    options = SessionOptions()
    options.intra_op_num_threads = 1
    # The graphs are written as they run best: the optimiser's fused operators are slower.
    options.graph_optimization_level = GraphOptimizationLevel.ORT_DISABLE_ALL
    options.enable_mem_pattern = False  # it would keep a plan for every shape
    # The heads' arrays grow with the text, and an arena never gives memory back.
    options.enable_cpu_mem_arena = bool(weights)
    if weights:
        values = list(map(OrtValue.ortvalue_from_numpy, weights.values()))
        options.add_external_initializers(list(weights), values)
    try:
        return InferenceSession(path.read_bytes(), options, ["CPUExecutionProvider"])
    except (Fail, InvalidArgument, InvalidProtobuf) as error:
        raise OSError(f"{path} is damaged, or is for other weights: {error}") from None
