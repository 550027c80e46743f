from dataclasses import field

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ...corpora.labels import RELATION_LABELS


class EncoderForDiscourseParsingConfig(PreTrainedConfig):
    """The settings of `EncoderForDiscourseParsing`.

    Args:
        encoder_config: The backbone's configuration.
        corpora: The corpora that the model knows as hints.
        trained_on: The tasks that each corpus has trained. `DiscourseTrainer` fills it in.
        relation_labels: The labels that it chooses from.
        head_size: The width of the heads' hidden layers and of unit vectors.
        head_dropout: Dropout in the heads.
        max_head_distance: How many units away, on either side, a unit looks for its head.
    """

    model_type = "discourse-parser"
    sub_configs_defaults = {  # noqa: RUF012
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")
    }

    encoder_config: dict | PreTrainedConfig | None = None
    corpora: list[str] = field(default_factory=list)
    trained_on: dict[str, list[str]] = field(default_factory=dict)
    relation_labels: list[str] = field(default_factory=lambda: list(RELATION_LABELS))
    head_size: int = 384
    head_dropout: float = 0.2
    max_head_distance: int = 32
    initializer_range: float = 0.02

    def knows(self, task: str, corpus: str | None = None) -> bool:
        """Whether a task was trained, at all or by one corpus. With no record, all tasks count."""
        records = self.trained_on.items()
        return not records or any(
            task in tasks and corpus in (None, name) for name, tasks in records
        )
