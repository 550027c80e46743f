"""A document as numbered rows with links between them, for the text and HTML views."""

from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from itertools import pairwise

from ..document import Document, Relation, Span
from ..words import is_visible
from .lines import printable


@dataclass
class Link:
    """A relation that starts in a row. `head` is the index of the row that it points to."""

    relation: Relation
    head: int


@dataclass
class ViewRow:
    """A unit's text in pieces; a piece that is a connective comes with its span."""

    pieces: list[tuple[str, Span | None]] = field(default_factory=list)
    score: float | None = None
    links: list[Link] = field(default_factory=list)


def view_rows(document: Document) -> list[ViewRow]:
    """A row for each unit, and for each argument that starts elsewhere. No text is left out."""
    text = document.text
    if not text.strip():
        return []
    sides = [side for r in document.relations for side in (r.source, r.target) if side]
    spans = [*document.edus, *(side[0] for side in sides)]
    starts = sorted({len(text) - len(text.lstrip()), *(span.start_char for span in spans)})
    if not spans and document.sentences:
        starts = [start for start, _ in document.sentences]
    if len(starts) > 1 and not is_visible(text[: starts[1]]):
        del starts[0]
    scores = {edu.start_char: edu.score for edu in document.edus}
    rows = [ViewRow(score=scores.get(start)) for start in starts]

    def row_at(offset: int) -> int:
        return max(0, bisect_right(starts, offset) - 1)

    connectives = sorted(document.connectives, key=lambda span: span.start_char)
    openings = [span.start_char for span in connectives]
    edges = {*starts, *openings, *(span.end_char for span in connectives), len(text)}
    for start, end in pairwise(sorted(edges)):
        last = bisect_right(openings, start) - 1
        connective = connectives[last] if last >= 0 and start < connectives[last].end_char else None
        rows[row_at(start)].pieces.append((printable(text[start:end]), connective))
    for relation in document.relations:
        if present := relation.source or relation.target:
            source, target = present[0], (relation.target or present)[0]
            rows[row_at(source.start_char)].links.append(Link(relation, row_at(target.start_char)))
    return rows


def format_text(documents: Iterable[Document]) -> Iterator[str]:
    for number, document in enumerate(documents):
        if number:
            yield "\n"
        if document.id is not None:
            yield f"# {printable(str(document.id))}\n"
        rows = view_rows(document)
        links = [", ".join(map(_describe, row.links)) for row in rows]
        # The text comes last, so that wide and right-to-left scripts cannot upset the columns.
        digits, width = len(str(len(rows))), min(32, max(map(len, links), default=0))
        for index, (row, link) in enumerate(zip(rows, links, strict=True), start=1):
            text = "".join(f"[{piece}]" if span else piece for piece, span in row.pieces).strip()
            yield "  ".join(filter(None, [f"{index:>{digits}}", link.ljust(width), text])) + "\n"


def _describe(link: Link) -> str:
    relation = link.relation
    score = "" if relation.score is None else f" ({relation.score:.2f})"
    return (
        f"{'->' if relation.directed else '--'} {link.head + 1} {printable(relation.label)}{score}"
    )
