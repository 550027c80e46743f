"""What the steps of a run leave for each other."""

from pathlib import Path

from ...storage.files import Record
from ..journal import RATIONALE_FIELDS, Key, read_journal
from .recipe import Row, Run

RATIONALES_FILE = "rationales.jsonl"


def predictions_file(run: Run, stage: str, split: str) -> Path:
    """It lies in its stage's folder, so that deleting a stage deletes what that predicted."""
    run.stage(stage).is_finished()  # which refuses another recipe's
    return run.folder / stage / f"{split}.jsonl"


def stored_predictions(run: Run, stage: str, split: str) -> dict[Key, str]:
    records = read_journal(predictions_file(run, stage, split), ["predicted"])
    return {key: record["predicted"] for key, record in records.items()}


def hard_rows(run: Run) -> list[Row]:
    """The train rows that stage 1 got wrong."""
    predicted = stored_predictions(run, "stage1", "train")
    if missing := sum(row.key not in predicted for row in run.rows):
        raise ValueError(f"{missing} train rows of {run.folder} have not been mined. Mine them.")
    return [row for row in run.rows if predicted[row.key] != row.label]


def stored_rationales(run: Run) -> dict[Key, Record]:
    path = run.folder / RATIONALES_FILE
    records = read_journal(path, RATIONALE_FIELDS)
    for key, pair, label in run.rows:
        now = {"unit1": pair.unit1, "unit2": pair.unit2, "label": label}
        if key in records and records[key] | now != records[key]:
            row = f"row {key.position} of {key.corpus}"
            raise ValueError(f"{path} is for other data: {row} has changed.")
    return records
