"""What the taggers share: every encoder pooled to words, then a head that gives each word a tag."""

from collections.abc import Sequence
from dataclasses import dataclass, field

import numpy as np
import torch
from torch import Tensor, nn
from transformers.utils import ModelOutput, can_return_tuple

from ...core.tasks import SEGMENTATION
from ...formats.disrpt.tokens import source_lines
from ...inference.decoding.cues import CERTAIN
from ..base import DiscourseConfig, DiscourseModel
from ..layers.arrays import as_array
from ..layers.crf import TAGS, BioCRF, crf_loss
from ..layers.losses import IGNORED, cross_entropy
from ..layers.pooling import encode_subwords, place_words, pool_words, window_groups
from ..predictor import ModelPredictor

# Sentences differ in length, so a call for each length would waste more than padding does.
_MIN_LENGTH_RATIO = 0.7


class TaggerConfig(DiscourseConfig):
    """`tag_counts` has the train words of each tag. `DiscourseTrainer` fills it in."""

    tag_counts: list[int] = field(default_factory=list)

    @property
    def tags(self) -> str:
        return TAGS[:2] if self.task == SEGMENTATION else TAGS


@dataclass
class DiscourseTaggingOutput(ModelOutput):
    """What a tagger gives.

    Args:
        loss: Given labels, the mean loss of a word.
        logits: (documents, words, tags) for O and B, and for I where the task is connectives.
    """

    loss: Tensor | None = None
    logits: Tensor | None = None


class Tagger(DiscourseModel):
    config: TaggerConfig
    base_model_prefix = "tagger"
    classifier: nn.Linear
    crf: BioCRF | None

    def score_rows(self, states: Sequence[Tensor], mask: Tensor, syntax_ids: Tensor) -> Tensor:
        """(rows, words, tags) logits, from each encoder's (rows, words, width) vectors."""
        raise NotImplementedError

    def summed_loss(self, logits: Tensor, labels: Tensor) -> Tensor:
        if self.crf is None:
            return cross_entropy(logits, labels)
        return crf_loss(self.crf, logits, labels)

    @can_return_tuple
    def forward(
        self,
        input_ids: Tensor,
        attention_mask: Tensor,
        subword_words: Tensor,
        core_mask: Tensor,
        window_encoders: Tensor,
        row_index: Tensor,
        word_index: Tensor,
        syntax_ids: Tensor,
        labels: Tensor | None = None,
        num_items_in_batch: Tensor | int | None = None,
    ) -> DiscourseTaggingOutput:
        """Takes what `DiscourseTaggingProcessor` gives, and (documents, words) tag ids or -100."""
        encoders, tokenizers = self.get_encoders(), int(window_encoders.max()) + 1
        if tokenizers != len(encoders):
            raise ValueError(
                f"The model has {len(encoders)} encoders, and the processor {tokenizers} "
                "tokenizers. Build both from the same backbones."
            )
        tables = []
        for number, encoder in enumerate(encoders):
            own = window_encoders == number
            windows = input_ids[own], attention_mask[own], subword_words[own], core_mask[own]
            states, owners = encode_subwords(encoder, *windows, min_ratio=_MIN_LENGTH_RATIO)
            tables.append(pool_words(states.to(self.classifier.weight.dtype), owners))

        scores, places = [], []
        for rows, length in window_groups(row_index >= 0, min_ratio=_MIN_LENGTH_RATIO):
            index = row_index[rows, :length]
            words, mask = [place_words(table, index) for table in tables], index >= 0
            scores.append(self.score_rows(words, mask, syntax_ids[index])[mask].float())
            places.append(index[mask])
        logits = place_words(torch.cat(scores)[torch.cat(places).argsort()], word_index)

        loss = None
        if labels is not None:
            if num_items_in_batch is None:
                num_items_in_batch = (labels != IGNORED).sum().clamp(min=1)
            loss = self.summed_loss(logits, labels) / num_items_in_batch
        return DiscourseTaggingOutput(loss, logits)


class TaggerPredictor(ModelPredictor):
    model: Tagger

    def _boundaries(self, number: int, logits: np.ndarray) -> np.ndarray:
        """On DISRPT's files, a published system gives its own answer, without our layout rules."""
        if source_lines(self.documents[number]) is None:
            return super()._boundaries(number, logits)
        return np.concatenate([[CERTAIN], logits[1:]])  # but a text starts with a unit

    def _emissions(self, task: str) -> tuple[np.ndarray, np.ndarray | None]:
        crf = self.model.crf
        return as_array(self._output["logits"]), None if crf is None else as_array(crf.transitions)
