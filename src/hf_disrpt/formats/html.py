"""One self-contained HTML page: units in rows, connectives marked, relations as arcs."""

import unicodedata
import zlib
from collections.abc import Iterable, Iterator

from ..document import Document
from ..files import Record
from ..labels import RELATION_LABELS
from .templating import templates
from .views import ViewRow, view_rows

_MAX_LANES = 14


def format_html(documents: Iterable[Document]) -> Iterator[str]:
    return templates().get_template("page.html").generate(documents=map(_layout, documents))


def render_fragment(documents: Iterable[Document]) -> str:
    """The view without a page around it, for notebooks."""
    return templates().get_template("documents.html").render(documents=map(_layout, documents))


def _layout(document: Document) -> Record:
    rows = view_rows(document)
    arcs = _arcs(rows)
    directions = [unicodedata.bidirectional(character) for character in document.text[:2000]]
    right_to_left = directions.count("R") + directions.count("AL") > directions.count("L")
    return {
        "id": document.id,
        "direction": "rtl" if right_to_left else "ltr",
        "rows": rows,
        "hue": _hue,
        "arcs": arcs,
        "lanes": max((arc["lane"] for arc in arcs), default=0),
    }


def _arcs(rows: list[ViewRow]) -> list[Record]:
    """Short arcs lie near the text, and each longer one goes around those that it covers."""
    links = [(i, link) for i, row in enumerate(rows) for link in row.links if link.head != i]
    taken, arcs = [0] * len(rows), []
    for row, link in sorted(links, key=lambda item: abs(item[0] - item[1].head)):
        top, bottom = sorted((row, link.head))
        lane = min(_MAX_LANES, max(taken[top:bottom]) + 1)
        taken[top:bottom] = [lane] * (bottom - top)
        arrow = ("up" if link.head < row else "down") if link.relation.directed else ""
        label = link.relation.label
        arcs.append(
            {"top": top + 1, "bottom": bottom + 1, "lane": lane, "arrow": arrow, "label": label}
        )
    return arcs


def _hue(label: str) -> int:
    if label in RELATION_LABELS:  # big steps, so that "concession" and "condition" differ
        return RELATION_LABELS.index(label) * 7 * 360 // len(RELATION_LABELS) % 360
    return zlib.crc32(label.encode(errors="replace")) % 360
