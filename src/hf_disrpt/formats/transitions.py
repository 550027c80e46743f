"""From PDTB's relations, whose arguments are any text, to transitions between sentences."""

from bisect import bisect_right
from collections.abc import Sequence
from itertools import pairwise

from ..core.document import (
    TRANSITION_KINDS,
    Document,
    Span,
    Transition,
    likely_sentences,
    paragraph_starts,
    sentence_starts,
)
from .disrpt.rels import type_of

# The rows that have no sense, and so are no relations.
SENSELESS_ROWS = {"entrel": "entity", "norel": "none"}
_KINDS = {"altlexc": "altlex", "hypophora": "implicit"}


def senseless_transition(document: Document, row_type: str, *sides: tuple[Span, ...]) -> Transition:
    first, second = sorted((side[0].start_char, side[-1].end_char) for side in sides)
    return Transition(document.span(*first), document.span(*second), SENSELESS_ROWS[row_type])


def find_transitions(document: Document) -> list[Transition]:
    """One for each two sentences of a block that a relation, an EntRel or a NoRel joins.

    Of several, the most explicit counts. Where the sentences are not known, ICU finds them.
    """
    senseless = [t for t in document.transitions or () if t.sense is None]
    starts = sentence_starts(document) or likely_sentences(
        document, [t.arg2.start_char for t in senseless]
    )
    sentences = [document.word_span(*words) for words in pairwise([*starts, len(document.words)])]
    rows: list[tuple[str, str | None, Sequence[Span], Sequence[Span]]]
    rows = [(t.kind, t.sense, [t.arg1], [t.arg2]) for t in senseless]
    for r in document.relations:
        if (kind := type_of(r)) and r.source and r.target:
            first, second = sorted((r.source, r.target), key=lambda side: side[0].start_char)
            rows.append((_KINDS.get(kind, kind), r.fine_label, first, second))
    found, openings = dict[int, Transition](), set(paragraph_starts(document))
    for kind, sense, arg1, arg2 in sorted(rows, key=lambda row: TRANSITION_KINDS.index(row[0])):
        before = bisect_right(starts, document.word_range(arg1[-1])[1] - 1) - 1
        after = bisect_right(starts, document.word_range(arg2[0])[0]) - 1
        if after == before + 1 and starts[after] not in openings:
            found.setdefault(after, Transition(sentences[before], sentences[after], kind, sense))
    return [found[number] for number in sorted(found)]
