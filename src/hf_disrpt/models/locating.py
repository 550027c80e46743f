"""What a user's name for a model stands for."""

import os
import re
from pathlib import Path

from . import bundled
from .run_folders import follow_route


def locate_model(model: str | os.PathLike[str], corpus: str | None = None) -> str:
    """A folder or a Hub id. `corpus` chooses among the models of a grouped run."""
    # A Path is always a folder, so that one named like a bundled model can be reached.
    if model in bundled.bundled_names():
        return str(bundled.FOLDER / model)
    if Path(model).expanduser().is_dir():
        return str(follow_route(Path(model).expanduser(), corpus))
    if isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        return model
    names = ", ".join(bundled.bundled_names())
    raise OSError(f"{model} is not a bundled model ({names}), a folder or a Hub id.")
