"""The head for RST trees: where a span of units splits, and what joins its two halves.

It splits from the top down, as DMRST and UniRST do. Nodes are then labelled from the bottom up, so
that each knows the main unit of either half.
"""

import math

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.document import SAME_UNIT
from ...inference.decoding.trees import BREAKS, BUCKETS, NUCLEARITIES, split_candidates
from .configuration import EncoderForDiscourseParsingConfig as Config
from .heads import Hint, in_context, means
from .units import Units

# The least size of each bucket but the first. There are three to every two doublings.
_SIZES = [math.ceil(2 ** (bucket / 1.5) - 1) for bucket in range(1, BUCKETS)]
_RULED_OUT = -1e4


class Halves(nn.Module):
    """Scores the two halves of a span, from a few of their units and their weighted means.

    Each unit is projected once, so that a candidate costs only a few additions.
    """

    def __init__(self, size: int, hidden: int, units: int, outputs: int, dropout: float) -> None:
        super().__init__()
        self.units, self.hidden = units, hidden
        self.project = nn.Linear(size, (units + 3) * hidden)
        self.weigh = nn.Linear(size, 1)
        self.features = nn.Embedding(9 * BUCKETS, hidden)
        self.dropout = nn.Dropout(dropout)
        self.output = nn.Linear(hidden, outputs)

    def tables(self, states: Tensor) -> tuple[Tensor, Tensor]:
        """For each unit, its projections, and its terms of the means, which are to be summed."""
        sizes = [self.units * self.hidden, 3 * self.hidden]
        own, others = self.project(states).float().split(sizes, -1)
        weights = (3 * self.weigh(states).float().tanh()).exp()
        return own, torch.cat([others * weights, weights], -1)

    def forward(self, own: Tensor, sums: Tensor, layout: Tensor, places: Tensor) -> Tensor:
        """`places` (candidates, 3 or more) has a start, a split, an end and any other units.

        `sums` has the running sums of the terms, from 0. `layout` is what the head's call gives.
        """
        start, split, end, *others = places.unbind(1)
        chosen = torch.stack([start, split - 1, split, end - 1, *others]) * self.units
        chosen = chosen + torch.arange(self.units, device=places.device)[:, None]
        hidden = sum(functional.embedding(n, own.reshape(-1, self.hidden)) for n in chosen.unbind())
        first, middle, last = (functional.embedding(n, sums) for n in (start, split, end))
        totals = (middle - first).float(), (last - middle).float()
        left, right = ((total[:, :-1] / total[:, -1:]).chunk(3, -1) for total in totals)
        hidden = hidden + left[0] + right[1] + left[2] * right[2]
        a, b, c, d = (functional.embedding(n, layout) for n in (start, split - 1, split, end - 1))
        inside = torch.cat([(b - a)[:, 2:], (d - c)[:, 2:]], -1)
        sizes = (inside[..., None] >= inside.new_tensor(_SIZES)).sum(-1)
        features = torch.cat([sizes, a[:, :1], c[:, :1], d[:, 1:2]], -1)
        features = features + torch.arange(9, device=places.device) * BUCKETS
        # Adam moves each weight at about the same pace, which is too slow for a lone vector.
        hidden = hidden + 3 * self.features(features.T).sum(0)
        return self.output(
            self.dropout(functional.gelu(hidden)).to(self.output.weight.dtype)
        ).float()


class TreeHead(nn.Module):
    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        size, self.classes = 2 * (config.head_size // 3), config.tree_classes()
        self.labels = sorted({label for _, label, _ in self.classes})
        self.edges = nn.Linear(3 * width, size)
        self.shared = nn.Linear(config.head_size, size)
        self.layout = nn.Embedding(2 * BREAKS + 2, size)
        self.hint = Hint(config, size)
        self.context = nn.LSTM(size, size // 2, batch_first=True, bidirectional=True)
        self.norm = nn.LayerNorm(size)
        self.dropout = nn.Dropout(1.5 * config.head_dropout)
        outputs = len(NUCLEARITIES) + len(self.labels) + len(self.classes)
        self.splits = Halves(size, size // 2, 4, 1, config.head_dropout / 2)
        self.nodes = Halves(size, size, 6, outputs, 1.5 * config.head_dropout)

    def pool(self, words: Tensor, members: Tensor, owners: Tensor, edges: Tensor) -> Tensor:
        rows = functional.embedding(members, words)
        mean = means(rows, torch.ones_like(rows[:, :1]).float(), owners, edges.shape[0])
        return self.edges(
            torch.cat([functional.embedding(edges[:, 1:], words).flatten(1), mean], -1)
        )

    def forward(
        self,
        pooled: Tensor,
        shared: Tensor,
        hints: Tensor,
        breaks: Tensor,
        edges: Tensor,
        documents: Tensor,
        mask: Tensor,
        places: Tensor,
    ) -> tuple[Tensor, Tensor]:
        """Each unit's vector, and its layout. `shared` has the other heads' vector of each.

        `breaks` (documents, words) is 1 where a sentence starts, and 2 where a paragraph does. A
        layout has the breaks before and after the unit, and how many units, sentences and
        paragraphs have started with it.
        """
        before = breaks.flatten().take(edges[:, 1]).where(edges[:, 0] >= 0, BREAKS - 1)
        after = functional.pad(before, (0, 1), value=BREAKS - 1)[1:]
        has_paragraphs = (functional.pad(breaks, (0, 1))[:, 1:] == 2).sum(1).clamp(max=1)
        kinds = [before, BREAKS + after, 2 * BREAKS + has_paragraphs.take(documents)]
        own = pooled + self.shared(shared) + 4 * self.layout(torch.stack(kinds)).sum(0)
        own = own + self.hint(hints)
        states = self.norm(own + 4 * in_context(self.context, self.dropout(own), mask, places))
        counts = (before[:, None] >= torch.arange(3, device=before.device)).long().cumsum(0)
        return self.dropout(states), torch.cat([before[:, None], after[:, None], counts], -1)

    def classify(self, own: Tensor, sums: Tensor, layout: Tensor, places: Tensor) -> Tensor:
        """(nodes, classes), for (nodes, 5): a start, a split, an end and each half's main unit."""
        found = self.nodes(own, sums, layout, places)
        # What the classes of different corpora have in common is learnt once.
        kinds = [NUCLEARITIES.index(kind) for kind, _, _ in self.classes]
        labels = [len(NUCLEARITIES) + self.labels.index(label) for _, label, _ in self.classes]
        shared = (found.index_select(1, places.new_tensor(columns)) for columns in (kinds, labels))
        first, last = (layout[:, -1].take(n) for n in (places[:, :1], places[:, 2:3] - 1))
        is_same = places.new_tensor([label == SAME_UNIT for _, label, _ in self.classes]) > 0
        logits = sum(shared, found[:, -len(self.classes) :])
        return logits.masked_fill((last > first) & is_same, _RULED_OUT)

    def losses(
        self, states: Tensor, layout: Tensor, trees: Units
    ) -> dict[str, tuple[Tensor, Tensor]]:
        """Summed losses, each with its logits. `trees` is what `pack_trees` gives."""

        def tables(halves: Halves) -> tuple[Tensor, Tensor, Tensor]:
            own, terms = halves.tables(states)
            return own, functional.pad(terms.cumsum(0), (0, 0, 1, 0)), layout

        logits = self.classify(*tables(self.nodes), trees.nodes)
        log_probs = logits.masked_fill(~trees.allowed, -torch.inf).log_softmax(-1)
        # `classify` rules out a `same-unit` across paragraphs, which some gold trees have.
        is_right = trees.right & (logits > _RULED_OUT)
        known = is_right.any(1)
        right = log_probs[known].masked_fill(~is_right[known], -torch.inf).logsumexp(-1)
        losses = {"node": (-right.sum(), log_probs)}
        if len(trees.spans):
            candidates = split_candidates(trees.spans.cpu().numpy())
            first, exists, places = (torch.from_numpy(x).to(states.device) for x in candidates)
            scores = self.splits(*tables(self.splits), places)
            logits = scores.new_full(exists.shape, -torch.inf).masked_scatter(exists, scores)
            loss = functional.cross_entropy(logits, trees.splits - first, reduction="sum")
            losses["split"] = loss, logits
        return losses
