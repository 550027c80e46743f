"""Parses as tables: a row for each unit, relation, connective, cause, transition or document."""

import json
import warnings
from collections.abc import Iterable, Iterator, Sequence

from ..core.causes import causes_of, is_pointer
from ..core.document import Document, Relation, Span
from ..core.trees import reconciled
from ..formats.io import as_list
from ..formats.kinds import format_of
from ..formats.tables.table_reading import CellsOrigin, row_of
from ..formats.tables.table_writing import Columns, Typed, uniform
from ..storage.files import Record
from .measures import MEASURES, measures_of
from .reading import Reading
from .search import signalled

_EXTRACTED = ("html", "docx", "pdf", "srt", "vtt")  # whose lines are not those of the text
_PLACE: Columns = {"headings": str, "page": int, "line": int, "speaker": str, "time": float}
_SPAN: Columns = {"text": str, "start_char": int, "end_char": int, "score": float}
_TABLES: dict[str, Columns] = {
    "documents": {**MEASURES},
    "units": {"unit": int, **_SPAN, "head": int, "label": str, "fine_label": str, **_PLACE},
    "relations": {
        **dict.fromkeys(["label", "fine_label", "source", "target"], str),
        "score": float,
        "explicit": bool,
        **dict.fromkeys(["connective", "sense", "cause", "effect"], str),
        **dict.fromkeys(["source_start", "source_end", "target_start", "target_end"], int),
        "sentence": str,
        **_PLACE,
    },
    "connectives": {**_SPAN, "sense": str, "arg1": str, "arg2": str, "sentence": str, **_PLACE},
    "causes": {
        "cause": str,
        "effect": str,
        "signal": str,
        "score": float,
        "sentence": str,
        **_PLACE,
    },
    "transitions": {"arg1": str, "arg2": str, "kind": str, "sense": str, "score": float, **_PLACE},
}
TABLES = tuple(_TABLES)


def to_table(documents: Document | Iterable[Document], table: str) -> list[Record]:
    """The rows of a table, as dicts.

    `table` is "documents", "units", "relations", "connectives", "causes" or "transitions".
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
    *,
    label: Sequence[str] | None = None,
    min_score: float | None = None,
    is_typed: bool = False,
) -> Iterator[Record]:
    """`label` and `min_score` are those of `Document.find`. `is_typed` is for a Parquet file."""
    for number, document in enumerate(map(reconciled, documents), start=1):
        origin = row_of(document)
        if table == "documents":
            given = _input_columns(origin, is_typed) if origin else {}
            rows: Iterable[Record] = [given | measures_of(document)]
        elif table == "relations":
            rows = _relations(Reading(document), document.find(label=label, min_score=min_score))
        else:
            rows = _ROWS[table](Reading(document))
            rows = (row for row in rows if row["score"] is None or row["score"] >= (min_score or 0))
        name: object = number if document.id is None else document.id
        if is_typed and origin and origin.types and origin.cells.get(origin.id_key) is not None:
            name = Typed(origin.cells[origin.id_key], origin.types[origin.id_key])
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
        elif isinstance(value, bytes):
            value = value.decode(errors="backslashreplace")
        while name.lower() in ours or name in kept:
            name = f"input_{name}"
        is_nested = isinstance(value, list | dict)
        kept[name] = json.dumps(value, ensure_ascii=False, default=str) if is_nested else value
    return kept


def _units(reading: Reading) -> Iterator[Record]:
    document = reading.document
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
            **_place(reading, [edu]),
        }


def _relations(reading: Reading, chosen: Sequence[Relation]) -> Iterator[Record]:
    if not (wanted := set(map(id, chosen))):  # as for most documents of a search
        return
    for item in (item for item in signalled(reading.document) if id(item.relation) in wanted):
        cause, effect = item.cause_and_effect or (None, None)
        row = {
            "label": item.relation.label,
            "fine_label": item.relation.fine_label,
            "source": reading.joined(item.source),
            "target": reading.joined(item.target),
            "score": item.relation.score,
            "explicit": item.is_explicit,
            "connective": reading.joined(item.connectives),
            "sense": next((c.sense for c in item.connectives if c.sense), None),
            "cause": reading.joined(cause),
            "effect": reading.joined(effect),
        }
        for name, side in (("source", item.source), ("target", item.target)):
            row[f"{name}_start"] = side[0].start_char if side else None
            row[f"{name}_end"] = side[-1].end_char if side else None
        yield row | _context(reading, [*item.source, *item.target])


def _connectives(reading: Reading) -> Iterator[Record]:
    for connective in reading.document.connectives:
        arguments = {name: reading.joined(getattr(connective, name)) for name in ("arg1", "arg2")}
        row = {**_span(connective), "sense": connective.sense, **arguments}
        yield row | _context(reading, [connective])


def _causes(reading: Reading) -> Iterator[Record]:
    for cause in causes_of(reading.document):
        sides = {
            "cause": cause.cause,
            "effect": cause.effect,
            "signal": (cause.signal,) if cause.signal else (),
        }
        row: Record = {name: reading.joined(side) for name, side in sides.items()}
        spans = [span for side in reversed(sides.values()) for span in side]
        # A bare "this" can be understood only with the sentence before it.
        before = int(is_pointer(cause.cause) or is_pointer(cause.effect))
        yield row | {"score": cause.score} | _context(reading, spans, before)


def _transitions(reading: Reading) -> Iterator[Record]:
    if reading.document.transitions is None and reading.document.words:
        notice = "The model or the file gives no transitions, so there are no rows."
        warnings.warn(f"{notice} The bundled parsers give them.", stacklevel=2)
    for own in reading.document.transitions or ():
        sides: Record = {"arg1": reading.joined([own.arg1]), "arg2": reading.joined([own.arg2])}
        row: Record = {"kind": own.kind, "sense": own.sense, "score": own.score}
        yield sides | row | _place(reading, [own.arg2])


_ROWS = {
    "units": _units,
    "connectives": _connectives,
    "causes": _causes,
    "transitions": _transitions,
}


def _span(span: Span) -> Record:
    return {name: getattr(span, name) for name in _SPAN}


def _context(reading: Reading, spans: Sequence[Span], before: int = 0) -> Record:
    return {"sentence": reading.around(spans, before), **_place(reading, spans)}


def _place(reading: Reading, spans: Sequence[Span]) -> Record:
    """That of the first span."""
    if not spans:
        return dict.fromkeys(_PLACE)
    start, is_extracted = spans[0].start_char, format_of(str(reading.document.id)) in _EXTRACTED
    block = next(iter(reading.blocks_in(start, spans[0].end_char)), None)
    return {
        "headings": " > ".join(reading.headings(start)) or None,
        "page": next(iter(reading.pages(start, start + 1)), None),
        "line": None if is_extracted else reading.line(start),
        "speaker": block and reading.speaker(block),
        "time": block and reading.time(block, start),
    }
