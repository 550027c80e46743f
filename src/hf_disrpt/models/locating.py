"""What a user's name for a model stands for."""

import os
import re
from pathlib import Path

from safetensors import safe_open

from . import bundled
from .run_folders import follow_route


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
