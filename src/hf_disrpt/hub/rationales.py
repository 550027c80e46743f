"""A teacher's rationale file as a dataset repository."""

import json
from collections.abc import Sequence
from pathlib import Path

from huggingface_hub import DatasetCardData

from ..formats.kinds import format_of
from ..storage.files import Record, draft_folder, write_text
from ..training.journal import RATIONALE_FIELDS, Key, read_journal
from .cards import filled_card, is_hub_id, known_corpus

_DATA_FILE = "rationales.jsonl"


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
