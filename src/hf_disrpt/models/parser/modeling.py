from collections.abc import Sequence
from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.utils import ModelOutput, can_return_tuple

from ...tasks import ATTACHMENT, CONNECTIVES, RELATIONS, SEGMENTATION
from ..backbones import embedding_width, encoder_from_config
from ..base import DiscourseModel
from ..layers.crf import TAGS, BioCRF, crf_loss
from ..layers.losses import cross_entropy
from ..layers.pooling import LayerMix, encode_subwords, place_words, pool_words
from .configuration import EncoderForDiscourseParsingConfig
from .heads import AttachmentHead, RelationHead, UnitEncoder, WordContext, WordHead
from .units import Units


@dataclass
class DiscourseParsingOutput(ModelOutput):
    """What the parser's heads give.

    Args:
        loss: Given labels, the joint loss.
        boundary_logits: (documents, words) for starting a unit.
        connective_logits: (documents, words, 3) CRF emissions for O, B and I.
        attachment_logits: (EDUs, 2 * max_head_distance + 1), given `edus`.
        same_unit_logits: The same shape, given `edus`.
        relation_logits: (pairs, labels), given `arguments` and `pairs`.
        word_states: (documents, words, width).
    """

    loss: Tensor | None = None
    boundary_logits: Tensor | None = None
    connective_logits: Tensor | None = None
    attachment_logits: Tensor | None = None
    same_unit_logits: Tensor | None = None
    relation_logits: Tensor | None = None
    word_states: Tensor | None = None


class EncoderForDiscourseParsing(DiscourseModel):
    """Finds units, connectives, attachments and relation labels with one encoder pass.

    Example:
        >>> backbone = "FacebookAI/xlm-roberta-base"
        >>> model = EncoderForDiscourseParsing.from_backbones(backbone)
        >>> processor = EncoderForDiscourseParsingProcessor.from_backbones(backbone)
        >>> model(**processor("We left because it rained.")).boundary_logits.shape
        torch.Size([1, 6])
    """

    config: EncoderForDiscourseParsingConfig
    base_model_prefix = "parser"

    def __init__(self, config: EncoderForDiscourseParsingConfig) -> None:
        super().__init__(config)
        self.encoder = encoder_from_config(config.encoder_config)
        width = self.encoder.config.hidden_size
        self.sentence_marks = nn.Embedding(3, embedding_width(self.encoder), 0)
        self.dropout = nn.Dropout(config.head_dropout / 2)
        layers = self.encoder.config.num_hidden_layers
        self.layer_mix = LayerMix(layers) if config.mix_layers else None
        self.norm = nn.LayerNorm(width)
        self.word_context = WordContext(config, width) if config.word_context_size else None
        self.boundary_head = WordHead(config, width, 1)
        self.connective_head = WordHead(config, width, len(TAGS))
        self.crf = BioCRF()
        self.unit_encoder = UnitEncoder(config, width)
        self.attachment_head = AttachmentHead(config)
        self.relation_head = RelationHead(config)
        self.post_init()

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        subword_words: Tensor,
        core_mask: Tensor,
        sentence_marks: Tensor,
        word_index: Tensor,
        corpus_ids: Tensor,
        edus: Units | None = None,
        arguments: Units | None = None,
        pairs: Tensor | None = None,
        pair_features: Tensor | None = None,
        boundary_labels: Tensor | None = None,
        connective_labels: Tensor | None = None,
        attachment_labels: Tensor | None = None,
        relation_labels: Tensor | None = None,
        fine_labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
    ) -> DiscourseParsingOutput:
        """Takes what `EncoderForDiscourseParsingProcessor` gives. Any labels may be absent."""
        states, owners = encode_subwords(
            self.encoder,
            input_ids,
            attention_mask,
            subword_words,
            core_mask,
            # In a CPU's backward pass an attention mask costs more than another call does.
            min_ratio=0.5 if not input_ids.is_cpu else 1.0 if self.training else 0.85,
            added=lambda rows, length: self.sentence_marks(sentence_marks[rows, :length]),
            mix=self.layer_mix,
        )
        words = self.dropout(place_words(pool_words(self.norm(states), owners), word_index))

        tagged = self.word_context(words, word_index >= 0) if self.word_context else words
        boundaries = self.boundary_head(tagged, self._hints(corpus_ids, SEGMENTATION))[..., 0]
        connectives = self.connective_head(tagged, self._hints(corpus_ids, CONNECTIVES))
        attachments = same_units = relations = None
        losses = {}
        if boundary_labels is not None:
            known = boundary_labels >= 0
            losses["boundary"] = _binary_loss(boundaries[known], boundary_labels[known])
        if connective_labels is not None:
            # The second term makes the emissions probabilities, which give each span its score.
            plain = cross_entropy(connectives, connective_labels)
            losses["connective"] = (
                crf_loss(self.crf, connectives, connective_labels, piece=24) + plain
            ) / 2
        if edus is not None and len(edus.sizes):
            attachments, same_units = self.attach(words, corpus_ids, edus)
            if attachment_labels is not None:
                losses["attachment"] = _attachment_loss(attachments, same_units, attachment_labels)
        if arguments is not None and pairs is not None and len(pairs):
            relations, fine = self.relate(words, corpus_ids, arguments, pairs, pair_features)
            if relation_labels is not None:
                losses["relation"] = _label_loss(relations, relation_labels)
            if fine_labels is not None and self.config.fine_labels:
                losses["fine"] = _label_loss(fine, fine_labels)
        loss = None
        if losses:
            terms = [self.config.weight_of(name) * value for name, value in losses.items()]
            if num_items_in_batch is None:
                num_items_in_batch = word_index.max() + 1
            loss = torch.stack(terms).sum() / num_items_in_batch
        return DiscourseParsingOutput(
            loss, boundaries, connectives, attachments, same_units, relations, words
        )

    def attach(self, words: Tensor, corpus_ids: Tensor, edus: Units) -> tuple[Tensor, Tensor]:
        """Attachment and same-unit logits, from the `word_states` of an earlier call."""
        units = self.unit_encoder(words, edus, self._hints(corpus_ids, ATTACHMENT))
        return self.attachment_head(units, edus.documents)

    def relate(
        self,
        words: Tensor,
        corpus_ids: Tensor,
        arguments: Units,
        pairs: Tensor,
        pair_features: Tensor | None,
    ) -> Sequence[Tensor]:
        """Logits of the labels and of the fine labels, from an earlier call's `word_states`."""
        corpus_ids = self._hints(corpus_ids, RELATIONS)
        units = self.unit_encoder(words, arguments, corpus_ids)
        hints = corpus_ids[arguments.documents[pairs[:, 0]]]
        logits = self.relation_head(units, pairs, pair_features, hints)
        return logits.tensor_split([len(self.config.relation_labels)], -1)

    def _hints(self, corpus_ids: Tensor, task: str) -> Tensor:
        """A corpus is a hint only for the tasks that it labels."""
        known = [self.config.knows(task, corpus) for corpus in self.config.corpora]
        return corpus_ids * corpus_ids.new_tensor([0, *known])[corpus_ids]


def _binary_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.binary_cross_entropy_with_logits(logits, labels.float(), reduction="sum")


def _label_loss(logits: Tensor, labels: Tensor) -> Tensor:
    return functional.cross_entropy(logits, labels, reduction="sum", label_smoothing=0.05)


def _attachment_loss(attachments: Tensor, same_units: Tensor, labels: Tensor) -> Tensor:
    """`labels` has 1 for each listed head and 2 for an earlier part. Any of them is right."""
    right = labels > 0
    known = right.any(1)
    log_probs = attachments[known].log_softmax(-1).masked_fill(~right[known], -torch.inf)
    return _binary_loss(same_units[right], labels[right] == 2) - log_probs.logsumexp(-1).sum()
