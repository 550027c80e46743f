"""The layers that the heads are made of, over numpy arrays.

ONNX Runtime does their products, since numpy's own threads would compete with the encoder's.
"""

import copy
from collections.abc import Callable
from typing import Self

import numpy as np

from ..packing import unpacked, whole_names
from .folder import Folder
from .sessions import open_session

BLOCK = 1024  # rows at a time, to bound memory


def in_blocks(
    function: Callable[[np.ndarray], np.ndarray], rows: np.ndarray, size: int = BLOCK
) -> np.ndarray:
    return np.concatenate([function(rows[n : n + size]) for n in range(0, len(rows), size)])


class Layers:
    """The layers under one name of the torch model, such as "tree_head.splits"."""

    def __init__(self, folder: Folder) -> None:
        stored, self._prefix = folder.weights, ""
        self._weights = {
            name: unpacked(stored, name)
            for name in whole_names(stored)
            if not name.startswith("encoder.")
        }
        self._sessions = {
            path.stem: open_session(path)
            for path in folder.graphs.glob("*.onnx")
            if not path.stem.startswith("encoder")
        }
        self._lstms: dict[str, dict[str, np.ndarray]] = {}
        for name in [name for name in self._weights if ".weight_ih_l0" in name]:
            w, u, *biases = (
                _in_onnx_order(self._weights.pop(name.replace("weight_ih", part)))
                for part in ("weight_ih", "weight_hh", "bias_ih", "bias_hh")
            )
            self._lstms[name] = {"w": w, "u": u, "bias": np.concatenate(biases, -1)}

    def under(self, name: str) -> Self:
        part = copy.copy(self)
        part._prefix = f"{self._prefix}{name}."
        return part

    def __getitem__(self, name: str) -> np.ndarray:
        return self._weights[self._prefix + name]

    def embed(self, name: str, ids: np.ndarray) -> np.ndarray:
        return self[f"{name}.weight"][ids]

    def hint(self, corpus_ids: np.ndarray) -> np.ndarray:
        return 4 * self.embed("hint", corpus_ids)

    def linear(self, name: str, *parts: np.ndarray, outputs: slice = slice(None)) -> np.ndarray:
        """Of several parts side by side, if there are several."""
        rows = parts[0] if len(parts) == 1 else np.concatenate(parts, -1)
        inputs = {kind: self[f"{name}.{kind}"][outputs] for kind in ("weight", "bias")}
        inputs["rows"] = rows.reshape(-1, rows.shape[-1])
        return self._sessions["linear"].run(None, inputs)[0].reshape(*rows.shape[:-1], -1)

    def gelu(self, values: np.ndarray) -> np.ndarray:
        return self._sessions["gelu"].run(None, {"values": values.ravel()})[0].reshape(values.shape)

    def norm(self, rows: np.ndarray) -> np.ndarray:
        centred = rows - rows.mean(-1, keepdims=True)
        centred /= np.sqrt(np.square(centred).mean(-1, keepdims=True) + 1e-5)
        return centred * self["norm.weight"] + self["norm.bias"]

    def bilstm(self, name: str, rows: np.ndarray, counts: np.ndarray) -> np.ndarray:
        """A state for each row. The rows are sequences of these lengths, one after another."""
        key = f"{self._prefix}{name}.weight_ih_l0"
        ahead, back = self._lstms[key], self._lstms[f"{key}_reverse"]
        size, counts = ahead["u"].shape[-1], counts[counts > 0]
        states, ends = np.empty((len(rows), 2, size), np.float32), counts.cumsum()
        steps, stride = np.arange(counts.max())[:, None], max(1, BLOCK // len(counts))
        orders = (ahead, ends - counts + steps), (back, ends - 1 - steps)
        for half, (weights, order) in enumerate(orders):
            hidden = cell = np.zeros((1, len(counts), size), np.float32)
            for start in range(0, len(steps), stride):
                places = order[start : start + stride]
                exists = steps[start : start + stride] < counts
                own = rows[places * exists].astype(np.float32, copy=False)
                inputs = {"steps": own, "hidden": hidden, "cell": cell}
                found, hidden, cell = self._sessions[f"lstm-{size}"].run(None, weights | inputs)
                states[places[exists], half] = found[:, 0][exists]
        return states.reshape(len(rows), -1)


def _in_onnx_order(weight: np.ndarray) -> np.ndarray:
    entry, forget, cell, output = np.split(weight, 4)
    return np.concatenate([entry, output, forget, cell])[None]
