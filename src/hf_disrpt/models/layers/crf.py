"""A CRF over B/I/O tags that cannot emit an I after an O, or at the start."""

import torch
from torch import Tensor, nn
from torch.nn import functional
from torchcrf import CRF

from ...inference.batching import length_groups

TAGS = "OBI"
OUTSIDE, BEGIN, INSIDE = range(3)
_NEVER = -1e30
_MAX_BATCH_WORDS = 2**18


class BioCRF(nn.Module):
    """Takes word-level emissions (batch, words, tags), and a mask that has no holes.

    Segmentation has two tags, since it needs no I.
    """

    def __init__(self, tags: int = len(TAGS)) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(tags, tags))

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood, summed over the batch. Tags under padding are ignored."""
        chain = _ConstrainedChain(self.transitions.float())
        return -chain(emissions.float(), tags.masked_fill(~mask, OUTSIDE), mask)

    def decode(self, emissions: Tensor, mask: Tensor) -> Tensor:
        """The best tags: (batch, words), with O under padding.

        pytorch-crf takes one Python step a word. But most words are outside on any best path, so
        only the stretches between them are decoded, as one batch.
        """
        chain = _ConstrainedChain(self.transitions.float().to(emissions.device))
        emissions = emissions.float().masked_fill(~mask[..., None], 0)
        is_open = mask & ~self._surely_outside(emissions)
        edges = functional.pad(is_open, (1, 1)).int().diff()
        (rows, starts), (_, ends) = (edges == 1).nonzero().T, (edges == -1).nonzero().T
        # The transitions from the O before a stretch and to the O after it still count.
        emissions[rows, starts] += (starts > 0)[:, None] * chain.transitions[OUTSIDE]
        has_next = (ends < mask.sum(1)[rows])[:, None]
        emissions[rows, ends - 1] += has_next * chain.transitions[:, OUTSIDE]
        tags, lengths = torch.zeros_like(mask, dtype=torch.long), (ends - starts).tolist()
        for group in length_groups(lengths, min_ratio=0.1, max_padded_size=_MAX_BATCH_WORDS):
            steps = torch.arange(lengths[group[0]], device=mask.device)
            inside = steps < (ends - starts)[group, None]
            words = (starts[group, None] + steps) * inside
            own = rows[group, None].expand_as(words)
            paths = chain.decode(emissions[own, words], inside)
            tags[own[inside], words[inside]] = tags.new_tensor([t for path in paths for t in path])
        return tags

    def _surely_outside(self, emissions: Tensor) -> Tensor:
        """Where O gains more than three transitions can lose, with the next I becoming a B."""
        at_stake = 3 * (self.transitions.max() - self.transitions.min()).item()
        gain = emissions[..., OUTSIDE] - emissions[..., BEGIN:].amax(-1)
        if emissions.shape[-1] > INSIDE:
            to_begin = (emissions[:, 1:, INSIDE] - emissions[:, 1:, BEGIN]).clamp(min=0)
            gain = gain - functional.pad(to_begin, (0, 1))
        return gain > at_stake


class _ConstrainedChain(CRF):
    """pytorch-crf's algorithms over given transitions, with the invalid ones ruled out.

    The constraint is built on each call and never stored, so neither training nor loading can
    damage it.
    """

    def __init__(self, transitions: Tensor) -> None:
        nn.Module.__init__(self)  # the parent would create parameters of its own
        self.num_tags, self.batch_first = len(transitions), True
        self.transitions = transitions.clone()
        self.start_transitions, self.end_transitions = transitions.new_zeros(2, self.num_tags)
        if self.num_tags > INSIDE:
            self.transitions[OUTSIDE, INSIDE] = self.start_transitions[INSIDE] = _NEVER


def crf_loss(crf: BioCRF, emissions: Tensor, tags: Tensor, *, piece: int | None = None) -> Tensor:
    """The summed loss of each row's tagged places; -100 may stand anywhere. A stray I counts as B.

    pytorch-crf takes one Python step a word. With `piece`, long rows are cut into pieces of about
    that length, never inside a span, and run as one batch. That drops the transition at each cut.
    """
    labelled = tags >= 0
    path, rows = tags[labelled].tolist(), labelled.nonzero()[:, 0].tolist()
    lengths = [0]
    for index, row in enumerate(rows):
        starts_row = index == 0 or row != rows[index - 1]
        if path[index] == INSIDE and (starts_row or path[index - 1] == OUTSIDE):
            path[index] = BEGIN
        if index and (starts_row or (piece and lengths[-1] >= piece and path[index] != INSIDE)):
            lengths.append(0)
        lengths[-1] += 1
    if not lengths[0]:
        return (emissions.sum() + crf.transitions.sum()) * 0
    sizes = torch.tensor(lengths, device=tags.device)[:, None]
    steps = torch.arange(max(lengths), device=tags.device)
    mask = steps < sizes
    places = (sizes.cumsum(0) - sizes + steps) * mask
    return crf(emissions[labelled][places], tags.new_tensor(path)[places], mask)
