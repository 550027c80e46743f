"""A CRF over B/I/O tags that cannot emit an I after an O, or at the start."""

import torch
from torch import Tensor, nn
from torchcrf import CRF

from ...inference.decoding.scores import BEGIN, INSIDE, NEVER, OUTSIDE, TAGS


class BioCRF(nn.Module):
    """Takes word-level emissions (batch, words, tags), and a mask that has no holes.

    Segmentation has two tags, since it needs no I. Decoding is left to `best_tags`.
    """

    def __init__(self, tags: int = len(TAGS)) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(tags, tags))

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood, summed over the batch. Tags under padding are ignored."""
        chain = _ConstrainedChain(self.transitions.float())
        return -chain(emissions.float(), tags.masked_fill(~mask, OUTSIDE), mask)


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
            self.transitions[OUTSIDE, INSIDE] = self.start_transitions[INSIDE] = NEVER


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
