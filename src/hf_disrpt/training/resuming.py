"""Finding where to resume, and refusing to resume another recipe's work as this one's."""

import json
import re
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..files import write_text

SETTINGS_FILE = "recipe.json"
# What may change between a run and its resumption, as on another machine.
_FREE = re.compile(
    r"data|siblings|output_dir|use_cpu|[bf][fp]16|tf32|int8_products|disable_tqdm|report_to|run_name"
    r"|(activation_checkpointing|dataloader|ddp|logging|save|hub|per_device_eval).*"
)


def last_checkpoint(folder: Path) -> str | None:
    """The newest whole one. A kill may have torn the last; its state file is written last."""
    steps = {}
    for state in folder.glob("checkpoint-*/trainer_state.json"):
        with suppress(ValueError):
            steps[json.loads(state.read_bytes())["global_step"]] = str(state.parent)
    return steps[max(steps)] if steps else None


def record_settings(settings: dict[str, Any], folder: Path) -> None:
    write_text([json.dumps(decisive(settings), indent=2), "\n"], folder / SETTINGS_FILE)


def check_settings(settings: dict[str, Any], folder: Path) -> None:
    if not (folder / SETTINGS_FILE).is_file():
        return
    before, now = json.loads((folder / SETTINGS_FILE).read_bytes()), decisive(settings)
    if changed := sorted(key for key in {*before, *now} if before.get(key) != now.get(key)):
        raise ValueError(
            f"{folder} has a run with another {changed[0]} ({before.get(changed[0])}). "
            "Choose another output_dir, or delete that one."
        )


def decisive(settings: dict[str, Any]) -> dict[str, Any]:
    kept = {key: value for key, value in settings.items() if not _FREE.fullmatch(key)}
    return json.loads(json.dumps(kept, default=str))
