"""The head for a connective's sense and its two arguments."""

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...inference.decoding.arguments import AFTER, BEFORE, NEAR_SENTENCES
from ..layers.bilstm import read_both_ways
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
        self, words: Tensor, documents: Tensor, breaks: Tensor, spans: Tensor
    ) -> tuple[Tensor, Tensor]:
        """For the (connectives, 2) first words and ends: pointers, and logits of senses.

        The other inputs have a row for each word, and `documents` is -1 for padding. Pointers are
        (connectives, 4, BEFORE + AFTER) logits for the first and last word of Arg1 and of Arg2.
        They never fall on the connective or outside its document.
        """
        start, end = spans[:, :1], spans[:, 1:]
        wanted = start + torch.arange(-BEFORE, AFTER, device=words.device)
        places = wanted.clamp(0, words.shape[0] - 1)
        exists = (places == wanted) & (documents.take(places) == documents.take(start))
        is_own = exists & (places >= start) & (places < end)
        edges = functional.embedding(torch.cat([start, end - 1], 1), words).flatten(1)
        own, sentences = functional.gelu(self.connective(edges)), (breaks > 0).long().cumsum(0)
        distance = sentences.take(places) - sentences.take(start)
        kinds = (
            distance.clamp(-NEAR_SENTENCES, NEAR_SENTENCES) + NEAR_SENTENCES,
            2 * NEAR_SENTENCES + 1 + breaks.take(places),
            2 * NEAR_SENTENCES + 4 + is_own.long(),
        )
        inputs = functional.embedding(places, self.words(words)) + self.query(own)[:, None]
        inputs = inputs + 4 * sum(map(self.marks, kinds), self.places.weight)
        inputs = shared_dropout(self.dropout, inputs * exists[..., None])
        states = read_both_ways(self.context, inputs, torch.ones_like(exists))
        pointers = (4 * self.pointers(states).float().mT).where((exists & ~is_own)[:, None], -1e4)
        summary = functional.gelu(self.summary(states[:, BEFORE]))
        return pointers, self.senses(self.dropout(own + summary)).float()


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
