"""What `parse` writes: whole parses, a table of them, or the relations that a search finds."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path

from ..core.document import Document, Relation
from ..formats.kinds import WRITERS, format_of
from ..formats.lines import printable
from ..formats.tables.table_reading import TABLE_FORMATS
from ..formats.tables.table_writing import format_csv, write_table
from ..storage.extras import require
from ..storage.files import Record, write_text
from ..uses.tables import columns_of, rows_of

Writer = Callable[[Iterable[Document]], Iterable[str]]
Save = Callable[[Iterable[Document]], None]

FORMATS = (*WRITERS, *TABLE_FORMATS)
_SEARCHABLE = ("text", "json", "html", *TABLE_FORMATS)


@dataclass(frozen=True, kw_only=True)
class Outputs:
    """The flags that say what to write, and where."""

    format: str | None = None
    output: Path | None = None
    table: str | None = None
    label: Sequence[str] | None = None
    min_score: float | None = None

    @property
    def kind(self) -> str:
        kind = self.format or format_of(self.output or "")
        return kind if kind not in ("", "md") else "csv" if self.table else "text"

    @property
    def is_search(self) -> bool:
        return self.label is not None or self.min_score is not None

    def find(self, document: Document) -> list[Relation]:
        return document.find(label=self.label, min_score=self.min_score)

    def rows(self, documents: Iterable[Document], table: str) -> Iterator[Record]:
        search: Record = {"label": self.label, "min_score": self.min_score}
        return rows_of(documents, table, **search, is_typed=self.kind == "parquet")


def saver(outputs: Outputs, writer: Writer | None = None) -> Save:
    """A function that writes the parses. Flags that do not go together are refused at once."""
    kind, path = outputs.kind, outputs.output
    if writer:
        return lambda documents: _put(writer(documents), path)
    _check(outputs)
    if kind not in TABLE_FORMATS:
        return lambda documents: _put(_formatted(documents, outputs), path)
    table = outputs.table or ("relations" if outputs.is_search else "documents")

    def save(documents: Iterable[Document]) -> None:
        rows = outputs.rows(documents, table)
        columns = columns_of(table)
        if path:
            write_table(rows, columns, path, kind)
        else:
            _put(format_csv(rows, columns, kind), None)

    return save


def _check(outputs: Outputs) -> None:
    kind = outputs.kind
    if kind not in FORMATS:
        raise ValueError(f"No format goes with .{kind}. Give --format: {', '.join(FORMATS)}.")
    if outputs.table and kind not in TABLE_FORMATS:
        raise ValueError(f"--table is for {', '.join(TABLE_FORMATS)}, and not for {kind}.")
    if kind in ("xlsx", "parquet") and not outputs.output:
        raise ValueError(f"The format {kind} needs a file, such as -o table.{kind}.")
    if kind == "xlsx":
        require("documents", "openpyxl")
    if outputs.label is not None and outputs.table not in (None, "relations"):
        raise ValueError("--label can only choose relations. It goes with --table relations.")
    if outputs.is_search and (kind not in _SEARCHABLE or outputs.table == "documents"):
        raise ValueError(
            "--label and --min-score choose relations or rows. They go with any table but "
            "documents, and with the formats text, json and html."
        )
    outputs.find(Document(""))  # refuses a score that is out of range


def _formatted(documents: Iterable[Document], outputs: Outputs) -> Iterable[str]:
    if outputs.is_search and outputs.kind == "text":
        return _matches(outputs.rows(documents, "relations"))
    if outputs.is_search:  # a tree would bring the other relations back
        documents = (replace(d, relations=outputs.find(d), tree=None) for d in documents)
    return WRITERS[outputs.kind](documents)


def _matches(rows: Iterable[Record]) -> Iterator[str]:
    for row in rows:
        score = "" if row["score"] is None else f" ({row['score']:.2f})"
        place = f"{row['file']}: {row['id']}" if "file" in row else row["id"]
        line = f"{place}: {row['label']}{score}: {row['source']} -> {row['target']}"
        yield printable(line) + "\n"


def _put(texts: Iterable[str], path: Path | None) -> None:
    if path:
        write_text(texts, path)
        return
    for text in texts:
        # A terminal would write the rest of such a line over its start.
        sys.stdout.write(
            re.sub(r"\r(?!\n)|[\v\f\x85]", "\n", text) if sys.stdout.isatty() else text
        )
        sys.stdout.flush()
