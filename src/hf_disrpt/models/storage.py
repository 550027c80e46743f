"""The folder of a training run. It may hold a model for each group of corpora."""

import json
import os
import re
from pathlib import Path

from safetensors import safe_open

from ..files import write_text
from ..registry import current_name
from . import bundled

SCORES_FILE = "eval_results.json"  # the dev scores, beside a trained model

_FILE = "routes.json"
_VERSION = 1


def save_routes(routes: dict[str, str], folder: Path) -> None:
    """Add to what an earlier run, on other corpora, left there."""
    models = {**read_routes(folder), **routes}
    write_text(
        [json.dumps({"version": _VERSION, "models": models}, indent=2), "\n"], folder / _FILE
    )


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
    if not (folder / _FILE).is_file():
        return {}
    stored = json.loads((folder / _FILE).read_bytes())
    if stored["version"] != _VERSION:
        raise OSError(f"{folder / _FILE} is in a newer format. Upgrade hf-disrpt.")
    return stored["models"]


def locate_model(model: str | os.PathLike[str], corpus: str | None = None) -> str:
    """A folder or a Hub id. `corpus` chooses among the models of a grouped run."""
    # A Path is always a folder, so that one named like a bundled model can be reached.
    if model in bundled.bundled_names():
        return str(bundled.FOLDER / model)
    if Path(model).expanduser().is_dir():
        return str(_checked(follow_route(Path(model).expanduser(), corpus)))
    if isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        return model
    names = ", ".join(bundled.bundled_names())
    raise OSError(f"{model} is not a bundled model ({names}), a folder or a Hub id.")


def _checked(folder: Path) -> Path:
    if not (bundled.is_bundle(folder) or (folder / "config.json").is_file()):
        advice = f" Did you mean {folder / 'final'}?" if (folder / "final").is_dir() else ""
        raise FileNotFoundError(f"{folder} is not the folder of a trained model.{advice}")
    if (folder / "trainer_state.json").is_file() and (folder / "model.safetensors").is_file():
        with safe_open(folder / "model.safetensors", "pt") as weights:
            names = weights.keys()
        if any(".lora_" in name for name in names):
            raise OSError(f"{folder} is a LoRA checkpoint. Resume its run, and use `final`.")
    return folder
