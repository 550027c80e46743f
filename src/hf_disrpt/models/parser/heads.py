"""The parser's heads. Each reads word vectors, so the encoder runs once for all of them.

Their methods are exported to ONNX, so they take and give only tensors, and neither loop nor branch
on them. The names of the arguments that describe units are the fields of the decoder's `Units`.
"""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.document import TRANSITION_KINDS
from ...inference.decoding.units import FEATURE_VALUES, PAIR_FEATURES
from ..layers.bilstm import read_both_ways
from ..layers.pooling import place_words
from .configuration import EncoderForDiscourseParsingConfig as Config


def shared_dropout(dropout: nn.Dropout, rows: Tensor) -> Tensor:
    """One mask for all the steps of a row. On a CPU, a mask for each takes as long as a layer."""
    return rows * dropout(torch.ones_like(rows[:, :1])) if dropout.training else rows


class Hint(nn.Embedding):
    """A vector for each corpus, to add to a hidden layer. Row 0 is for no hint."""

    def __init__(self, config: Config, width: int) -> None:
        super().__init__(len(config.corpora) + 1, width)

    def forward(self, corpus_ids: Tensor) -> Tensor:
        # Adam moves each weight at about the same pace, which is too slow for a lone vector.
        return 4 * super().forward(corpus_ids)


class WordContext(nn.Module):
    """Adds to each word what a BiLSTM finds around it, across the encoder's windows."""

    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        size = config.word_context_size
        self.lstm = nn.LSTM(width, size, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(config.head_dropout / 2)
        self.output = nn.Linear(2 * size, width)

    def forward(self, words: Tensor, mask: Tensor) -> Tensor:
        context = self.output(self.dropout(read_both_ways(self.lstm, words, mask)))
        return torch.addcmul(words, context.to(words.dtype), 4 * mask[..., None].to(words.dtype))


class WordHead(nn.Module):
    """Scores for each word, from itself and its two neighbours."""

    def __init__(self, config: Config, width: int, outputs: int) -> None:
        super().__init__()
        size = config.head_size // 2
        self.hidden = nn.Linear(3 * width, size)
        self.hint = Hint(config, size)
        self.output = nn.Linear(size, outputs)

    def forward(self, words: Tensor, hints: Tensor) -> Tensor:
        before = functional.pad(words, (0, 0, 1, 0))[:, :-1]
        after = functional.pad(words, (0, 0, 0, 1))[:, 1:]
        hidden = self.hidden(torch.cat([before, words, after], -1))
        return self.output(functional.gelu(hidden + self.hint(hints)[:, None])).float()


def in_context(lstm: nn.LSTM, units: Tensor, mask: Tensor, places: Tensor) -> Tensor:
    """A BiLSTM's state for each unit of a batch, among the units of its own document."""
    numbers = mask.flatten().long().cumsum(0).view_as(mask) - 1
    states = read_both_ways(lstm, functional.embedding(numbers, units), mask)
    return functional.embedding(places, states.flatten(0, 1))


def means(rows: Tensor, weights: Tensor, owners: Tensor, count: int) -> Tensor:
    """The weighted mean of the rows of each owner."""
    terms = torch.cat([rows * weights, weights], -1)
    sums = terms.new_zeros(count, terms.shape[1]).index_add(0, owners, terms)
    return (sums[:, :-1] / sums[:, -1:]).to(rows.dtype)


class UnitEncoder(nn.Module):
    """One vector a unit, from its edges and its words, in the context of the other units."""

    def __init__(self, config: Config, width: int, size: int) -> None:
        super().__init__()
        self.weigh = nn.Linear(width, 1)
        self.project = nn.Linear(4 * width, size)
        self.hint = Hint(config, size)
        self.context = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)
        self.norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout(config.head_dropout)

    def pool(self, words: Tensor, members: Tensor, owners: Tensor, edges: Tensor) -> Tensor:
        rows = functional.embedding(members, words)
        mean = means(rows, (4 * self.weigh(rows).float().tanh()).exp(), owners, edges.shape[0])
        # The word before counts too, since some corpora leave the connective outside the unit.
        return self.project(torch.cat([place_words(words, edges).flatten(1), mean], -1))

    def forward(self, pooled: Tensor, hints: Tensor, mask: Tensor, places: Tensor) -> Tensor:
        own = pooled + self.hint(hints)
        context = in_context(self.context, self.dropout(own), mask, places)
        return self.dropout(self.norm(own + 2 * context))


class AttachmentHead(nn.Module):
    """Scores the units nearby as the head of each unit."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        self.reach = config.max_head_distance
        size = config.head_size // 3
        self.dependent = nn.Linear(config.head_size, 2 * size)
        self.head = nn.Linear(config.head_size, 2 * size)
        self.distance = nn.Embedding(2 * self.reach + 1, size)
        self.output = nn.Linear(size, 2)

    def forward(self, units: Tensor, documents: Tensor, chosen: Tensor) -> Tensor:
        """For the chosen units, logits for being the head, and for being an earlier part.

        They are (chosen, 2 * reach + 1, 2). Column `reach + d` is the unit `d` places on; the
        middle column stands for "no head within reach".
        """
        places = chosen[:, None] + torch.arange(-self.reach, self.reach + 1, device=units.device)
        candidates = places.clamp(0, units.shape[0] - 1)
        own, others = (documents.take(n) for n in (chosen[:, None], candidates))
        query, dependent = self.dependent(functional.embedding(chosen, units))[:, None].chunk(2, -1)
        key, head = (functional.embedding(candidates, x) for x in self.head(units).chunk(2, -1))
        hidden = dependent + head + query * key + 8 * self.distance.weight
        exists = (places == candidates) & (own == others)
        return self.output(functional.gelu(hidden)).float().where(exists[..., None], -torch.inf)


class RelationHead(nn.Module):
    """Scores the labels of each pair of units, and after those the fine labels."""

    def __init__(self, config: Config) -> None:
        super().__init__()
        size = config.head_size
        self.hidden = nn.Linear(5 * size, size)
        self.features = nn.Embedding(PAIR_FEATURES * FEATURE_VALUES, size)
        self.hint = Hint(config, size)
        self.dropout = nn.Dropout(config.head_dropout)
        self.output = nn.Linear(size, len(config.relation_labels) + len(config.fine_labels))

    def forward(self, units: Tensor, pairs: Tensor, features: Tensor, hints: Tensor) -> Tensor:
        source, target = functional.embedding(pairs, units).unbind(1)
        # A cue such as "although" means one thing in the earlier unit and another in the later.
        forward = (pairs[:, :1] < pairs[:, 1:]).to(units.dtype)
        both = torch.cat([source, target], -1)
        hidden = self.hidden(torch.cat([both * forward, both * (1 - forward), source * target], -1))
        columns = torch.arange(PAIR_FEATURES, device=pairs.device) * FEATURE_VALUES
        hidden = hidden + 2 * self.features(features + columns).sum(1) + self.hint(hints)
        return self.output(self.dropout(functional.gelu(hidden))).float()


class TransitionHead(nn.Module):
    """Scores the kinds, and after those the senses, in which each sentence follows the last."""

    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        size = 2 * (config.head_size // 4)
        self.sentences = UnitEncoder(config, width, size)
        self.hidden = nn.Linear(3 * size, 2 * size)
        self.dropout = nn.Dropout(config.head_dropout)
        self.output = nn.Linear(2 * size, len(TRANSITION_KINDS) + len(config.senses))

    def forward(self, pooled: Tensor, hints: Tensor, mask: Tensor, places: Tensor) -> Tensor:
        """One row a sentence. That of a document's first means nothing."""
        second = self.sentences(pooled, hints, mask, places)
        first = functional.pad(second, (0, 0, 1, 0))[:-1]
        hidden = self.hidden(torch.cat([first, second, first * second], -1))
        return self.output(self.dropout(functional.gelu(hidden))).float()
