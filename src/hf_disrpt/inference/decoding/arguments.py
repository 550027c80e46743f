"""From the argument head's pointers to the two arguments of each connective."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ...document import Connective, Document, Span

# The words in which arguments are sought, before a connective's first word and from there on.
BEFORE, AFTER = 80, 56
NEAR_SENTENCES = 3  # how far the head counts sentences on either side


def connective_places(documents: Sequence[Document]) -> np.ndarray:
    """(connectives, 3): the document, first word and end of each."""
    places = [(n, *d.word_range(span)) for n, d in enumerate(documents) for span in d.connectives]
    return np.array(places, int).reshape(-1, 3)


def with_arguments(
    documents: Sequence[Document], pointers: np.ndarray, senses: Sequence[str]
) -> list[list[Connective]]:
    """Copies of each document's connectives, with the likeliest arguments that do not overlap."""
    steps = np.arange(BEFORE + AFTER)
    second = _best_ranges(pointers[:, 2], pointers[:, 3])
    # Arg2 can interrupt Arg1, but holds neither of its ends.
    taken = (steps >= second[:, :1]) & (steps <= second[:, 1:])
    starts, ends = (np.where(taken, -1e4, pointers[:, n]) for n in (0, 1))
    first = _best_ranges(starts, ends)
    has_room = np.stack([starts.max(-1), pointers[:, 2].max(-1)], -1) > -1e4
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


def _best_ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(connectives, 2): the first and last place whose logits have the highest sum."""
    last = (np.maximum.accumulate(starts, -1) + ends).argmax(-1)
    first = np.where(np.arange(starts.shape[1]) <= last[:, None], starts, -np.inf).argmax(-1)
    return np.stack([first, last], -1)


def _spans(document: Document, words: Sequence[int]) -> tuple[Span, ...]:
    starts = [word for word in words if word - 1 not in words]
    ends = [word + 1 for word in words if word + 1 not in words]
    return tuple(map(document.word_span, starts, ends))
