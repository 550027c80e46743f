"""Ways to make one vector a word from those of several encoders.

Each takes a (rows, words, width) tensor for each encoder, with a mask that is false for padding.
"""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional


class ConcatFusion(nn.Module):
    def __init__(self, widths: Sequence[int], heads: int) -> None:
        super().__init__()
        self.width = sum(widths)

    def forward(self, states: Sequence[Tensor], mask: Tensor) -> Tensor:
        return torch.cat(list(states), -1)


class WeightedFusion(nn.Module):
    """Projections to the greatest width, mixed by a softmax over one learnt number each."""

    def __init__(self, widths: Sequence[int], heads: int) -> None:
        super().__init__()
        self.width = max(widths)
        self.projections = nn.ModuleList(nn.Linear(width, self.width) for width in widths)
        self.shares = nn.Parameter(torch.zeros(len(widths)))

    def forward(self, states: Sequence[Tensor], mask: Tensor) -> Tensor:
        projected = [project(x) for project, x in zip(self.projections, states, strict=True)]
        return (torch.stack(projected, -1) * self.shares.softmax(0)).sum(-1)


class AttentionFusion(nn.Module):
    """Concatenation, then self-attention along the words, with a residual and a norm."""

    def __init__(self, widths: Sequence[int], heads: int) -> None:
        super().__init__()
        self.width, self.heads = sum(widths), heads
        if self.width % heads:
            raise ValueError(f"fusion_heads ({heads}) must divide the total width, {self.width}.")
        self.inputs = nn.Linear(self.width, 3 * self.width)
        self.output = nn.Linear(self.width, self.width)
        self.norm = nn.LayerNorm(self.width)

    def forward(self, states: Sequence[Tensor], mask: Tensor) -> Tensor:
        words = torch.cat(list(states), -1)
        parts = self.inputs(words).unflatten(-1, (3, self.heads, -1))
        query, key, value = parts.permute(2, 0, 3, 1, 4)
        mixed = functional.scaled_dot_product_attention(query, key, value, mask[:, None, None])
        return self.norm(words + self.output(mixed.transpose(1, 2).flatten(2)))


FUSIONS: dict[str, type[ConcatFusion | WeightedFusion | AttentionFusion]]
FUSIONS = {"concat": ConcatFusion, "weighted": WeightedFusion, "attention": AttentionFusion}
