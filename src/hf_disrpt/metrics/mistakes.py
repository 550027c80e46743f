"""A wrong label with the text around it, for the report."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

from ..core.document import Document, Relation
from ..formats.disrpt.rels import sentences_around, source_row
from ..text.words import Offsets

Marks = Mapping[str, Sequence[Offsets]]  # stretches of a text, by their role
Piece = tuple[str, str]  # a text and its role, which is "" for context

_WORDS_AROUND = 12
_LONGEST_PIECE = 600
_GAP = (" […] ", "")


@dataclass(frozen=True)
class Mistake:
    """`place` says where to find it in the gold file."""

    gold: str
    predicted: str
    place: str
    pieces: list[Piece]


def word_mistakes(document: Document, gold: str, predicted: str) -> Iterator[Mistake]:
    """`gold` and `predicted` have a tag for each word."""
    words = document.words
    for n, (ours, theirs) in enumerate(zip(gold, predicted, strict=True)):
        if ours != theirs:
            around = words[max(0, n - _WORDS_AROUND) : n + _WORDS_AROUND + 1]
            pieces = excerpt(document, {"word": [words[n]]}, [(around[0][0], around[-1][1])])
            yield Mistake(ours, theirs, f"{document.id}, word {n + 1}", pieces)


def relation_mistake(document: Document, relation: Relation, gold: str, predicted: str) -> Mistake:
    """The context is the units' own sentences, since a `.rels` file quotes no more."""
    units = relation.source, relation.target
    sentences = [document.word_span(*s) for unit in units for s in sentences_around(document, unit)]
    roles = ("dependent", "head") if relation.directed else ("first", "second")
    marks = {
        role: [(span.start_char, span.end_char) for span in unit]
        for role, unit in zip(roles, units, strict=True)
    }
    line = f", line {row.number}" if (row := source_row(relation)) else ""
    pieces = excerpt(document, marks, [(span.start_char, span.end_char) for span in sentences])
    return Mistake(gold, predicted, f"{document.id}{line}", pieces)


def excerpt(document: Document, marks: Marks, context: Iterable[Offsets] = ()) -> list[Piece]:
    """The marked text and its context, in order. Whatever is left out between them shows."""
    stretches = [(span, role) for role, spans in marks.items() for span in spans]
    stretches += [(span, "") for span in context]
    pieces: list[Piece] = []
    for start, end in pairwise(sorted({edge for span, _ in stretches for edge in span})):
        text = document.text[start:end]
        role = next((role for (a, b), role in stretches if a <= start and end <= b), None)
        if len(text) > _LONGEST_PIECE:
            text = f"{text[: _LONGEST_PIECE // 3]}{_GAP[0]}{text[-_LONGEST_PIECE // 3 :]}"
        pieces.append(_GAP if role is None and text.strip() else (text, role or ""))
    return pieces
