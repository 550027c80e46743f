"""A document as numbered rows with links between them, as the terminal shows it."""

import warnings
from bisect import bisect_right
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import pairwise

from ...core.document import Document, Relation
from ...core.nodes import NUCLEUS, Node
from ...core.trees import checked_tree, reconciled
from ...formats.lines import printable
from ...text.words import is_visible

_MAX_LEVELS = 24  # of a tree in a terminal


def with_fitting_tree(document: Document) -> Document:
    """A view is how people find what is wrong with a document, so it never refuses one."""
    document = reconciled(document)
    try:
        checked_tree(document)
    except ValueError:
        message = f"Document {document.id!r}: its tree is malformed or not over its units"
        warnings.warn(f"{message}, and is not drawn.", stacklevel=2)
        return replace(document, tree=None)
    return document


def row_starts(document: Document) -> list[int]:
    """A row for each unit, and for each argument that starts elsewhere."""
    text = document.text
    if not text.strip():
        return []
    sides = [side for r in document.relations for side in (r.source, r.target) if side]
    spans = [*document.edus, *(side[0] for side in sides)]
    if not spans and document.sentences:
        return [start for start, _ in document.sentences]
    starts = sorted({len(text) - len(text.lstrip()), *(span.start_char for span in spans)})
    # Front matter gets no row, or every number would be one too high.
    is_outside = document.blocks and starts[0] < document.blocks[0].start_char
    return (
        starts[1:] if starts[1:] and (is_outside or not is_visible(text[: starts[1]])) else starts
    )


def row_at(starts: Sequence[int], offset: int) -> int:
    return max(0, bisect_right(starts, offset) - 1)


def row_links(document: Document, starts: Sequence[int]) -> Iterator[tuple[int, int, Relation]]:
    """Each relation, after the row that it starts in and the row that it points to."""
    for relation in document.relations:
        if present := relation.source or relation.target:
            source, target = present[0], (relation.target or present)[0]
            yield row_at(starts, source.start_char), row_at(starts, target.start_char), relation


def format_text(documents: Iterable[Document]) -> Iterator[str]:
    for number, document in enumerate(documents):
        if number:
            yield "\n"
        if document.id is not None:
            yield f"# {printable(str(document.id))}\n"
        starts, tree = row_starts(document), with_fitting_tree(document).tree
        branches = _branches(tree) if tree and tree.children else {}
        described = [list[str]() for _ in starts]
        for row, head, relation in row_links(document, starts):
            described[row].append(_describe(relation, head))
        links = list(map(", ".join, described))
        # The text comes last, so that wide and right-to-left scripts cannot upset the columns.
        digits, width = len(str(len(starts))), min(32, max(map(len, links), default=0))
        for row, text in enumerate(_texts(document, starts)):
            cells = [
                f"{row + 1:>{digits}}",
                links[row].ljust(width),
                branches.get(starts[row], "") + text,
            ]
            yield "  ".join(filter(None, cells)) + "\n"


def _texts(document: Document, starts: list[int]) -> Iterator[str]:
    """With connectives in brackets. Code or a table beside a unit would look like a part of it."""
    ends = {edu.start_char: edu.end_char for edu in document.edus} if document.blocks else {}
    text = list(document.text)
    for connective in (c for c in document.connectives if c.text):
        text[connective.start_char] = "[" + text[connective.start_char]
        text[connective.end_char - 1] += "]"
    for start, end in pairwise([*starts, len(document.text)]):
        yield printable("".join(text[start : ends.get(start, end)])).strip()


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


def _describe(relation: Relation, head: int) -> str:
    score = "" if relation.score is None else f" ({relation.score:.2f})"
    return f"{'->' if relation.directed else '--'} {head + 1} {printable(relation.label)}{score}"
