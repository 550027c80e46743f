"""What the configs of every family share."""

import re
from collections.abc import Sequence
from dataclasses import field, fields
from pathlib import Path
from typing import Any, ClassVar, Self

from transformers import PreTrainedConfig

from .remote_code import SHIM, SHIM_NAME, NoCopiedCode

_BACKBONE_FIELD = re.compile("(encoder|text)_config")


class DiscourseConfig(NoCopiedCode, PreTrainedConfig):
    """`DiscourseTrainer` fills in `trained_on`, the tasks that each corpus has trained, and
    `calibration`, the slope and intercept that it found for the logits of each task's scores.
    """

    # The names, in `hf_disrpt`, of the model and its processor.
    public_names: ClassVar[tuple[str, str]]

    trained_on: dict[str, list[str]] = field(default_factory=dict)
    calibration: dict[str, list[float]] = field(default_factory=dict)
    initializer_range: float = 0.02

    @classmethod
    def setting_names(cls) -> list[str]:
        """Our own fields, without the backbones' configs."""
        inherited = {entry.name for entry in fields(PreTrainedConfig)}
        names = [entry.name for entry in fields(cls) if entry.name not in inherited]
        return [name for name in names if not _BACKBONE_FIELD.match(name)]

    def backbone_configs(self) -> list[PreTrainedConfig]:
        values = [value for name, value in vars(self).items() if _BACKBONE_FIELD.match(name)]
        return [config for v in values for config in (v if isinstance(v, list) else [v])]

    @classmethod
    def for_encoders(cls, encoders: Sequence[PreTrainedConfig], **settings: Any) -> Self:
        return cls._for_backbone("encoder_config", encoders, **settings)

    @classmethod
    def _for_backbone(cls, name: str, configs: Sequence[PreTrainedConfig], **settings: Any) -> Self:
        if len(configs) != 1:
            raise ValueError(f"{cls.public_names[0]} takes one backbone, not {len(configs)}.")
        settings |= {name: configs[0], "attn_implementation": configs[0]._attn_implementation}
        return cls(**settings)

    def knows(self, task: str, corpus: str | None = None) -> bool:
        """Whether a task was trained, at all or by one corpus. With no record, all tasks count."""
        if getattr(self, "task", task) != task:  # a tagger or a classifier does one task
            return False
        records = self.trained_on.items()
        return not records or any(
            task in tasks and corpus in (None, name) for name, tasks in records
        )

    def save_pretrained(self, save_directory: Any, *args: Any, **kwargs: Any) -> None:
        model, processor = self.public_names
        names = {"AutoConfig": f"{model}Config", "AutoModel": model, "AutoProcessor": processor}
        self.auto_map = {auto: f"{SHIM_NAME}.{name}" for auto, name in names.items()}
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        shim = SHIM.format(names=", ".join(sorted(names.values())))
        Path(save_directory, f"{SHIM_NAME}.py").write_text(shim, encoding="utf-8")
        super().save_pretrained(save_directory, *args, **kwargs)
