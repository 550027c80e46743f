"""One self-contained HTML page: the tree, then units in rows with their relations as arcs."""

import unicodedata
import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path

from ...core.document import Document, Span
from ...core.labels import RELATION_LABELS
from ...core.trees import Forest, projective
from ...storage.files import Record
from ..clauses import ranked_clauses
from .diagram import boxes_of
from .legend import MEANINGS
from .templating import templates
from .terminal import ViewRow, view_rows, with_fitting_tree

_MAX_LANES = 14
_DOUBTFUL = 0.5  # a link that scores less is more likely wrong than right


def format_html(documents: Iterable[Document]) -> Iterator[str]:
    return templates().get_template("page.html").generate(_context(documents))


def render_fragment(documents: Iterable[Document]) -> str:
    """The view without a page around it, for notebooks."""
    return templates().get_template("documents.html").render(_context(documents))


def is_view(path: Path) -> bool:
    """Whether a file is a page that `format_html` wrote."""
    with suppress(OSError), path.open("rb") as file:
        return b"<title>Discourse parse</title>" in file.read(300)
    return False


def _context(documents: Iterable[Document]) -> Record:
    legend: dict[str, set[str]] = {}  # the labels and their fine labels, complete by the page's end

    def layouts() -> Iterator[Record]:
        for document in documents:
            yield (layout := _layout(document))
            for link in (*document.relations, *(box.node for box in layout["boxes"])):
                if link.label:
                    legend.setdefault(link.label, set()).add(link.fine_label or link.label)

    shared = {"hue": _hue, "doubtful": _DOUBTFUL, "meanings": MEANINGS}
    return {"documents": layouts(), "legend": legend, **shared}


def _layout(document: Document) -> Record:
    document = with_fitting_tree(document)
    arguments = [s for c in document.connectives for s in (*(c.arg1 or ()), *(c.arg2 or ()))]
    cuts = [edge for s in (*arguments, *document.edus) for edge in (s.start_char, s.end_char)]
    rows = view_rows(document, cuts)
    arcs = _arcs(rows)
    tree, heads = document.tree, _only_heads(document)
    if not tree and heads and projective(heads, len(document.edus)) == heads:
        tree = document.build_tree()
    clauses = ranked_clauses(document) if tree or heads else []
    directions = [unicodedata.bidirectional(character) for character in document.text[:2000]]
    right_to_left = directions.count("R") + directions.count("AL") > directions.count("L")
    return {
        "id": document.id,
        "model": document.model,
        "direction": "rtl" if right_to_left else "ltr",
        "rows": rows,
        "arcs": arcs,
        "lanes": max((arc["lane"] for arc in arcs), default=0),
        "boxes": boxes_of(tree, rows) if tree and tree.children else [],
        "last_step": len(clauses),
        "steps": {
            document.edus[unit].start_char: step
            for step, clause in enumerate(clauses, start=1)
            for unit in clause.units
        },
    }


def _only_heads(document: Document) -> dict[int, int]:
    """Each unit's head, if the relations join all units in one tree. A PDTB file's do not."""
    index_of: dict[tuple[Span, ...], int] = {(edu,): n for n, edu in enumerate(document.edus)}
    forest = Forest(len(document.edus))
    for relation in document.relations:
        unit, head = index_of.get(relation.source), index_of.get(relation.target)
        if unit is None or head is None or not relation.directed or not forest.link(unit, head):
            return {}
    return forest.heads if len(forest.heads) == len(document.edus) - 1 else {}


def _arcs(rows: list[ViewRow]) -> list[Record]:
    """Short arcs lie near the text, and each longer one goes around those that it covers."""
    links = [(i, link) for i, row in enumerate(rows) for link in row.links if link.head != i]
    taken, arcs = [0] * len(rows), []
    for row, link in sorted(links, key=lambda item: abs(item[0] - item[1].head)):
        top, bottom = sorted((row, link.head))
        lane = min(_MAX_LANES, max(taken[top:bottom]) + 1)
        taken[top:bottom] = [lane] * (bottom - top)
        arrow = ("up" if link.head < row else "down") if link.relation.directed else ""
        place = {"top": top + 1, "bottom": bottom + 1, "lane": lane}
        arcs.append({**place, "arrow": arrow, "relation": link.relation})
    return arcs


def _hue(label: str) -> int:
    if label in RELATION_LABELS:  # big steps, so that "concession" and "condition" differ
        return RELATION_LABELS.index(label) * 7 * 360 // len(RELATION_LABELS) % 360
    return zlib.crc32(label.encode(errors="replace")) % 360
