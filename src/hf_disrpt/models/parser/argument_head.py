"""The head for a connective's sense and its two arguments."""

from collections.abc import Sequence
from dataclasses import replace

import torch
from torch import Tensor, nn
from torch.nn import functional

from ...document import Connective, Document, Span, as_connective
from ..layers.losses import IGNORED
from .configuration import EncoderForDiscourseParsingConfig as Config
from .heads import shared_dropout
from .units import Units

# The words in which arguments are sought, before a connective's first word and from there on.
BEFORE, AFTER = 80, 56
_SENTENCES = 3  # how far sentences are counted on either side


class ArgumentHead(nn.Module):
    """A BiLSTM reads the words around a connective, and points at where each argument lies."""

    def __init__(self, config: Config, width: int) -> None:
        super().__init__()
        size = config.head_size // 4
        self.words = nn.Linear(width, size)
        self.connective = nn.Linear(2 * width, 2 * size)
        self.query = nn.Linear(2 * size, size)
        self.places = nn.Embedding(BEFORE + AFTER, size)
        self.marks = nn.Embedding(2 * _SENTENCES + 1 + 3 + 2, size)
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
                -_SENTENCES, _SENTENCES
            )
            kinds = distance + _SENTENCES, 2 * _SENTENCES + 1 + breaks.flatten()[row + places]
            marks = sum(map(self.marks, (*kinds, 2 * _SENTENCES + 4 + is_own)))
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


def connective_places(documents: Sequence[Document]) -> Tensor:
    places = [(n, *d.word_range(span)) for n, d in enumerate(documents) for span in d.connectives]
    return torch.tensor(places, dtype=torch.long).view(-1, 3)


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
    return Units({"places": connective_places(documents), **columns})


def with_arguments(
    documents: Sequence[Document], pointers: Tensor, senses: Sequence[str]
) -> list[list[Connective]]:
    """Copies of each document's connectives, with the likeliest arguments that do not overlap."""
    steps = torch.arange(BEFORE + AFTER)
    second = _best_ranges(pointers[:, 2], pointers[:, 3])
    # Arg2 can interrupt Arg1, but holds neither of its ends.
    taken = (steps >= second[:, :1]) & (steps <= second[:, 1:])
    starts, ends = (pointers[:, n].masked_fill(taken, -1e4) for n in (0, 1))
    first = _best_ranges(starts, ends)
    has_room = torch.stack([starts.amax(-1), pointers[:, 2].amax(-1)], -1) > -1e4
    rows = zip(first.tolist(), second.tolist(), has_room.tolist(), senses, strict=True)

    def completed(document: Document, connective: Connective) -> Connective:
        (a, b), (c, d), (has_first, has_second), sense = next(rows)
        own = range(*document.word_range(connective))
        arg1, arg2 = (
            range(own.start - BEFORE + x, own.start - BEFORE + y + 1) for x, y in ((a, b), (c, d))
        )
        return replace(
            connective,
            sense=sense,
            arg1=_spans(document, [n for n in arg1 if n not in own and n not in arg2])
            if has_first
            else None,
            arg2=_spans(document, [n for n in arg2 if n not in own]) if has_second else None,
        )

    return [[completed(d, connective) for connective in d.connectives] for d in documents]


def _best_ranges(starts: Tensor, ends: Tensor) -> Tensor:
    """(connectives, 2): the first and last place whose logits have the highest sum."""
    best_start, places = starts.cummax(-1)
    last = (best_start + ends).argmax(-1, keepdim=True)
    return torch.cat([places.gather(-1, last), last], -1)


def _spans(document: Document, words: Sequence[int]) -> tuple[Span, ...]:
    starts = [word for word in words if word - 1 not in words]
    ends = [word + 1 for word in words if word + 1 not in words]
    return tuple(map(document.word_span, starts, ends))
