"""A folder that runs without torch: a self-contained bundle or a saved parser, with its graphs."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from ...storage.files import read_record
from ..bundles import (
    ENCODER,
    WEIGHTS,
    is_bundle,
    read_description,
    read_encoder,
    read_tensors,
    read_weights,
)
from ..settings import ParserSettings

GRAPHS, DESCRIPTION = "onnx", "runtime.json"
VERSION = 1

_SAVED_WEIGHTS = "model.safetensors"


def has_graphs(folder: Path) -> bool:
    return (folder / GRAPHS / DESCRIPTION).is_file()


def stamp_of(folder: Path) -> tuple[int, int]:
    """It changes when the folder gets another model."""
    weights = (folder / (WEIGHTS if is_bundle(folder) else _SAVED_WEIGHTS)).stat()
    return weights.st_size, weights.st_mtime_ns


class StoredSettings(ParserSettings):
    def __init__(self, fields: Mapping[str, object]) -> None:
        vars(self).update(
            {"omitted_connectives": {}, "transitions": False, "causes": False, **fields}
        )


class Folder:
    """`weights` has the tensors as they are stored, under their names in the torch model."""

    def __init__(self, path: Path) -> None:
        self.graphs = path / GRAPHS
        self.description = read_record(self.graphs / DESCRIPTION, version=VERSION)
        self.weights: dict[str, np.ndarray]
        if is_bundle(path):
            bundle = read_description(path)
            config, self.processor = bundle["config"], bundle["processor"]
            encoder = {f"encoder.{name}": x for name, x in read_encoder(path / ENCODER).items()}
            self.weights = encoder | read_weights(path, bundle)
            self.tokenizer = path / ENCODER / "tokenizer.json"
        else:
            config = read_record(path / "config.json")
            self.processor = read_record(path / "processor_config.json")
            self.weights = read_tensors(path / _SAVED_WEIGHTS)
            self.tokenizer = path / "tokenizer.json"
        self.config = StoredSettings(config)
