"""The folder of a training run. It may hold a model for each group of corpora."""

import re
from pathlib import Path

from ..corpora.registry import current_name
from ..storage.files import PathLike, read_record, write_record
from .bundles import bundled_folder, bundled_names, is_bundle, tensor_names

SCORES_FILE = "eval_results.json"  # the dev scores, beside a trained model

_FILE = "routes.json"
_VERSION = 1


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


def locate_model(model: PathLike, corpus: str | None = None) -> str:
    """A folder or a Hub id. `corpus` chooses among the models of a grouped run."""
    if folder := bundled_folder(model):
        return str(folder)
    if Path(model).expanduser().is_dir():
        return str(_checked(follow_route(Path(model).expanduser(), corpus)))
    if isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        return model
    names = ", ".join(bundled_names())
    raise OSError(f"{model} is not a bundled model ({names}), a folder or a Hub id.")


def _checked(folder: Path) -> Path:
    if not (is_bundle(folder) or (folder / "config.json").is_file()):
        advice = f" Did you mean {folder / 'final'}?" if (folder / "final").is_dir() else ""
        raise FileNotFoundError(f"{folder} is not the folder of a trained model.{advice}")
    if (folder / "trainer_state.json").is_file() and (folder / "model.safetensors").is_file():
        names = tensor_names(folder / "model.safetensors")
        if any(".lora_" in name for name in names):
            raise OSError(f"{folder} is a LoRA checkpoint. Resume its run, and use `final`.")
    return folder
