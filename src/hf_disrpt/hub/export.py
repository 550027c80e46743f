"""Models and rationale files as self-contained Hub repositories."""

import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import ModelCard

from ..inference import bundles
from ..inference.folders import GRAPHS, SCORES_FILE, read_routes, resolve
from ..models import bundled
from ..pipelines import pipeline
from ..storage.files import draft_folder, write_text
from .cards import MARK, ORIGIN, is_hub_id, model_card
from .graphs import add_graphs
from .rationales import export_rationales, is_rationale_file, usable_rationales

_REPOSITORIES = {"mini": "disrpt-parser", "base": "disrpt-parser-base"}


def find_models(models: Sequence[str]) -> dict[str, Path]:
    """The given models and rationale files, or all bundled models, by their repository's name."""
    found: dict[str, Path] = {}
    for model in models or bundles.bundled_names():
        given = Path(model).expanduser()
        grouped = dict.fromkeys(given / route for route in read_routes(given).values())
        for folder in grouped or [given if is_rationale_file(model) else resolve(model).path]:
            name = _name(folder, given if grouped else None)
            if found.setdefault(name, folder).resolve() != folder.resolve():
                raise ValueError(f"{found[name]} and {folder} would both be {name}. Rename one.")
    return found


def _name(folder: Path, run: Path | None) -> str:
    if folder.parent == bundles.FOLDER:
        return _REPOSITORIES.get(folder.name, folder.name)
    folder = folder.resolve()
    if is_rationale_file(folder):
        return _plain(f"{folder.parent.name}-{folder.stem}")
    name = folder.parent.name if folder.name == "final" else folder.name
    if folder.name == "final" and name in ("stage1", "stage2", "control"):
        run = folder.parent.parent
    return _plain(f"{run.resolve().name}-{name}" if run else name)


def _plain(name: str) -> str:
    """A name that the Hub takes, and that is safe in the card's example."""
    return "-".join(re.findall(r"\w+(?:\.\w+)*", name, re.ASCII)) or "model"


def export_models(models: Sequence[str], output: Path, *, onnx: bool = False) -> list[Path]:
    found = find_models(models or ([*_REPOSITORIES] if onnx else []))  # the parsers
    for name in found:
        _check_replaceable(output / name)
    for name, source in found.items():
        repo_id = f"{_plain(output.resolve().name)}/{name}"
        if is_rationale_file(source):
            export_rationales(usable_rationales(source), output / name, repo_id)
        else:
            export_model(source, output / name, repo_id, onnx=onnx)
    return [output / name for name in found]


def _check_replaceable(folder: Path) -> None:
    if not folder.exists() or (folder.is_dir() and not any(folder.iterdir())):
        return
    card = folder / "README.md"
    if not (card.is_file() and MARK in ModelCard.load(card, ignore_metadata_errors=True).data):
        raise FileExistsError(f"{folder} is not an earlier export. Choose another output folder.")


def export_model(source: Path, folder: Path, repo_id: str, *, onnx: bool = False) -> None:
    """Files are moved into place only once all are written. Others there, such as .git, stay."""
    onnx = (
        onnx or (folder / GRAPHS).is_dir()
    )  # or an earlier export's graphs would meet other weights
    loaded = pipeline(model=source, device="cpu")
    names = [encoder.config.name_or_path for encoder in loaded.model.get_encoders()]
    loaded.model.name_backbones([name if is_hub_id(name) else "" for name in names])
    with draft_folder(folder) as draft:
        if onnx:
            add_graphs(loaded.model.float(), loaded.processor, draft)
        with bundled.no_loading_bar():
            loaded.save_pretrained(draft)
        write_text([model_card(loaded.model, source, repo_id)], draft / "README.md")
        for file in filter(Path.is_file, map(source.joinpath, ("LICENSE", ORIGIN, SCORES_FILE))):
            shutil.copyfile(file, draft / file.name)
        for file in filter(Path.is_file, draft.rglob("*")):
            shutil.copymode(draft / "config.json", file)  # safetensors writes for its owner alone
