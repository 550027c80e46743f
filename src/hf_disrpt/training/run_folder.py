"""The folder in which one model trains, for recipes, tuning and RECL alike."""

import json
import re
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from transformers import Trainer

from ..storage.files import Record, naming, read_record, write_record
from ..storage.resuming import check_settings

SETTINGS_FILE = "recipe.json"
# What may change between a run and its resumption, as on another machine.
_FREE = re.compile(
    r"data|system|siblings|output_dir|use_cpu|[bf][fp]16|tf32|int8_products|compile_layers"
    r"|disable_tqdm|bundle|fit_decoding|dev_corpora|eval_strategy|load_best_model_at_end"
    r"|report_to|run_name|(activation_checkpointing|dataloader|ddp|logging|save|hub|per_device_eval).*"
)


@dataclass(frozen=True)
class RunFolder:
    """`last_file` is written once the model is whole."""

    path: Path
    settings: Record
    last_file: str
    advice: str = "Choose another output_dir, or delete that one."

    @property
    def checkpoint(self) -> str | None:
        """The newest whole one. A kill may have torn the last; its state file is written last."""
        steps = {}
        for state in self.path.glob("checkpoint-*/trainer_state.json"):
            with suppress(OSError):
                steps[read_record(state)["global_step"]] = str(state.parent)
        return steps[max(steps)] if steps else None

    @property
    def has_begun(self) -> bool:
        return (self.path / self.last_file).is_file() or self.checkpoint is not None

    def is_finished(self) -> bool:
        """Refuses the work of other settings, which would be resumed or taken as these ones'."""
        if self.has_begun:
            check_settings(decisive(self.settings), self.path / SETTINGS_FILE, self.advice)
        return (self.path / self.last_file).is_file()

    def begin(self, trainer: Trainer) -> None:
        if trainer.is_world_process_zero():
            write_record(decisive(self.settings), self.path / SETTINGS_FILE)

    def train(self, trainer: Trainer) -> None:
        with naming(self.path):
            trainer.train(self.checkpoint)


def decisive(settings: Record) -> Record:
    """The settings that the weights depend on, as JSON gives them back."""
    kept = {key: value for key, value in settings.items() if not _FREE.fullmatch(key)}
    return json.loads(json.dumps(kept, default=str))
