"""Gold connectives, causes and transitions as tensors, for their heads to learn from."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

import torch

from ...core.document import (
    TRANSITION_KINDS,
    Cause,
    Connective,
    Document,
    PartlyLabelled,
    Span,
    sentence_starts,
)
from ...core.labels import REASON, RESULT
from ...inference.decoding.arguments import AFTER, BEFORE
from ..layers.losses import IGNORED
from .units import Units, pack_units

_WINDOW = BEFORE + AFTER


def unknown_words(document: Document) -> set[int]:
    spans = document.unknown if isinstance(document, PartlyLabelled) else ()
    return set(_words(document, spans))


def _words(document: Document, spans: Iterable[Span]) -> Iterator[int]:
    return (word for span in spans for word in range(*document.word_range(span)))


def _sense_number(sense: str | None, senses: Sequence[str]) -> int:
    """Corpora differ in their capitals."""
    names = [name.lower() for name in senses]
    return names.index(sense.lower()) if sense and sense.lower() in names else IGNORED


def pack_arguments(documents: Sequence[Document], senses: Sequence[str]) -> Units:
    """A batch's connectives, and the signals of its causes as if they were connectives too.

    Returns:
        Their `places`; (connectives, 4, window) flags for the right `pointers`; their `senses`; and
        (connectives, senses) flags for the `choices` that those are among.
    """
    places, pointers, numbers, choices = [], [], [], []
    directions = [sense in (REASON, RESULT) for sense in senses]
    for number, document in enumerate(documents):
        unknown = unknown_words(document)
        rows = [(c, [True] * len(senses)) for c in document.connectives]
        rows += [(c, directions) for c in map(_as_connective, document.causes or ()) if c]
        for connective, among in rows:
            own = range(*document.word_range(connective))
            places.append((number, own.start, own.stop))
            for side in (connective.arg1, connective.arg2):
                words = [word for word in _words(document, side or ()) if word not in own]
                pointers += _pointers(words, own, unknown)
            numbers.append(_sense_number(connective.sense, senses))
            choices.append(among)
    return Units(
        {
            "places": torch.tensor(places, dtype=torch.long).view(-1, 3),
            "pointers": torch.tensor(pointers, dtype=torch.bool).view(-1, 4, _WINDOW),
            "senses": torch.tensor(numbers, dtype=torch.long),
            "choices": torch.tensor(choices, dtype=torch.bool).view(-1, len(senses)),
        }
    )


def _as_connective(cause: Cause) -> Connective | None:
    """Arg2 is the side that follows the signal first, or else the last one before it."""
    if not (cause.cause and cause.effect and (signal := cause.signal)):
        return None
    first, second = sorted((cause.cause, cause.effect), key=lambda side: side[0].start_char)
    arg1, arg2 = (second, first) if first[0].start_char >= signal.start_char else (first, second)
    sense = REASON if arg2 is cause.cause else RESULT
    return Connective(**vars(signal), sense=sense, arg1=arg1, arg2=arg2)


def _pointers(words: Sequence[int], own: range, unknown: set[int]) -> list[list[bool]]:
    """Where an argument may start, and where it may end. The window's edge stands for beyond."""
    rows, shift = [[False] * _WINDOW, [False] * _WINDOW], BEFORE - own.start
    if any(0 <= word + shift < _WINDOW for word in words):
        for row, word, step in ((rows[0], min(words), -1), (rows[1], max(words), 1)):
            while True:
                if (place := min(max(word + shift, 0), _WINDOW - 1)) - shift not in own:
                    row[place] = True
                if (word := word + step) not in unknown:
                    break
    return rows


def pack_transitions(documents: Sequence[Document], senses: Sequence[str]) -> Units:
    """The `sentences` of the documents that have transitions, and `transitions` into each.

    Those are (sentences, 2): a kind and a sense, or -100.
    """
    sentences, labels = [], []
    for document in documents:
        given = {document.word_range(t.arg2)[0]: t for t in document.transitions or ()}
        sides = (side for t in given.values() for side in (t.arg1, t.arg2))
        edges = {0, len(document.words), *(n for side in sides for n in document.word_range(side))}
        ranges = (
            list(pairwise(sorted(edges.union(sentence_starts(document) or ())))) if given else []
        )
        sentences.append([(words,) for words in ranges])
        labels += [
            (TRANSITION_KINDS.index(t.kind), _sense_number(t.sense, senses))
            if (t := given.get(start))
            else (IGNORED, IGNORED)
            for start, _ in ranges
        ]
    table = torch.tensor(labels, dtype=torch.long).view(-1, 2)
    return Units({"sentences": pack_units(documents, sentences), "transitions": table})
