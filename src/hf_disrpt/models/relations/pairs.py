"""A relation as a classifier sees it: two units as text, with what surrounds them."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from ...core.document import Document, Relation
from ...formats.disrpt.rels import in_text_order, sentences_around

GAP = " ... "
_CONTEXT_WORDS = 40


@dataclass(frozen=True)
class Pair:
    """The units are in text order, and `direction` is DISRPT's: `1>2`, `1<2` or `_`.

    A sentence is empty where it is unknown or is the unit itself. `before` and `after` are the
    words outside both sentences.
    """

    unit1: str
    unit2: str
    direction: str
    sentence1: str = ""
    sentence2: str = ""
    before: str = ""
    after: str = ""
    corpus: str | None = None


def pairs_of(document: Document, relations: Sequence[Relation]) -> list[Pair]:
    """Words are joined by spaces, so that a file and raw text look alike."""
    forms = document.forms

    def text(parts: Iterable[tuple[int, int]]) -> str:
        return " ".join(GAP.join(" ".join(forms[start:end]) for start, end in parts).split())

    pairs = []
    for relation in relations:
        sides, direction = in_text_order(relation)
        units = [tuple(map(document.word_range, side)) for side in sides]
        sentences = [sentences_around(document, side) for side in sides]
        edges = [edge for parts in units + sentences for part in parts for edge in part] or [0]
        start, end = min(edges), max(edges)
        pairs.append(
            Pair(
                text(units[0]),
                text(units[1]),
                direction=direction,
                sentence1="" if sentences[0] == units[0] else text(sentences[0]),
                sentence2="" if sentences[1] == units[1] else text(sentences[1]),
                before=text([(max(0, start - _CONTEXT_WORDS), start)]),
                after=text([(end, end + _CONTEXT_WORDS)]),
                corpus=document.corpus,
            )
        )
    return pairs
