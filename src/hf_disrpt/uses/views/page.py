"""One self-contained HTML page: each document's text, and the data for its links and diagram."""

import zlib
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, groupby, islice
from pathlib import Path

from ...core.document import Document, Span
from ...core.labels import RELATION_LABELS, is_multinuclear
from ...core.nodes import NUCLEUS, Node, nucleus_of
from ...core.trees import Forest, projective
from ...formats.lines import printable
from ...formats.tables.table_reading import row_of
from ...storage.files import Record
from ...text.blocks import HEADING
from ..reading import Reading
from ..summary import sentence_order
from .setting import Setting, direction_of
from .templating import templates
from .terminal import row_at, row_links, row_starts, with_fitting_tree

# What each label says of the dependent, in the words of docs/concepts.md.
MEANINGS = {
    "alternation": "offers another possibility.",
    "attribution": "says who said or thought something.",
    "causal": "gives the cause or the result of an event.",
    "comment": "gives an opinion or an interpretation.",
    "concession": "admits a fact that would lead you to expect the opposite.",
    "condition": "says what the other part depends on.",
    "conjunction": "adds a point of equal standing, or moves to the next topic.",
    "contrast": "points out a difference, an exception or a replacement.",
    "elaboration": "adds a detail, an example or a definition.",
    "explanation": "gives evidence or a justification for a claim or a request.",
    "frame": "gives background that helps the reader to understand.",
    "mode": "says how something is done, or what it is like.",
    "organization": "guides the reader, as a heading, an announcement or a summary does.",
    "purpose": "gives the goal of an action.",
    "query": (
        "is one half of an exchange, "
        "such as a question and its answer, or a problem and its solution."
    ),
    "reformulation": "says the same thing again, usually in other words.",
    "temporal": "places an event in time, or gives its circumstances.",
    "same-unit": "continues a unit that was interrupted.",
}

_MAIN_SHARE = 8  # one sentence in so many is a main point
_FEW_UNITS = 12  # so few are shown with their labels from the start
_SHORT_CELL = 80


def format_html(documents: Iterable[Document]) -> Iterator[str]:
    return templates().get_template("page.html").generate(_context(documents))


def render_fragment(documents: Iterable[Document]) -> str:
    """The view without a page around it, for notebooks."""
    return templates().get_template("documents.html").render(_context(documents))


def is_view(path: Path) -> bool:
    """Whether a file is a page that `format_html` wrote, in this release or an earlier one."""
    with suppress(OSError), path.open("rb") as file:
        start = file.read(300)
        return b'content="hf-disrpt"' in start or b"<title>Discourse parse</title>" in start
    return False


def _context(documents: Iterable[Document]) -> Record:
    """Documents come as a stream, so the index and the legend are complete only at the end."""
    index, legend, rest = list[Record](), dict[str, set[str]](), iter(documents)
    first = list(islice(rest, 2))

    def layouts() -> Iterator[Record]:
        for number, document in enumerate(chain(first, rest), start=1):
            layout = _layout(with_fitting_tree(document), number)
            index.append({name: layout[name] for name in ("name", "title", "cells")})
            for relation in document.relations:
                legend.setdefault(relation.label, set()).add(relation.fine_label or relation.label)
            yield layout

    names = [
        _title(Reading(d)) or str("Discourse parse" if d.id is None else d.id) for d in first[:1]
    ]
    title = "".join(names) + " and others" * (len(first) > 1)
    shared = {"hue": _hue, "meanings": MEANINGS, "is_alone": len(first) < 2}
    return {"documents": layouts(), "index": index, "legend": legend, "title": title, **shared}


def _title(reading: Reading) -> str:
    return next((reading.title(b) for b in reading.blocks[:3] if b.kind == HEADING), "")


def _layout(document: Document, number: int) -> Record:
    reading, starts, row = Reading(document), row_starts(document), row_of(document)
    tree, heads = document.tree, _only_heads(document)
    if not tree and heads and projective(heads, len(document.edus)) == heads:
        tree = document.build_tree()
    order = sentence_order(reading) if tree or heads else []
    steps = {
        row_at(starts, document.edus[unit].start_char): step
        for step, units in enumerate(order, start=1)
        for unit in units
    }
    links = [
        {
            "from": source,
            "to": head,
            "isEqual": not relation.directed
            or is_multinuclear(relation.fine_label or relation.label),
            **_label(relation.label, relation.fine_label, relation.score),
        }
        for source, head, relation in row_links(document, starts)
    ]
    cells = {n: str(c) for n, c in (row.cells if row else {}).items() if c not in (None, "")}
    shown = document.text, str(document.id)
    opening = " ".join(document.text[b.start_char : b.end_char] for b in reading.blocks[:50])
    groups = groupby(Setting(reading, starts).parts(), lambda part: part.kind == "item")
    return {
        "name": f"Text {number}" if document.id is None else document.id,
        "is_named": document.id is not None,
        "title": _title(reading),
        "cells": [(n, c) for n, c in cells.items() if len(c) <= _SHORT_CELL and c not in shown],
        "model": document.model,
        "direction": direction_of(opening),
        "groups": [(is_list, list(parts)) for is_list, parts in groups],
        "is_numbered": lambda block: 2 in reading.markup[block.start_char : block.end_char],
        "steps": steps,
        "last_step": len(order),
        "main_steps": len(order) // _MAIN_SHARE + (len(order) > 3),
        "is_short": len(starts) <= _FEW_UNITS,
        "links": links,
        "labels": {link["from"]: link for link in reversed(links)},
        "nodes": _nodes(tree, starts) if tree and tree.children else [],
    }


def _label(label: str | None, fine_label: str | None, score: float | None) -> Record:
    name, rounded = printable(label or ""), score and round(score, 2)
    return {
        "label": name,
        "fine": printable(fine_label or name),
        "score": rounded,
        "hue": _hue(name),
    }


def _nodes(tree: Node, starts: list[int]) -> list[Record]:
    """Parents come before their children. `first`, `last` and `head` are rows."""
    nodes = list(tree.walk())
    numbers, heads = {id(node): number for number, node in enumerate(nodes)}, dict[int, int]()
    for node in reversed(nodes):
        own = row_at(starts, node.start_char)
        heads[id(node)] = heads[id(nucleus_of(node))] if node.children else own
    return [
        {
            "parent": numbers.get(id(node.parent)),
            "first": row_at(starts, node.start_char),
            "last": row_at(starts, node.end_char - 1),
            "head": heads[id(node)],
            "isNucleus": node.nuclearity == NUCLEUS,
            **(_label(node.label, node.fine_label, node.score) if node.label else {}),
        }
        for node in nodes
    ]


def _only_heads(document: Document) -> dict[int, int]:
    """Each unit's head, if the relations join all units in one tree. A PDTB file's do not."""
    index_of: dict[tuple[Span, ...], int] = {(edu,): n for n, edu in enumerate(document.edus)}
    forest = Forest(len(document.edus))
    for relation in document.relations:
        unit, head = index_of.get(relation.source), index_of.get(relation.target)
        if unit is None or head is None or not relation.directed or not forest.link(unit, head):
            return {}
    return forest.heads if len(forest.heads) == len(document.edus) - 1 else {}


def _hue(label: str) -> int:
    if label in RELATION_LABELS:  # big steps, so that "concession" and "condition" differ
        return RELATION_LABELS.index(label) * 7 * 360 // len(RELATION_LABELS) % 360
    return zlib.crc32(label.encode(errors="replace")) % 360
