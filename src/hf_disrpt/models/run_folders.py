"""The folder of a training run. It may hold a model for each group of corpora."""

import json
from pathlib import Path

from ..corpora.registry import current_name
from ..formats.files import write_text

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
