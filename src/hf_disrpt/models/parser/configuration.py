from dataclasses import field

from transformers import AutoConfig, PreTrainedConfig
from transformers.configuration_utils import SubConfigSpec

from ...core.labels import RELATION_LABELS
from ...inference.settings import SECOND_OPINIONS, ParserSettings
from ..base import DiscourseConfig

# Each loss is a sum over its words, units or pairs, so that every label counts alike whatever is
# in its batch. The total is divided by the number of words.
LOSS_WEIGHTS = {
    "boundary": 12.0,
    "connective": 8.0,
    "attachment": 1.5,
    "relation": 2.5,
    "fine": 1.5,
    "sentence": 6.0,
    "split": 1.5,
    "node": 2.5,
    "argument": 2.5,
    "sense": 2.5,
    "transition": 2.5,
    "signal": 8.0,
    "vector": 10.0,  # with a teacher
}


class EncoderForDiscourseParsingConfig(ParserSettings, DiscourseConfig):
    """The settings of `EncoderForDiscourseParsing`.

    Args:
        encoder_config: The backbone's configuration.
        corpora: The corpora that the model knows as hints.
        relation_labels: The labels that it chooses from.
        fine_labels: The corpora's own labels, which the relation head learns as a second target.
        mix_layers: Read a learnt mix of every second encoder layer, rather than the last alone.
        word_context_size: The width, in each direction, of a BiLSTM over the words. 0 is none.
        head_size: The width of the heads' hidden layers and of unit vectors.
        head_dropout: Dropout in the heads.
        max_head_distance: How many units away, on either side, a unit looks for its head.
        connective_bias: Added to the logits of connectives when decoding. More finds more.
        second_opinions: The weight, beside the tree head's, of the relation head in choosing a
            node's "label".
        loss_weights: The weight of each head's loss. A head that is left out keeps its default.
        whole_parse: Add heads for sentences and, given the next two, for trees and arguments.
        tree_labels: For each corpus, the classes of its nodes, as in "NS|causal|causal-cause".
        senses: The senses that a connective can have.
        transitions: Add a head for the kind and sense between two sentences.
        causes: Add a head for the signals of causes, whose sides the argument head finds.
    """

    model_type = "discourse-parser"
    public_names = ("EncoderForDiscourseParsing", "EncoderForDiscourseParsingProcessor")
    sub_configs_defaults = {  # noqa: RUF012
        "encoder_config": SubConfigSpec(config_class=AutoConfig, model_type="bert")
    }

    encoder_config: dict | PreTrainedConfig | None = None
    corpora: list[str] = field(default_factory=list)
    relation_labels: list[str] = field(default_factory=lambda: list(RELATION_LABELS))
    fine_labels: list[str] = field(default_factory=list)
    mix_layers: bool = True
    word_context_size: int = 96
    head_size: int = 384
    head_dropout: float = 0.2
    max_head_distance: int = 32
    connective_bias: float = 0.0
    second_opinions: dict[str, float] = field(default_factory=SECOND_OPINIONS.copy)
    loss_weights: dict[str, float] = field(default_factory=LOSS_WEIGHTS.copy)
    whole_parse: bool = False
    tree_labels: dict[str, list[str]] = field(default_factory=dict)
    senses: list[str] = field(default_factory=list)
    transitions: bool = False
    causes: bool = False

    @property
    def label_inventory(self) -> list[str]:
        return self.relation_labels

    def weight_of(self, loss: str) -> float:
        if unknown := self.loss_weights.keys() - LOSS_WEIGHTS.keys():
            raise ValueError(f"loss_weights has {', '.join(LOSS_WEIGHTS)}, not {min(unknown)}.")
        return self.loss_weights.get(loss, LOSS_WEIGHTS[loss])
