"""The taggers of DISRPT 2023: HITS's, with a BiLSTM and a CRF, and DisCut's, with neither."""

from collections.abc import Sequence
from functools import partial

from torch import Tensor, nn
from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ...core.tasks import SEGMENTATION, WORD_TASKS
from ..backbones import encoder_from_config
from ..layers.bilstm import read_both_ways
from ..layers.crf import BioCRF
from .tagger import Tagger, TaggerConfig


class EncoderForDiscourseTaggingConfig(TaggerConfig):
    """The settings of `EncoderForDiscourseTagging`.

    Args:
        encoder_config: The backbone's configuration.
        task: "segmentation" or "connectives".
        lstm_layers: The layers of a BiLSTM that is as wide as the encoder in each direction.
        use_crf: Train and decode with a CRF.
        head_dropout: Dropout before and after the BiLSTM.
    """

    model_type = "discourse-tagger"
    public_names = ("EncoderForDiscourseTagging", "DiscourseTaggingProcessor")
    sub_configs_defaults = {  # noqa: RUF012
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")
    }

    encoder_config: dict | PreTrainedConfig | None = None
    task: str = SEGMENTATION
    lstm_layers: int = 0
    use_crf: bool = False
    head_dropout: float = 0.1

    def __post_init__(self, **kwargs: object) -> None:
        if self.task not in WORD_TASKS:
            raise ValueError(f"task is {' or '.join(WORD_TASKS)}, not {self.task!r}.")
        super().__post_init__(**kwargs)


class EncoderForDiscourseTagging(Tagger):
    """Any encoder with a linear head for either word task, and an optional BiLSTM and CRF.

    Example:
        >>> backbone = "FacebookAI/xlm-roberta-base"
        >>> model = EncoderForDiscourseTagging.from_backbones(
        ...     backbone, task="connectives", lstm_layers=2, use_crf=True
        ... )
        >>> processor = DiscourseTaggingProcessor.from_backbones(backbone)
        >>> model(**processor("We left because it rained.")).logits.shape
        torch.Size([1, 6, 3])
    """

    config: EncoderForDiscourseTaggingConfig

    def __init__(self, config: EncoderForDiscourseTaggingConfig) -> None:
        super().__init__(config)
        self.encoder = encoder_from_config(config.encoder_config)
        width, layers = self.encoder.config.hidden_size, config.lstm_layers
        self.dropout = nn.Dropout(config.head_dropout)
        lstm = partial(nn.LSTM, batch_first=True, bidirectional=True)
        self.lstm = lstm(width, width, layers) if layers else None
        self.classifier = nn.Linear(2 * width if layers else width, len(config.tags))
        self.crf = BioCRF(len(config.tags)) if config.use_crf else None
        self.post_init()

    def score_rows(self, states: Sequence[Tensor], mask: Tensor, syntax_ids: Tensor) -> Tensor:
        words = self.dropout(states[0])
        if self.lstm is not None:
            words = self.dropout(read_both_ways(self.lstm, words, mask))
        return self.classifier(words)
