"""A document as numbered rows with links between them, for the text and HTML views."""

import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from itertools import pairwise
from operator import attrgetter

from ...core.document import Document, Relation, Span
from ...core.nodes import NUCLEUS, Node
from ...core.trees import checked_tree, without_outdated_tree
from ...formats.lines import printable
from ...text.words import is_visible

_MAX_LEVELS = 24  # of a tree in a terminal


@dataclass
class Link:
    """A relation that starts in a row. `head` is the index of the row that it points to."""

    relation: Relation
    head: int


@dataclass
class Piece:
    """Some of a row's text, with the connective that it is part of, if any."""

    start: int
    text: str
    connective: Span | None


@dataclass
class ViewRow:
    """A unit's text in pieces, with what follows it up to the next unit."""

    start: int
    pieces: list[Piece] = field(default_factory=list)
    score: float | None = None
    links: list[Link] = field(default_factory=list)


def with_fitting_tree(document: Document) -> Document:
    """A view is how people find what is wrong with a document, so it never refuses one."""
    document = without_outdated_tree(document)
    try:
        checked_tree(document)
    except ValueError:
        message = f"Document {document.id!r}: its tree is malformed or not over its units"
        warnings.warn(f"{message}, and is not drawn.", stacklevel=2)
        return replace(document, tree=None)
    return document


def view_rows(document: Document, cuts: Iterable[int] = ()) -> list[ViewRow]:
    """A row for each unit, and for each argument that starts elsewhere. No text is left out.

    A new piece starts at each of `cuts`.
    """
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
    elif len(starts) > 1 and document.blocks and starts[0] < document.blocks[0].start_char:
        # Front matter joins the first unit's row, or every number would be one too high.
        cuts = [starts.pop(0), *cuts]
    scores = {edu.start_char: edu.score for edu in document.edus}
    rows = [ViewRow(start, score=scores.get(start)) for start in starts]
    connectives = sorted(document.connectives, key=lambda span: span.start_char)
    openings = [span.start_char for span in connectives]
    edges = {*starts, *openings, *(span.end_char for span in connectives), len(text)}
    leads = _leads(document)
    for start, end in pairwise(sorted(edges.union(cuts, leads, leads.values()))):
        last = bisect_right(openings, start) - 1
        connective = connectives[last] if last >= 0 and start < connectives[last].end_char else None
        rows[row_at(rows, leads.get(start, start))].pieces.append(
            Piece(start, printable(text[start:end]), connective)
        )
    for relation in document.relations:
        if present := relation.source or relation.target:
            source, target = present[0], (relation.target or present)[0]
            link = Link(relation, row_at(rows, target.start_char))
            rows[row_at(rows, source.start_char)].links.append(link)
    return rows


def _leads(document: Document) -> dict[int, int]:
    """Where text that opens a block's line starts, such as a speaker's name, and that block."""
    leads = {}
    for before, block in pairwise(document.blocks or []):
        line = document.text.rfind("\n", before.end_char, block.start_char) + 1
        if line and is_visible(document.text[line : block.start_char]):
            leads[line] = block.start_char
    return leads


def row_at(rows: Sequence[ViewRow], offset: int) -> int:
    return max(0, bisect_right(rows, offset, key=attrgetter("start")) - 1)


def format_text(documents: Iterable[Document]) -> Iterator[str]:
    for number, document in enumerate(documents):
        if number:
            yield "\n"
        if document.id is not None:
            yield f"# {printable(str(document.id))}\n"
        # Code or a table beside a unit would look like a part of it.
        ends = {edu.start_char: edu.end_char for edu in document.edus} if document.blocks else {}
        rows, tree = view_rows(document, ends.values()), with_fitting_tree(document).tree
        branches = _branches(tree) if tree and tree.children else {}
        links = [", ".join(map(_describe, row.links)) for row in rows]
        # The text comes last, so that wide and right-to-left scripts cannot upset the columns.
        digits, width = len(str(len(rows))), min(32, max(map(len, links), default=0))
        for index, (row, link) in enumerate(zip(rows, links, strict=True), start=1):
            pieces = row.pieces
            if row.start in ends:
                pieces = [p for p in pieces if row.start <= p.start < ends[row.start]]
            text = "".join(f"[{p.text}]" if p.connective else p.text for p in pieces).strip()
            text = branches.get(row.start, "") + text
            yield "  ".join(filter(None, [f"{index:>{digits}}", link.ljust(width), text])) + "\n"


def _branches(tree: Node) -> dict[int, str]:
    """What is drawn before each unit. A node lies on the line of its first unit."""
    # With each node come what is drawn up to it on its own line, and on the lines below.
    lines, waiting = {}, [(tree, "", "")]
    while waiting:
        node, own, below = waiting.pop()
        if not node.children:
            lines[node.start_char] = f"{own} "
        for child in node.children:
            is_first, is_last = child is node.children[0], child is node.children[-1]
            role = "N" if child.nuclearity == NUCLEUS else "S"
            if len(below) >= 2 * _MAX_LEVELS:
                waiting.append(
                    (child, f"{(own if is_first else below)[: len(below)]}…{role}", below)
                )
            else:
                fork = f"{own}┬" if is_first else below + ("└" if is_last else "├")
                waiting.append((child, fork + role, below + ("  " if is_last else "│ ")))
    return lines


def _describe(link: Link) -> str:
    relation = link.relation
    score = "" if relation.score is None else f" ({relation.score:.2f})"
    return (
        f"{'->' if relation.directed else '--'} {link.head + 1} {printable(relation.label)}{score}"
    )
