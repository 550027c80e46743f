from dataclasses import dataclass
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers.utils import ModelOutput, can_return_tuple

from ...core.document import TRANSITION_KINDS
from ...core.tasks import (
    ARGUMENTS,
    ATTACHMENT,
    CAUSES,
    CONNECTIVES,
    RELATIONS,
    SEGMENTATION,
    SENTENCES,
    TRANSITIONS,
    TREE,
)
from ..backbones import embedding_width, encoder_from_config
from ..base import DiscourseModel
from ..layers.crf import TAGS, BioCRF, crf_loss
from ..layers.losses import cross_entropy
from ..layers.pooling import LayerMix, encode_subwords, place_words, pool_words
from .argument_head import ArgumentHead, argument_losses
from .configuration import EncoderForDiscourseParsingConfig
from .heads import (
    AttachmentHead,
    RelationHead,
    TransitionHead,
    UnitEncoder,
    WordContext,
    WordHead,
    shared_dropout,
)
from .tree_head import TreeHead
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
        sentence_logits: (documents, words) for starting a sentence, with `whole_parse`.
        signal_logits: (documents, words, 3) for O, B and I in a cause's signal, with `causes`.
        scored_logits: Given labels, each loss's (rows, classes) logits, for a student to learn.
    """

    loss: Tensor | None = None
    boundary_logits: Tensor | None = None
    connective_logits: Tensor | None = None
    attachment_logits: Tensor | None = None
    same_unit_logits: Tensor | None = None
    relation_logits: Tensor | None = None
    word_states: Tensor | None = None
    sentence_logits: Tensor | None = None
    signal_logits: Tensor | None = None
    scored_logits: dict[str, Tensor] | None = None


class EncoderForDiscourseParsing(DiscourseModel):
    """Finds units, connectives, attachments and relation labels with one encoder pass.

    With `whole_parse`, it also finds sentences, the RST tree, and senses and arguments.

    Example:
        >>> backbone = "FacebookAI/xlm-roberta-base"
        >>> model = EncoderForDiscourseParsing.from_backbones(backbone)
        >>> processor = EncoderForDiscourseParsingProcessor.from_backbones(backbone)
        >>> model(**processor("We left because it rained.")).boundary_logits.shape
        torch.Size([1, 6])
    """

    config: EncoderForDiscourseParsingConfig
    base_model_prefix = "parser"
    heads_of: ClassVar[dict[str, tuple[str, ...]]] = {
        SEGMENTATION: ("boundary_head",),
        CONNECTIVES: ("connective_head", "crf"),
        RELATIONS: ("relation_head",),
        ATTACHMENT: ("attachment_head",),
        SENTENCES: ("sentence_head",),
        TREE: ("tree_head",),
        ARGUMENTS: ("argument_head",),
        TRANSITIONS: ("transition_head",),
        CAUSES: ("signal_head",),
    }
    shared_by: ClassVar[dict[str, tuple[str, ...]]] = {
        "word_context": (SEGMENTATION, CONNECTIVES, SENTENCES),
        "unit_encoder": (RELATIONS, ATTACHMENT, TREE),
    }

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
        self.unit_encoder = UnitEncoder(config, width, config.head_size)
        self.attachment_head = AttachmentHead(config)
        self.relation_head = RelationHead(config)
        for task in config.tasks:
            self._add_optional_head(task)
        self.post_init()

    def _add_optional_head(self, task: str) -> None:
        config, width = self.config, self.encoder.config.hidden_size
        if task == SENTENCES:
            self.sentence_head = WordHead(config, width, 1)
        elif task == TREE:
            self.tree_head = TreeHead(config, width)
        elif task == ARGUMENTS:
            self.argument_head = ArgumentHead(config, width)
        elif task == TRANSITIONS:
            self.transition_head = TransitionHead(config, width)
        elif task == CAUSES:
            self.signal_head = WordHead(config, width, len(TAGS))

    def _add_whole_parse(self, tree_labels: dict[str, list[str]], senses: list[str]) -> None:
        """Give a trained parser new heads for the parts of a whole parse that it has not learnt."""
        config = self.config
        new = [task for task in (SENTENCES, TREE, ARGUMENTS) if not config.knows(task)]
        config.whole_parse = True
        config.tree_labels = tree_labels if TREE in new else config.tree_labels
        config.senses = senses if ARGUMENTS in new else config.senses
        for task in new:
            (name,) = self.heads_of[task]
            self._modules.pop(name, None)
            if task in config.tasks:
                self._add_optional_head(task)
                head = self.get_submodule(name).to(self.device, self.dtype)
                head.apply(self._init_weights).train(self.training)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor | None = None,
        attention_mask: Tensor | None = None,
        subword_words: Tensor | None = None,
        core_mask: Tensor | None = None,
        sentence_marks: Tensor | None = None,
        word_index: Tensor | None = None,
        corpus_ids: Tensor | None = None,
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
        whole_parse_labels: Units | None = None,
        word_states: Tensor | None = None,
        signal_labels: Tensor | None = None,
    ) -> DiscourseParsingOutput:
        """Takes what `EncoderForDiscourseParsingProcessor` gives. Any labels may be absent.

        The `word_states` of an earlier call can stand in for the first five inputs.
        """
        if word_index is None or corpus_ids is None:
            raise TypeError("Pass all that the processor gives, as in model(**processor(text)).")
        if word_states is not None:
            words = shared_dropout(self.dropout, states := word_states.to(self.dtype))
        else:
            windows: Any = input_ids, attention_mask, subword_words, core_mask, sentence_marks
            states = self.encode(*windows, word_index)  # type: ignore[call-arg]
            words = self.dropout(states)

        mask, losses, scored = word_index >= 0, dict[str, Tensor](), dict[str, Tensor]()
        labels: dict[str, object] = {SEGMENTATION: boundary_labels, CONNECTIVES: connective_labels}
        labels |= {SENTENCES: whole_parse_labels, CAUSES: signal_labels}
        # Where only other heads are trained, these would take most of a step.
        tasks = [task for task in self.config.word_tasks if labels[task] is not None]
        tasks = tasks if self.training and word_states is not None else self.config.word_tasks
        tags = self._tags(words, mask, {task: self._hints(corpus_ids, task) for task in tasks})
        if boundary_labels is not None:
            losses["boundary"], scored["boundary"] = _start_loss(
                tags[SEGMENTATION], boundary_labels, mask
            )
        if connective_labels is not None:
            # The second term makes the emissions probabilities, which give spans their scores.
            plain = cross_entropy(tags[CONNECTIVES], connective_labels)
            chained = crf_loss(self.crf, tags[CONNECTIVES], connective_labels, piece=24)
            losses["connective"], scored["connective"] = (
                (chained + plain) / 2,
                tags[CONNECTIVES][mask],
            )
        if signal_labels is not None:
            losses["signal"] = cross_entropy(tags[CAUSES], signal_labels)
            scored["signal"] = tags[CAUSES][mask]
        attachments = same_units = relations = None
        if edus is not None and len(edus.documents):
            units = self._units(words, edus, self._hints(corpus_ids, ATTACHMENT))
            chosen = torch.arange(len(units), device=units.device)
            attachments, same_units = self.attachment_head(units, edus.documents, chosen).unbind(-1)
            if attachment_labels is not None:
                losses["attachment"] = _attachment_loss(attachments, same_units, attachment_labels)
                scored["attachment"] = attachments
        if arguments is not None and pairs is not None and len(pairs):
            hints = self._hints(corpus_ids, RELATIONS)
            units, own = (
                self._units(words, arguments, hints),
                hints[arguments.documents[pairs[:, 0]]],
            )
            both = self.relation_head(units, pairs, pair_features, own)
            relations, fine = both.tensor_split([len(self.config.relation_labels)], -1)
            if relation_labels is not None:
                losses["relation"] = _label_loss(relations, relation_labels)
                scored["relation"] = relations
            if fine_labels is not None and self.config.fine_labels:
                losses["fine"] = _label_loss(fine, fine_labels)
        if (gold := whole_parse_labels) is not None:
            more = self._whole_parse_losses(words, mask, corpus_ids, tags[SENTENCES], gold)
            losses, scored = losses | more[0], scored | more[1]
        loss = None
        if losses:
            terms = [self.config.weight_of(name) * value for name, value in losses.items()]
            if num_items_in_batch is None:
                num_items_in_batch = word_index.max() + 1
            loss = torch.stack(terms).sum() / num_items_in_batch
        return DiscourseParsingOutput(
            loss,
            tags[SEGMENTATION][..., 0] if SEGMENTATION in tags else None,
            tags.get(CONNECTIVES),
            attachments,
            same_units,
            relations,
            states,
            tags[SENTENCES][..., 0] if SENTENCES in tags else None,
            tags.get(CAUSES),
            scored or None,
        )

    def encode(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        subword_words: Tensor,
        core_mask: Tensor,
        sentence_marks: Tensor,
        word_index: Tensor,
    ) -> Tensor:
        """The vectors that every head reads: (documents, words, width)."""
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
        return place_words(pool_words(self.norm(states), owners), word_index)

    def tag_words(self, words: Tensor, mask: Tensor, hints: Tensor) -> tuple[Tensor, ...]:
        """The CRF's transitions, and the logits of each of the config's `word_tasks`.

        `hints` (documents, tasks) has a column for each of those.
        """
        tags = self._tags(
            words, mask, dict(zip(self.config.word_tasks, hints.unbind(1), strict=True))
        )
        return self.crf.transitions.clone(), *tags.values()

    def _tags(self, words: Tensor, mask: Tensor, hints: dict[str, Tensor]) -> dict[str, Tensor]:
        tagged = self.word_context(words, mask) if self.word_context and hints else words
        return {
            task: self.get_submodule(self.heads_of[task][0])(
                words if task == CAUSES else tagged, own
            )
            for task, own in hints.items()
        }

    def _units(self, words: Tensor, units: Units, hints: Tensor) -> Tensor:
        pooled = _pooled(self.unit_encoder, words, units)
        return self.unit_encoder(pooled, hints[units.documents], units.mask, units.places)

    def _whole_parse_losses(
        self, words: Tensor, mask: Tensor, corpus_ids: Tensor, sentences: Tensor, gold: Units
    ) -> tuple[dict[str, Tensor], dict[str, Tensor]]:
        """The losses, and the logits that they score."""
        losses, scored = dict[str, Tensor](), dict[str, Tensor]()
        losses["sentence"], scored["sentence"] = _start_loss(sentences, gold.sentence_labels, mask)
        # Where gold has no sentences, the other heads see the predicted ones.
        starts = torch.where(gold.sentence_starts >= 0, gold.sentence_starts, sentences[..., 0] > 0)
        breaks = torch.maximum(starts, 2 * gold.paragraph_starts) * mask
        if "nodes" in gold and len(gold.nodes):
            edus, head = gold.edus, self.tree_head
            shared = self._units(words, edus, self._hints(corpus_ids, ATTACHMENT))
            inputs = (
                _pooled(head, words, edus),
                shared,
                self._hints(corpus_ids, TREE)[edus.documents],
            )
            states, layout = head(
                *inputs, breaks, edus.edges, edus.documents, edus.mask, edus.places
            )
            for name, (loss, logits) in head.losses(states, layout, gold).items():
                losses[name], scored[name] = loss, logits
        if "places" in gold and len(gold.places):
            rows = torch.arange(len(mask), device=mask.device)[:, None].where(mask, -1).flatten()
            spans = gold.places[:, 1:] + gold.places[:, :1] * mask.shape[1]
            pointers, senses = self.argument_head(
                words.flatten(0, 1), rows, breaks.flatten(), spans
            )
            losses |= argument_losses(pointers, senses, gold)
            scored |= {"argument": pointers.flatten(0, 1), "sense": senses}
        if "transitions" in gold and len(gold.transitions):
            own, hints = gold.sentences, self._hints(corpus_ids, TRANSITIONS)
            pooled = _pooled(self.transition_head.sentences, words, own)
            both = self.transition_head(pooled, hints[own.documents], own.mask, own.places)
            kinds, senses = both.tensor_split([len(TRANSITION_KINDS)], -1)
            kind, sense = gold.transitions.unbind(-1)
            losses["transition"] = _label_loss(kinds, kind) / 2 + _label_loss(senses, sense)
            scored["transition"] = torch.cat([kinds.log_softmax(-1), senses.log_softmax(-1)], -1)
        return losses, scored

    def _hints(self, corpus_ids: Tensor, task: str) -> Tensor:
        return corpus_ids.new_tensor(self.config.hints_for(task))[corpus_ids]


def _pooled(head: UnitEncoder | TreeHead, words: Tensor, units: Units) -> Tensor:
    return head.pool(words.flatten(0, 1), units.members, units.owners, units.edges)


def _start_loss(logits: Tensor, labels: Tensor, mask: Tensor) -> tuple[Tensor, Tensor]:
    """The loss of (documents, words, 1) logits, and those as logits of two classes."""
    known = labels >= 0
    return _binary_loss(logits[known][:, 0], labels[known]), functional.pad(logits[mask], (1, 0))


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
