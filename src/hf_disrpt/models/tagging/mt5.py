"""The segmenter of HITS at DISRPT 2025."""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn
from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ...core.tasks import SEGMENTATION
from ..backbones import encoder_from_config, is_t5
from ..layers.losses import class_weights, cross_entropy
from .tagger import Tagger, TaggerConfig


class MT5ForDiscourseSegmentationConfig(TaggerConfig):
    """The settings of `MT5ForDiscourseSegmentation`.

    Args:
        encoder_config: The configuration of a T5-family model.
        class_weights: Weigh each tag's loss by N / (C x N_c), from `tag_counts`.
        head_dropout: Dropout before the head.
    """

    model_type = "discourse-mt5-segmenter"
    public_names = ("MT5ForDiscourseSegmentation", "DiscourseTaggingProcessor")
    sub_configs_defaults = {  # noqa: RUF012
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="mt5")
    }
    task: ClassVar[str] = SEGMENTATION

    encoder_config: dict | PreTrainedConfig | None = None
    class_weights: bool = False
    head_dropout: float = 0.1


class MT5ForDiscourseSegmentation(Tagger):
    """The encoder of any T5-family model, with a linear head for the words that start a unit.

    Example:
        >>> model = MT5ForDiscourseSegmentation.from_backbones("google/flan-t5-small")
        >>> processor = DiscourseTaggingProcessor.from_backbones("google/flan-t5-small")
        >>> model(**processor("We left because it rained.")).logits.shape
        torch.Size([1, 6, 2])
    """

    config: MT5ForDiscourseSegmentationConfig

    def __init__(self, config: MT5ForDiscourseSegmentationConfig) -> None:
        super().__init__(config)
        self.encoder = encoder_from_config(config.encoder_config)
        if not is_t5(self.encoder.config):
            raise ValueError(
                "The backbone is not of the T5 family. Use EncoderForDiscourseTagging."
            )
        self.dropout = nn.Dropout(config.head_dropout)
        self.classifier = nn.Linear(self.encoder.config.hidden_size, len(config.tags))
        self.crf = None
        self.post_init()

    def score_rows(self, states: Sequence[Tensor], mask: Tensor, syntax_ids: Tensor) -> Tensor:
        return self.classifier(self.dropout(states[0]))

    def summed_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        if not self.config.class_weights:
            return cross_entropy(logits, labels)
        if not self.config.tag_counts:
            raise ValueError("class_weights needs config.tag_counts. DiscourseTrainer sets them.")
        return cross_entropy(logits, labels, class_weights(self.config.tag_counts))
