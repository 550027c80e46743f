"""The head for a connective's sense and its two arguments."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...document import Document, as_connective
from ...inference.decoding.arguments import AFTER, BEFORE, NEAR_SENTENCES, connective_places
from ..layers.losses import IGNORED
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
    return {
        "argument": functional.cross_entropy(
            pointers.flatten(0, 1), gold.pointers.flatten(), reduction="sum"
        )
        / 2,
        "sense": functional.cross_entropy(
            senses, gold.senses, reduction="sum", label_smoothing=0.03
        ),
    }


def pack_arguments(documents: Sequence[Document], senses: Sequence[str]) -> Units:
    """The `places`, `pointers` and `senses` of a batch's connectives. What is unknown is -100."""
    pointers, numbers = [], []
    for document in documents:
        for connective in map(as_connective, document.connectives):
            own, row = range(*document.word_range(connective)), list[int | None]()
            for side in (connective.arg1, connective.arg2):
                ranges = (range(*document.word_range(span)) for span in side or ())
                words = [word for words in ranges for word in words if word not in own]
                row += [min(words), max(words)] if words else [None, None]
            places = (None if word is None else word - own.start + BEFORE for word in row)
            pointers.append([p if p in range(BEFORE + AFTER) else IGNORED for p in places])
            numbers.append(
                senses.index(connective.sense) if connective.sense in senses else IGNORED
            )
    columns = {"pointers": torch.tensor(pointers, dtype=torch.long).view(-1, 4)}
    columns["senses"] = torch.tensor(numbers, dtype=torch.long)
    return Units({"places": torch.from_numpy(connective_places(documents)), **columns})
