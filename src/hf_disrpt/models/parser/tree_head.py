"""The head for RST trees: where a span of units splits, and what joins its two halves.

It splits from the top down, as DMRST and UniRST do. Nodes are then labelled from the bottom up, so
that each knows the main unit of either half.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...core.document import SAME_UNIT
from ...inference.decoding.trees import BREAKS, BUCKETS, MAX_SPAN, NUCLEARITIES, split_candidates
from .configuration import EncoderForDiscourseParsingConfig as Config
from .heads import Hint, in_context
from .units import Units


class TreeUnits(NamedTuple):
    """The units of a batch, one after another, as the tree head sees them."""

    states: Tensor  # (units, size)
    before: Tensor  # (units,): the kind of break before each
    after: Tensor
    counts: Tensor  # (units + 1, 3): the units, sentences and paragraphs that start before each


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

    def tables(self, states: Tensor) -> tuple[list[Tensor], Tensor]:
        """A projection for each of the few units, and running sums for the means."""
        projected = self.project(states).float().split(self.hidden, -1)
        weights = (3 * self.weigh(states).float().tanh()).exp()
        terms = torch.cat([*(part * weights for part in projected[self.units :]), weights], -1)
        # Over a whole book, the difference of two running sums needs more than 32 bits.
        terms = terms.cpu().double() if len(terms) > 10 * MAX_SPAN else terms
        return [*projected[: self.units]], functional.pad(terms.cumsum(0), (0, 0, 1, 0))

    def forward(
        self, units: TreeUnits, tables: tuple[list[Tensor], Tensor], places: Tensor
    ) -> Tensor:
        """`places` (candidates, 3 or more) has a start, a split, an end and any other units."""
        (projections, sums), (start, split, end) = tables, places[:, :3].T
        chosen = start, split - 1, split, end - 1, *places[:, 3:].T
        hidden = sum(map(functional.embedding, chosen, projections))
        first, middle, last = (
            functional.embedding(x.to(sums.device), sums) for x in (start, split, end)
        )
        left, right = (
            (total[:, :-1] / total[:, -1:]).to(places.device, torch.float32).chunk(3, -1)
            for total in (middle - first, last - middle)
        )
        hidden = hidden + left[0] + right[1] + left[2] * right[2]
        inside = [units.counts[b] - units.counts[a + 1] for a, b in ((start, split), (split, end))]
        sizes = (1 + torch.cat(inside, -1)).log2().mul(1.5).long().clamp(max=BUCKETS - 1)
        breaks = torch.stack([units.before[start], units.before[split], units.after[end - 1]], -1)
        features = torch.cat([sizes, breaks], -1) + torch.arange(9, device=places.device) * BUCKETS
        # Adam moves each weight at about the same pace, which is too slow for a lone vector.
        hidden = hidden + 3 * functional.embedding_bag(features, self.features.weight, mode="sum")
        return self.output(self.dropout(functional.gelu(hidden)).to(units.states.dtype)).float()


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

    def forward(
        self, words: Tensor, shared: Tensor, edus: Units, breaks: Tensor, corpus_ids: Tensor
    ) -> TreeUnits:
        """`shared` has the other heads' vector of each unit.

        `breaks` (documents, words) is 1 where a sentence starts, and 2 where a paragraph does.
        """
        flat, ends = words.flatten(0, 1), edus.sizes.cumsum(0)
        members = edus.words + edus.documents.repeat_interleave(edus.sizes) * words.shape[1]
        first, last = members[ends - edus.sizes], members[ends - 1]
        means = functional.embedding_bag(members, flat, ends - edus.sizes)
        before, is_first = (
            breaks.flatten()[first],
            edus.documents.diff(prepend=first[:1] * 0 - 1) != 0,
        )
        before = before.masked_fill(is_first, BREAKS - 1)
        after = before.roll(-1)
        has_paragraphs = (breaks[:, 1:] == 2).any(1)[edus.documents]
        layout = torch.stack([before, BREAKS + after, 2 * BREAKS + has_paragraphs], -1)
        own = self.edges(torch.cat([flat[first], flat[last], means], -1)) + self.shared(shared)
        own = own + 4 * self.layout(layout).sum(1) + self.hint(corpus_ids)[edus.documents]
        states = self.norm(own + 4 * in_context(self.context, self.dropout(own), edus.documents))
        counts = (before[:, None] >= torch.arange(3, device=before.device)).cumsum(0)
        return TreeUnits(self.dropout(states), before, after, functional.pad(counts, (0, 0, 1, 0)))

    def split_logits(
        self, units: TreeUnits, tables: tuple[list[Tensor], Tensor], spans: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For (spans, 2) starts and ends: the first split of each, and logits from there on."""
        first, exists, places = (
            torch.from_numpy(part).to(spans.device)
            for part in split_candidates(spans.cpu().numpy())
        )
        scores = self.split_scores(units, tables, places)
        return first, scores.new_full(exists.shape, -torch.inf).masked_scatter(exists, scores)

    def split_scores(
        self, units: TreeUnits, tables: tuple[list[Tensor], Tensor], places: Tensor
    ) -> Tensor:
        """The logit of each of (candidates, 3) starts, splits and ends."""
        return torch.cat([self.splits(units, tables, part) for part in places.split(16384)])[:, 0]

    def node_logits(
        self, units: TreeUnits, tables: tuple[list[Tensor], Tensor], nodes: Tensor
    ) -> Tensor:
        """(nodes, classes), for (nodes, 5): a start, a split, an end and each half's main unit."""
        kinds, labels, own = self.nodes(units, tables, nodes).split(
            [len(NUCLEARITIES), len(self.labels), len(self.classes)], -1
        )
        # What the classes of different corpora have in common is learnt once.
        logits = own + kinds[:, [NUCLEARITIES.index(kind) for kind, _, _ in self.classes]]
        logits = logits + labels[:, [self.labels.index(label) for _, label, _ in self.classes]]
        paragraphs = units.counts[:, 2]
        crosses = paragraphs[nodes[:, 2]] > paragraphs[nodes[:, 0] + 1]
        is_same = crosses.new_tensor([label == SAME_UNIT for _, label, _ in self.classes])
        return logits.masked_fill(crosses[:, None] & is_same, -1e4)

    def losses(self, units: TreeUnits, trees: Units) -> dict[str, tuple[Tensor, Tensor]]:
        """Summed losses, each with its logits. `trees` is what `pack_trees` gives."""
        logits = self.node_logits(units, self.nodes.tables(units.states), trees.nodes)
        log_probs = logits.masked_fill(~trees.allowed, -torch.inf).log_softmax(-1)
        known = trees.right.any(1)
        right = log_probs[known].masked_fill(~trees.right[known], -torch.inf).logsumexp(-1)
        losses = {"node": (-right.sum(), log_probs)}
        if len(trees.spans):
            first, logits = self.split_logits(units, self.splits.tables(units.states), trees.spans)
            loss = functional.cross_entropy(logits, trees.splits - first, reduction="sum")
            losses["split"] = loss, logits
        return losses
