"""Parses as tables: a row for each unit, relation, connective or document."""

import json
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise

from ..core.document import Document, Relation, Span
from ..formats.io import as_list
from ..formats.tables.table_reading import CellsOrigin, row_of
from ..formats.tables.table_writing import Columns, Typed, uniform
from ..storage.files import Record
from .measures import MEASURES, measures_of
from .signals import signalled

Choose = Callable[[Document], Sequence[Relation]]

_GAP = " … "
_SPAN: Columns = {"text": str, "start_char": int, "end_char": int, "score": float}
_TABLES: dict[str, Columns] = {
    "documents": {**MEASURES},
    "units": {"unit": int, **_SPAN, "head": int, "label": str, "fine_label": str},
    "relations": {
        **dict.fromkeys(["label", "fine_label", "source", "target"], str),
        "score": float,
        "explicit": bool,
        **dict.fromkeys(["connective", "sense", "cause", "effect"], str),
        **dict.fromkeys(["source_start", "source_end", "target_start", "target_end"], int),
    },
    "connectives": {**_SPAN, "sense": str, "arg1": str, "arg2": str},
}
TABLES = tuple(_TABLES)


def to_table(documents: Document | Iterable[Document], table: str) -> list[Record]:
    """The rows of the table "units", "relations", "connectives" or "documents", as dicts.

    All rows have the same keys, and each column has one type, so `pandas.DataFrame(rows)` and
    `datasets.Dataset.from_list(rows)` take them. A document without an id gets its number.

    Example:
        >>> row = to_table(pipeline()("We stayed home because it rained."), "relations")[0]
        >>> row["label"], row["source"], row["connective"]
        ('causal', 'because it rained.', 'because')
    """
    if table not in TABLES:
        raise ValueError(f"There is no table {table!r}. Choose from {', '.join(TABLES)}.")
    with uniform(rows_of(as_list(documents), table), columns_of(table)) as (_, rows):
        return list(rows)


def columns_of(table: str) -> Columns:
    """Those that a table always has. The type of the ids is the input's."""
    return {"id": None, **_TABLES[table], "model": str}


def rows_of(
    documents: Iterable[Document],
    table: str,
    choose: Choose = Document.find,
    *,
    is_typed: bool = False,
) -> Iterator[Record]:
    """`choose` picks the rows of the table of relations. `is_typed` is for a Parquet file."""
    for number, document in enumerate(documents, start=1):
        origin = row_of(document)
        if table == "documents":
            given = _input_columns(origin, is_typed) if origin else {}
            rows: Iterable[Record] = [given | measures_of(document)]
        elif table == "relations":
            rows = _relations(document, choose(document))
        else:
            rows = _units(document) if table == "units" else _connectives(document)
        name = number if document.id is None else document.id
        file = {"file": origin.file} if origin and origin.file else {}
        yield from ({"id": name, **file, **row, "model": document.model} for row in rows)


def _input_columns(origin: CellsOrigin, is_typed: bool) -> Record:
    """Where the input has a column of the same name as one of ours, its own gets a prefix."""
    ours, kept = {*columns_of("documents"), *(["file"] if origin.file else [])}, {}
    for name, value in origin.cells.items():
        if name == origin.id_key and name.lower() == "id":
            continue
        if is_typed and origin.types and name in origin.types:
            value = Typed(value, origin.types[name])
        while name.lower() in ours or name in kept:
            name = f"input_{name}"
        is_nested = isinstance(value, list | dict)
        kept[name] = json.dumps(value, ensure_ascii=False, default=str) if is_nested else value
    return kept


def _units(document: Document) -> Iterator[Record]:
    numbers = {edu.start_char: number for number, edu in enumerate(document.edus, start=1)}
    # Of a unit's several heads, as in a dialogue, the first is shown.
    links = {
        r.source[0].start_char: r for r in reversed(document.relations) if r.source and r.target
    }
    for number, edu in enumerate(document.edus, start=1):
        link = links.get(edu.start_char)
        yield {
            "unit": number,
            **_span(edu),
            "head": link and numbers.get(link.target[0].start_char),
            "label": link and link.label,
            "fine_label": link and link.fine_label,
        }


def _relations(document: Document, chosen: Sequence[Relation]) -> Iterator[Record]:
    if not (wanted := set(map(id, chosen))):  # as for most documents of a search
        return
    for item in (item for item in signalled(document) if id(item.relation) in wanted):
        cause, effect = item.cause_and_effect or (None, None)
        row = {
            "label": item.relation.label,
            "fine_label": item.relation.fine_label,
            "source": _text(document, item.source),
            "target": _text(document, item.target),
            "score": item.relation.score,
            "explicit": item.is_explicit,
            "connective": _text(document, item.connectives),
            "sense": next((c.sense for c in item.connectives if c.sense), None),
            "cause": _text(document, cause),
            "effect": _text(document, effect),
        }
        for name, side in (("source", item.source), ("target", item.target)):
            row[f"{name}_start"] = side[0].start_char if side else None
            row[f"{name}_end"] = side[-1].end_char if side else None
        yield row


def _connectives(document: Document) -> Iterator[Record]:
    for connective in document.connectives:
        arguments = {name: _text(document, getattr(connective, name)) for name in ("arg1", "arg2")}
        yield {**_span(connective), "sense": connective.sense, **arguments}


def _span(span: Span) -> Record:
    return {name: getattr(span, name) for name in _SPAN}


def _text(document: Document, spans: Sequence[Span] | None) -> str | None:
    """Parts that other text separates are shown with an ellipsis between them."""
    if not spans:
        return None
    gaps = [document.text[a.end_char : b.start_char] for a, b in pairwise(spans)]
    joints = ["", *(_GAP if gap.strip() else gap for gap in gaps)]
    return "".join(joint + span.text for joint, span in zip(joints, spans, strict=True))
