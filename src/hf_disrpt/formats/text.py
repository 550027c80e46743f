"""A view for the terminal: one unit a line, connectives in brackets, then the unit's relation."""

from collections.abc import Iterable, Iterator

from ..document import Document
from .view import Link, printable, view_rows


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
