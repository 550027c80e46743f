"""The head for a connective's sense and its two arguments."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...inference.decoding.arguments import AFTER, BEFORE, NEAR_SENTENCES
from .configuration import EncoderForDiscourseParsingConfig as Config
from .heads import shared_dropout
from .units import Units


class ArgumentHead(nn.Module):
    """A BiLSTM reads the words around a connective, and points at where each argument lies."""

    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        size = config.head_size // 4
        self.words = nn.Linear(width, size)
        self.connective = nn.Linear(2 * width, 2 * size)
        self.query = nn.Linear(2 * size, size)
        self.places = nn.Embedding(BEFORE + AFTER, size)
        self.marks = nn.Embedding(2 * NEAR_SENTENCES + 1 + 3 + 2, size)
        self.context = nn.LSTM(size, size * 2 // 3, batch_first=True, bidirectional=True)
        self.dropout = nn.Dropout(config.head_dropout)
        self.pointers = nn.Linear(2 * self.context.hidden_size, 4)
        self.summary = nn.Linear(2 * self.context.hidden_size, 2 * size)
        self.senses = nn.Linear(2 * size, len(config.senses))

    def forward(
        self, words: Tensor, mask: Tensor, breaks: Tensor, connectives: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For (connectives, 3) documents, first words and ends: pointers, and logits of senses.

        Pointers are (connectives, 4, BEFORE + AFTER) logits for the first and last word of Arg1
        and of Arg2. They never fall on the connective or outside its document.
        """
        projected, sentences = self.words(words).flatten(0, 1), (breaks > 0).cumsum(1).flatten()
        flat, pointers, senses = words.flatten(0, 1), [], []
        offsets = torch.arange(-BEFORE, AFTER, device=words.device)
        for block in connectives.split(256):  # to bound memory
            row, start, end = block[:, :1] * words.shape[1], block[:, 1:2], block[:, 2:]
            places = (start + offsets).clamp(0, words.shape[1] - 1)
            exists = (places == start + offsets) & mask.flatten()[row + places]
            is_own = exists & (places >= start) & (places < end)
            edges = torch.cat([flat[row + start], flat[row + end - 1]], -1)[:, 0]
            own = functional.gelu(self.connective(edges))
            distance = (sentences[row + places] - sentences[row + start]).clamp(
                -NEAR_SENTENCES, NEAR_SENTENCES
            )
            kinds = (
                distance + NEAR_SENTENCES,
                2 * NEAR_SENTENCES + 1 + breaks.flatten()[row + places],
            )
            marks = sum(map(self.marks, (*kinds, 2 * NEAR_SENTENCES + 4 + is_own)))
            inputs = functional.embedding(row + places, projected) + self.query(own)[:, None]
            inputs = (inputs + 4 * (marks + self.places.weight)) * exists[..., None]
            with torch.autocast(words.device.type, enabled=False):
                states = self.context(
                    shared_dropout(self.dropout, inputs).to(self.query.weight.dtype)
                )[0]
            logits = 4 * self.pointers(states).float().mT
            pointers.append(logits.masked_fill((is_own | ~exists)[:, None], -1e4))
            summary = functional.gelu(self.summary(states[:, BEFORE]))
            senses.append(self.senses(self.dropout(own + summary)).float())
        return torch.cat(pointers), torch.cat(senses)


def argument_losses(pointers: Tensor, senses: Tensor, gold: Units) -> dict[str, Tensor]:
    """`gold` is what `pack_arguments` gives."""
    known = gold.pointers.any(-1)
    log_probs = pointers[known].log_softmax(-1).masked_fill(~gold.pointers[known], -torch.inf)
    # A signal says only which side is the cause, and may have any other sense as a connective.
    is_signal = ~gold.choices.all(-1)
    directions = senses.masked_fill(~gold.choices, -torch.inf)[is_signal]
    return {
        "argument": -log_probs.logsumexp(-1).sum() / 2,
        "sense": functional.cross_entropy(directions, gold.senses[is_signal], reduction="sum")
        + functional.cross_entropy(
            senses[~is_signal], gold.senses[~is_signal], reduction="sum", label_smoothing=0.03
        ),
    }
