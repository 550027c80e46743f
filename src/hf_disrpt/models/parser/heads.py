"""The parser's heads. Each reads word vectors, so the encoder runs once for all of them."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torch.nn.utils.rnn import pad_sequence

from ...core.document import TRANSITION_KINDS
from ...inference.decoding.units import FEATURE_VALUES, PAIR_FEATURES
from ..layers.bilstm import read_both_ways
from .configuration import EncoderForDiscourseParsingConfig as Config
from .units import Units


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

    def forward(self, words: Tensor, corpus_ids: Tensor) -> Tensor:
        sides = functional.pad(words, (0, 0, 1, -1)), words, functional.pad(words, (0, 0, -1, 1))
        # In stretches, since the three vectors side by side would triple a long text's memory.
        stretches = zip(*(side.split(2048, 1) for side in sides), strict=True)
        hidden = torch.cat([self.hidden(torch.cat(parts, -1)) for parts in stretches], 1)
        return self.output(functional.gelu(hidden + self.hint(corpus_ids)[:, None])).float()


def in_context(lstm: nn.LSTM, units: Tensor, documents: Tensor) -> Tensor:
    """A BiLSTM's state for each unit of a batch, among the units of its own document."""
    counts = documents.unique_consecutive(return_counts=True)[1]
    rows = pad_sequence(list(units.split(counts.tolist())), batch_first=True)
    mask = torch.arange(rows.shape[1], device=rows.device) < counts[:, None]
    return read_both_ways(lstm, rows, mask)[mask]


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

    def forward(self, words: Tensor, units: Units, corpus_ids: Tensor) -> Tensor:
        flat = words.flatten(0, 1)
        members = units.words + units.documents.repeat_interleave(units.sizes) * words.shape[1]
        ends = units.sizes.cumsum(0)
        starts = ends - units.sizes
        weights = (4 * self.weigh(flat).float().tanh()).exp()
        sums = functional.embedding_bag(
            members, torch.cat([flat * weights, weights], -1), starts, mode="sum"
        )
        # Some corpora leave the connective just outside the unit.
        before = functional.pad(words, (0, 0, 1, -1)).flatten(0, 1)[members[starts]]
        edges = [before, flat[members[starts]], flat[members[ends - 1]]]
        pooled = torch.cat([*edges, sums[:, :-1] / sums[:, -1:]], -1).to(words.dtype)
        own = self.project(pooled) + self.hint(corpus_ids)[units.documents]
        context = in_context(self.context, self.dropout(own), units.documents)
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

    def forward(self, units: Tensor, documents: Tensor) -> tuple[Tensor, Tensor]:
        """Logits for being the head, and for being an earlier part of the same unit.

        Both are (units, 2 * reach + 1). Column `reach + d` is the unit `d` places on; the middle
        column stands for "no head within reach".
        """
        dependents, heads = self.dependent(units), self.head(units)
        offsets = torch.arange(-self.reach, self.reach + 1, device=units.device)
        logits = []
        for block in torch.arange(len(units), device=units.device).split(256):  # to bound memory
            places = block[:, None] + offsets
            candidates = places.clamp(0, len(units) - 1)
            exists = (places == candidates) & (documents[candidates] == documents[block, None])
            query, dependent = dependents[block, None].chunk(2, -1)
            key, head = functional.embedding(candidates, heads).chunk(2, -1)
            hidden = dependent + head + query * key + 8 * self.distance.weight
            scores = self.output(functional.gelu(hidden)).float()
            logits.append(scores.masked_fill(~exists[..., None], -torch.inf))
        attach, same_unit = torch.cat(logits).unbind(-1)
        return attach, same_unit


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

    def forward(self, units: Tensor, pairs: Tensor, features: Tensor, corpus_ids: Tensor) -> Tensor:
        source, target = units[pairs].unbind(1)
        # A cue such as "although" means one thing in the earlier unit and another in the later.
        forward = (pairs[:, :1] < pairs[:, 1:]).to(units.dtype)
        both = torch.cat([source, target], -1)
        hidden = self.hidden(torch.cat([both * forward, both * (1 - forward), source * target], -1))
        columns = torch.arange(PAIR_FEATURES, device=pairs.device) * FEATURE_VALUES
        hidden = hidden + 2 * self.features(features + columns).sum(1) + self.hint(corpus_ids)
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

    def forward(self, words: Tensor, sentences: Units, corpus_ids: Tensor) -> Tensor:
        """One row a sentence. That of a document's first means nothing."""
        second = self.sentences(words, sentences, corpus_ids)
        first = second.roll(1, 0)
        hidden = self.hidden(torch.cat([first, second, first * second], -1))
        return self.output(self.dropout(functional.gelu(hidden))).float()
