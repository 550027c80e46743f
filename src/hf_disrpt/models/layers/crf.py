"""A CRF over B/I/O tags that cannot emit an I after an O, or at the start."""

import torch
from torch import Tensor, nn
from torchcrf import CRF

TAGS = "OBI"
OUTSIDE, BEGIN, INSIDE = range(3)
_NEVER = -1e30


class BioCRF(nn.Module):
    """Takes word-level emissions (batch, words, 3), and a mask that has no holes."""

    def __init__(self) -> None:
        super().__init__()
        self.transitions = nn.Parameter(torch.zeros(len(TAGS), len(TAGS)))

    def forward(self, emissions: Tensor, tags: Tensor, mask: Tensor) -> Tensor:
        """The negative log-likelihood, summed over the batch. Tags under padding are ignored."""
        return -self._chain()(emissions.float(), tags.masked_fill(~mask, OUTSIDE), mask)

    def decode(self, emissions: Tensor, mask: Tensor) -> list[list[int]]:
        return self._chain().decode(emissions.float(), mask)

    def _chain(self) -> CRF:
        # The constraint is applied on each call and never stored, so that neither training nor
        # loading can damage it. pytorch-crf reads plain attributes, so any tensors will do.
        with torch.device("meta"):
            chain = CRF(len(TAGS), batch_first=True)
        del chain.transitions, chain.start_transitions, chain.end_transitions
        chain.transitions = self.transitions.float().clone()
        chain.transitions[OUTSIDE, INSIDE] = _NEVER
        chain.start_transitions = chain.transitions.new_zeros(len(TAGS))
        chain.start_transitions[INSIDE] = _NEVER
        chain.end_transitions = chain.transitions.new_zeros(len(TAGS))
        return chain


def crf_loss(crf: BioCRF, emissions: Tensor, tags: Tensor, *, piece: int = 24) -> Tensor:
    """The summed loss over words with a tag; -100 marks padding.

    pytorch-crf takes one Python step a word, so long rows are cut into short pieces, never inside
    a span, and run as one batch.
    """
    labelled = tags >= 0
    flat_tags, lengths = tags[labelled], [0]
    for tag, position in zip(flat_tags.tolist(), labelled.nonzero()[:, 1].tolist(), strict=True):
        if lengths[-1] and (position == 0 or (lengths[-1] >= piece and tag != INSIDE)):
            lengths.append(0)
        lengths[-1] += 1
    if not lengths[0]:
        return (emissions.sum() + crf.transitions.sum()) * 0
    sizes = torch.tensor(lengths, device=tags.device)[:, None]
    steps = torch.arange(max(lengths), device=tags.device)
    mask = steps < sizes
    index = (sizes.cumsum(0) - sizes + steps) * mask
    return crf(emissions[labelled][index], flat_tags[index], mask)
