"""Models and rationale files as self-contained Hub repositories."""

import json
import re
import shutil
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import DatasetCardData, ModelCard

from ..formats.kinds import format_of
from ..inference import bundles
from ..inference.folders import GRAPHS, SCORES_FILE, read_routes, resolve
from ..models import bundled
from ..models.backbones import is_hub_id
from ..models.terms import ORIGIN, WRITTEN
from ..pipelines import pipeline
from ..storage.files import Record, draft_folder, write_text
from ..training.journal import RATIONALE_FIELDS, Key, read_journal
from .cards import MARK, filled_card, known_corpus, model_card
from .graphs import add_graphs

_REPOSITORIES = {
    "mini": "disrpt-parser",
    "base": "disrpt-parser-base",
    "open": "disrpt-parser-open",
}

_DATA_FILE = "rationales.jsonl"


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
    loaded = pipeline(model=source, device="cpu")
    loaded.model.name_backbones(loaded.model.public_backbones())
    if not (source / ORIGIN).is_file():  # it is the first of its line, and keeps its own card
        loaded.model.terms = {**loaded.model.terms, ORIGIN: None}
    with draft_folder(folder) as draft:
        if onnx or (folder / GRAPHS).is_dir():  # or earlier graphs would meet other weights
            add_graphs(loaded.model.float(), loaded.processor, draft)
        with bundled.no_loading_bar():
            loaded.save_pretrained(draft)
        write_text([model_card(loaded.model, source, repo_id)], draft / "README.md")
        (draft / WRITTEN).unlink(missing_ok=True)
        if (source / SCORES_FILE).is_file():
            shutil.copyfile(source / SCORES_FILE, draft / SCORES_FILE)
        for file in filter(Path.is_file, draft.rglob("*")):
            shutil.copymode(draft / "config.json", file)  # safetensors writes for its owner alone


def is_rationale_file(name: str | Path) -> bool:
    return format_of(name) == "json" and not Path(name).expanduser().is_dir()


def usable_rationales(path: Path) -> list[Record]:
    if not path.is_file():
        raise FileNotFoundError(f"{path} does not exist.")
    records = [
        r for _, r in sorted(read_journal(path, RATIONALE_FIELDS).items()) if r["status"] == "ok"
    ]
    if not records:
        raise ValueError(f"{path} has no usable rationale.")
    return records


def export_rationales(records: Sequence[Record], folder: Path, repo_id: str) -> None:
    """The data file keeps its format, so that a download serves another run as it is."""
    columns = ("version", *Key._fields, *RATIONALE_FIELDS)
    rows = [{name: record[name] for name in columns} for record in records]
    for row in rows:
        if not is_hub_id(row["model"]):
            row["model"] = Path(row["model"]).name
    corpora = sorted({row["corpus"] for row in rows})
    metadata = DatasetCardData(license="other", tags=["discourse", "disrpt", "synthetic"])
    metadata["configs"] = [{"config_name": "default", "data_files": _DATA_FILE}]
    card = filled_card(
        "rationale_card.md",
        metadata,
        repo_id,
        count=len(rows),
        models=sorted({row["model"] for row in rows}),
        corpora=[(name, known_corpus(name)) for name in corpora],
    )
    with draft_folder(folder) as draft:
        write_text([card], draft / "README.md")
        write_text((json.dumps(row, ensure_ascii=False) + "\n" for row in rows), draft / _DATA_FILE)
