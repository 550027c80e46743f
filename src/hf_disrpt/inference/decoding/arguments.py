"""From the argument head's pointers to the two arguments of each connective."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence

import numpy as np

from ...core.document import Document, Span, paragraph_starts, sentence_starts

Side = tuple[Span, ...] | None

# The words in which arguments are sought, before a connective's first word and from there on.
BEFORE, AFTER = 80, 56
NEAR_SENTENCES = 3  # how far the head counts sentences on either side


def places_of(documents: Sequence[Document], spans: Sequence[Sequence[Span]]) -> np.ndarray:
    """(spans, 3): the document, first word and end of each of the documents' spans."""
    places = [(n, *d.word_range(span)) for n, d in enumerate(documents) for span in spans[n]]
    return np.array(places, int).reshape(-1, 3)


def best_arguments(
    documents: Sequence[Document], places: np.ndarray, pointers: np.ndarray
) -> Iterator[tuple[Side, Side]]:
    """For each place, the likeliest Arg1 and Arg2 that do not overlap."""
    steps = np.arange(BEFORE + AFTER)
    second = _best_ranges(pointers[:, 2], pointers[:, 3])
    # Arg2 can interrupt Arg1, but holds neither of its ends.
    taken = (steps >= second[:, :1]) & (steps <= second[:, 1:])
    starts, ends = (np.where(taken, -1e4, pointers[:, n]) for n in (0, 1))
    first = _best_ranges(starts, ends)
    has_room = np.stack([starts.max(-1), pointers[:, 2].max(-1)], -1) > -1e4
    edges = [[*(sentence_starts(d) or paragraph_starts(d)), len(d.words)] for d in documents]
    rows = zip(places.tolist(), first.tolist(), second.tolist(), has_room.tolist(), strict=True)
    for (number, start, end), one, two, (has_first, has_second) in rows:
        arg1, arg2 = (_words(start, a, b, edges[number]) for a, b in (one, two))
        arg2.difference_update(range(start, end))
        arg1.difference_update(range(start, end), arg2)
        document = documents[number]
        yield (
            _spans(document, arg1) if has_first else None,
            _spans(document, arg2) if has_second else None,
        )


def _words(start: int, first: int, last: int, sentences: Sequence[int]) -> set[int]:
    """An argument that reaches the window's edge runs on to that of its sentence."""
    left, right = start - BEFORE + first, start - BEFORE + last + 1
    if first == 0 and left > 0:
        left = sentences[bisect_right(sentences, left) - 1]
    if last == BEFORE + AFTER - 1 and right < sentences[-1]:
        right = sentences[bisect_right(sentences, right - 1)]
    return set(range(left, right))


def _best_ranges(starts: np.ndarray, ends: np.ndarray) -> np.ndarray:
    """(connectives, 2): the first and last place whose logits have the highest sum."""
    last = (np.maximum.accumulate(starts, -1) + ends).argmax(-1)
    first = np.where(np.arange(starts.shape[1]) <= last[:, None], starts, -np.inf).argmax(-1)
    return np.stack([first, last], -1)


def _spans(document: Document, words: set[int]) -> tuple[Span, ...]:
    starts = sorted(word for word in words if word - 1 not in words)
    ends = sorted(word + 1 for word in words if word + 1 not in words)
    return tuple(map(document.word_span, starts, ends))
