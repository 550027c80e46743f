"""The model that a name stands for, and what can be read of it without torch.

The folder of a training run may hold a model for each group of corpora.
"""

import re
from collections.abc import Mapping
from functools import cached_property
from pathlib import Path

import numpy as np

from ..corpora.registry import current_name
from ..storage.files import PathLike, Record, read_record, write_record
from .bundles import (
    WEIGHTS,
    backbone_folders,
    bundled_folder,
    bundled_names,
    check_files,
    is_bundle,
    is_self_contained,
    own_checksums,
    read_description,
    read_encoder,
    read_tensors,
    tensor_names,
)
from .packing import unpacked, whole_names
from .settings import ParserSettings

SCORES_FILE = "eval_results.json"  # the dev scores, beside a trained model

GRAPHS, RUNTIME, GRAPHS_VERSION = "onnx", "runtime.json", 2

_SAVED_WEIGHTS = "model.safetensors"
_FILE = "routes.json"
_VERSION = 1
_ENCODER = re.compile(r"^(\w+\.)??(?=embeddings\.|encoder\.)")


def save_routes(routes: dict[str, str], folder: Path) -> None:
    """Add to what an earlier run, on other corpora, left there."""
    models = {**read_routes(folder), **routes}
    write_record({"version": _VERSION, "models": models}, folder / _FILE)


def follow_route(folder: Path, corpus: str | None) -> Path:
    """The folder of a corpus's model. A folder without routes is a model itself."""
    if not (routes := read_routes(folder)):
        return folder
    for name, model in routes.items():
        if current_name(name) == current_name(corpus or ""):
            return folder / model
    raise ValueError(
        f"{folder} has a model for each of {', '.join(routes)}. Name one as the corpus."
    )


def read_routes(folder: Path) -> dict[str, str]:
    path = folder / _FILE
    return read_record(path, version=_VERSION)["models"] if path.is_file() else {}


def resolve(model: PathLike, corpus: str | None = None) -> "StoredModel":
    """By a bundled name, a folder or a Hub id. `corpus` chooses among a grouped run's models."""
    if folder := bundled_folder(model):
        return StoredModel(folder)
    if Path(model).expanduser().is_dir():
        return StoredModel(_checked(follow_route(Path(model).expanduser(), corpus)))
    if isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        return StoredModel(model)
    names = ", ".join(bundled_names())
    raise OSError(f"{model} is not a bundled model ({names}), a folder or a Hub id.")


def _checked(folder: Path) -> Path:
    if not (is_bundle(folder) or (folder / "config.json").is_file()):
        advice = f" Did you mean {folder / 'final'}?" if (folder / "final").is_dir() else ""
        raise FileNotFoundError(f"{folder} is not the folder of a trained model.{advice}")
    if (folder / "trainer_state.json").is_file() and (folder / _SAVED_WEIGHTS).is_file():
        names = tensor_names(folder / _SAVED_WEIGHTS)
        if any(".lora_" in name for name in names):
            raise OSError(f"{folder} is a LoRA checkpoint. Resume its run, and use `final`.")
    return folder


class _StoredSettings(ParserSettings):
    def __init__(self, fields: Mapping[str, object]) -> None:
        vars(self).update(fields)


class StoredModel:
    """A bundle or a saved model, before any runtime has loaded it.

    `location` is what `from_pretrained` takes. Only transformers reads a model on the Hub.
    """

    def __init__(self, location: PathLike) -> None:
        self.location, self.path = str(location), Path(location)
        self.bundle = read_description(self.path) if is_bundle(self.path) else None

    @cached_property
    def settings(self) -> Record:
        """The fields of its config, among them `model_type`."""
        if self.bundle:
            return self.bundle["config"] | {"model_type": self.bundle["model_type"]}
        if self.path.is_dir():
            return read_record(self.path / "config.json")
        from huggingface_hub import hf_hub_download

        return read_record(Path(hf_hub_download(self.location, "config.json")))

    @cached_property
    def config(self) -> ParserSettings:
        return _StoredSettings(self.settings)

    @property
    def processor(self) -> Record:
        bundle = self.bundle
        return bundle["processor"] if bundle else read_record(self.path / "processor_config.json")

    @cached_property
    def backbone(self) -> Path:
        """The folder of the encoder and the tokenizer."""
        return Path(backbone_folders(self.path, self.bundle, {})[0]) if self.bundle else self.path

    @property
    def stamp(self) -> tuple[int, int]:
        """It changes when the folder gets another model."""
        weights = (self.path / (WEIGHTS if self.bundle else _SAVED_WEIGHTS)).stat()
        return weights.st_size, weights.st_mtime_ns

    @property
    def has_graphs(self) -> bool:
        """Those of an earlier version, or of another model that was once there, do not count."""
        if not (path := self.path / GRAPHS / RUNTIME).is_file():
            if self.bundle and f"{GRAPHS}/{RUNTIME}" in own_checksums(self.bundle):
                raise FileNotFoundError(f"{path} is missing.")
            return False
        runtime = read_record(path)
        is_current = runtime.get("version") == GRAPHS_VERSION
        return is_current and runtime.get("heads") == self.config.heads_digest()

    def check(self) -> None:
        if self.bundle:
            check_files(self.path, own_checksums(self.bundle))
            check_files(self.backbone, self.bundle["backbones"][0].get("files", {}))

    def weights(self) -> dict[str, np.ndarray]:
        """The tensors under their names in the torch model, and packed as far as they are."""
        if not self.bundle:
            return read_tensors(self.path / _SAVED_WEIGHTS)
        own = read_tensors(self.path / WEIGHTS)
        if is_self_contained(self.bundle):
            found = {f"encoder.{n}": x for n, x in read_encoder(self.backbone).items()}
        else:
            found = _public_encoder(self.backbone)
        tuned = {n: unpacked(found, n) + unpacked(own, n) for n in whole_names(own) if n in found}
        return {n: x for n, x in (found | own).items() if n.rpartition(".")[0] not in tuned} | tuned


def _public_encoder(folder: Path) -> dict[str, np.ndarray]:
    """Its file has the names of its model for pretraining, and may have TensorFlow's."""
    return {
        _ENCODER.sub("encoder.", name).replace(".gamma", ".weight").replace(".beta", ".bias"): x
        for name, x in read_tensors(folder / _SAVED_WEIGHTS).items()
        if _ENCODER.match(name)
    }
