"""The encoder classifiers of DISRPT 2023: HITS's, and DiscReT."""

from torch import Tensor, nn
from torch.nn import functional
from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec
from transformers.utils import can_return_tuple

from ..backbones import encoder_from_config
from .classifier import ClassifierConfig, RelationClassifier, RelationClassifierOutput


class EncoderForRelationClassificationConfig(ClassifierConfig):
    """The settings of `EncoderForRelationClassification`.

    Args:
        encoder_config: The backbone's configuration.
        relation_labels: The classes.
        corpus_labels: For a corpus with its own labels, the one to write for each of its classes.
        majority_label: The commonest class in train. `DiscourseTrainer` fills it in.
        head_dropout: Dropout before the linear layer.
    """

    model_type = "discourse-relation-encoder"
    public_names = ("EncoderForRelationClassification", "EncoderForRelationClassificationProcessor")
    sub_configs_defaults = {  # noqa: RUF012
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")
    }

    encoder_config: dict | PreTrainedConfig | None = None
    head_dropout: float = 0.1


class EncoderForRelationClassification(RelationClassifier):
    """Any encoder over two units as a text pair, with a linear head on the first position.

    Example:
        >>> backbone = "google-bert/bert-base-multilingual-cased"
        >>> model = EncoderForRelationClassification.from_backbones(backbone)
        >>> processor = EncoderForRelationClassificationProcessor.from_backbones(backbone)
        >>> model(**processor(Document.from_pair("We left", "because it rained."))).logits.shape
        torch.Size([1, 17])
    """

    config: EncoderForRelationClassificationConfig

    def __init__(self, config: EncoderForRelationClassificationConfig) -> None:
        super().__init__(config)
        self.encoder = encoder_from_config(config.encoder_config)
        self.dropout = nn.Dropout(config.head_dropout)
        self.classifier = nn.Linear(self.encoder.config.hidden_size, len(config.relation_labels))
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        token_type_ids: Tensor | None = None,
        labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
    ) -> RelationClassifierOutput:
        """Takes what the processor gives, and (rows,) class numbers."""
        types = {} if token_type_ids is None else {"token_type_ids": token_type_ids}
        states = self.encoder(input_ids=input_ids, attention_mask=attention_mask, **types)[0]
        first = states[:, 0].to(self.classifier.weight.dtype)
        logits = self.classifier(self.dropout(first)).float()
        loss = None
        if labels is not None:
            rows = len(labels) if num_items_in_batch is None else num_items_in_batch
            loss = functional.cross_entropy(logits, labels, reduction="sum") / rows
        return RelationClassifierOutput(loss, logits)
