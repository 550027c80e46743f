"""From windows of subwords to one vector a word, on ONNX Runtime."""

import warnings
from collections.abc import Iterable, Iterator
from concurrent.futures import Executor
from functools import partial
from itertools import chain
from pathlib import Path

import numpy as np

from ..batching import length_groups
from ..packing import PRODUCT_STEPS, Arrays, in_bytes, table_rows, unpacked, whole_names
from ..subwords import Inputs
from .sessions import open_session

Core = tuple[np.ndarray, np.ndarray]  # the words that a window labels, and their summed states

_MAX_BATCH_SIZE = 256  # in subwords: more is no faster
_MAX_EXACT_WORDS = 20_000  # the vectors of a longer text are kept in 16 bits, to save memory
_EMBEDDINGS, _LAYERS = "encoder.embeddings", "encoder.encoder."
_TABLE = f"{_EMBEDDINGS}.word_embeddings.weight"


class Encoder:
    """Without a `dtype`, it multiplies in the type that the weights are stored in."""

    def __init__(
        self, graphs: Path, stored: Arrays, first_position: int, dtype: str | None
    ) -> None:
        layers = (stored[name] for name in whole_names(stored) if name.startswith(_LAYERS))
        is_packed = all(x.dtype == np.int8 for x in layers if x.ndim == 2)
        if dtype == "int8" and not is_packed and f"{_TABLE}.rare" in stored:
            warnings.warn("int8 rounds away much of this encoder's tuning.", stacklevel=2)
        dtype = dtype or ("int8" if is_packed else "float32")
        weights = dict(_graph_weights(stored, dtype == "int8"))
        self._session = open_session(graphs / f"encoder-{dtype}.onnx", weights, is_encoder=True)
        self._stored = {name: x for name, x in stored.items() if name.startswith(_TABLE)}
        self._marks = unpacked(stored, "sentence_marks.weight")
        positions = unpacked(stored, f"{_EMBEDDINGS}.position_embeddings.weight")
        types = unpacked(stored, f"{_EMBEDDINGS}.token_type_embeddings.weight")
        self._positions = positions[first_position:] + types[0]

    def start(self, inputs: Inputs, threads: Executor) -> Iterator[Core]:
        """Set the threads to work on the windows. The results are for `word_states`.

        Only windows of one length go together. Padding would change the last bits of a sum, and
        rounding to bytes magnifies those, so that a text's parse would depend on its batch.
        """
        lengths = inputs["attention_mask"].sum(1).tolist()
        groups = length_groups(lengths, min_ratio=1, max_padded_size=_MAX_BATCH_SIZE)
        return chain.from_iterable(threads.map(partial(self._read, inputs), groups))

    def _read(self, inputs: Inputs, rows: list[int]) -> list[Core]:
        length = inputs["attention_mask"][rows[0]].sum()
        names = "input_ids", "sentence_marks", "subword_words", "core_mask"
        ids, marks, words, cores = (inputs[name][rows, :length] for name in names)
        embeddings = table_rows(self._stored, _TABLE, ids) + self._marks[marks]
        (states,) = self._session.run(None, {"embeddings": embeddings + self._positions[:length]})
        found = []
        for own, owners, core in zip(states, words, cores, strict=True):
            numbers, starts = np.unique(owners[core], return_index=True)
            found.append((numbers, np.add.reduceat(own[core], starts)))
        return found

    def word_states(self, inputs: Inputs, results: Iterable[Core]) -> np.ndarray:
        """(documents, words, width): the mean of each word's subwords."""
        counts = np.bincount(inputs["subword_words"][inputs["core_mask"]]).astype(np.float32)
        dtype = np.float16 if len(counts) > _MAX_EXACT_WORDS else np.float32
        states: np.ndarray = np.zeros((len(counts), self._positions.shape[1]), dtype)
        for numbers, sums in results:
            states[numbers] += sums / counts[numbers, None]
        places = inputs["word_index"]
        return states[None] if len(places) == 1 else states[places] * (places >= 0)[..., None]


def _graph_weights(stored: Arrays, int8: bool) -> Iterator[tuple[str, np.ndarray]]:
    prefixes = _LAYERS, f"{_EMBEDDINGS}.LayerNorm.", "layer_mix.", "norm."
    for name in whole_names(stored):
        if not name.startswith(prefixes):
            continue
        values = stored[name]
        if values.ndim == 1 or not name.startswith(_LAYERS):
            yield name, unpacked(stored, name)
        elif not int8:
            yield name, unpacked(stored, name).T.copy()
        else:
            scale = stored.get(f"{name}.scale")
            if scale is None:
                values, scale = in_bytes(values, PRODUCT_STEPS).values()
            yield name, values.T.copy()
            yield f"{name}.scale", scale.ravel()
