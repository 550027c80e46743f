"""Where the commands write parses: to standard output, to a file, or to a file for each."""

import os
import re
import sys
import warnings
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, count
from pathlib import Path

import regex

from ..core.document import Document
from ..formats.kinds import WRITERS, format_of
from ..formats.lines import printable
from ..formats.tables.table_reading import TABLE_FORMATS
from ..formats.tables.table_writing import format_csv, write_table
from ..storage.extras import require
from ..storage.files import Record, check_writable, write_text
from ..uses.tables import columns_of, rows_of
from .inputs import is_read_in_folders
from .printing import Errors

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

    def check(self) -> None:
        """Refuse flags that do not go together."""
        kind = self.kind
        if kind not in FORMATS:
            raise ValueError(f"No format goes with .{kind}. Give --format: {', '.join(FORMATS)}.")
        if self.table and kind not in TABLE_FORMATS:
            raise ValueError(f"--table is for {', '.join(TABLE_FORMATS)}, and not for {kind}.")
        if kind in ("xlsx", "parquet") and not self.output:
            raise ValueError(f"The format {kind} needs a file, such as -o table.{kind}.")
        if kind == "xlsx":
            require("documents", "openpyxl")
        if self.label is not None and self.table not in (None, "relations"):
            raise ValueError("--label can only choose relations. It goes with --table relations.")
        if self.is_search and (kind not in _SEARCHABLE or self.table == "documents"):
            raise ValueError(
                "--label and --min-score choose relations or rows. They go with any table but "
                "documents, and with the formats text, json and html."
            )
        Document("").find(min_score=self.min_score)  # refuses a score that is out of range

    def save(self, documents: Iterable[Document]) -> None:
        kind, path = self.kind, self.output
        search: Record = {"label": self.label, "min_score": self.min_score}
        if kind in TABLE_FORMATS:
            table = self.table or ("relations" if self.is_search else "documents")
            rows = rows_of(documents, table, **search, is_typed=kind == "parquet")
            if path:
                write_table(rows, columns_of(table), path, kind)
            else:
                self.put(format_csv(rows, columns_of(table), kind))
        elif not self.is_search:
            self.put(WRITERS[kind](documents))
        elif kind == "text":
            self.put(_matches(rows_of(documents, "relations", **search)))
        else:  # a tree would bring the other relations back
            found = (replace(d, relations=d.find(**search), tree=None) for d in documents)
            self.put(WRITERS[kind](found))

    def put(self, texts: Iterable[str]) -> None:
        if self.output:
            write_text(texts, self.output)
            return
        for text in texts:
            if sys.stdout.isatty():  # which would write the rest of such a line over its start
                text = re.sub(r"\r(?!\n)|[\v\f\x85]", "\n", text)
            sys.stdout.write(text)
            sys.stdout.flush()


def _matches(rows: Iterable[Record]) -> Iterator[str]:
    for row in rows:
        score = "" if row["score"] is None else f" ({row['score']:.2f})"
        place = f"{row['file']}: {row['id']}" if "file" in row else row["id"]
        line = f"{place}: {row['label']}{score}: {row['source']} -> {row['target']}"
        yield printable(line) + "\n"


def check_output(output: Path, inputs: Iterable[Path], text_field: str | None = None) -> None:
    """Refuse an output that cannot be written, or that is also an input."""
    if output.is_dir():
        raise ValueError(f"{output} is a folder. Name the file to write.")
    check_writable(output)
    for path in filter(Path.exists, inputs if output.is_file() else []):
        if output.samefile(path):
            raise ValueError(f"{output} is also an input. Write to another file.")
        if path.resolve() in output.resolve().parents and is_read_in_folders(output, text_field):
            raise ValueError(f"{output} is also an input, as a file of {path}. Write to another.")


class OutputFolder:
    """Gives each source a file that is neither another's nor an input."""

    def __init__(self, path: Path, inputs: Collection[Path] = ()) -> None:
        self.path, self._inputs = path, {file.resolve() for file in inputs}
        self._sources, self._parents = dict[str, object](), dict[str, Path]()
        self._kept = list[Path]()

    def file(self, name: Path | str, source: object) -> Path:
        target = self._distinct(self.path / name)
        key = str(target).casefold()  # some disks do not tell upper from lower case
        if key in self._sources:
            other = self._sources[key]
            raise ValueError(f"{source} and {other} would both be {target}. Rename one.")
        if target.resolve() in self._inputs:
            raise ValueError(f"{source} would replace the input {target}.")
        self._sources[key] = source
        return target

    def write_draft(self, documents: Iterable[Document], kind: str, target: Path) -> None:
        """A file that is already there stays, as someone may have corrected it."""
        text = "".join(WRITERS[kind](documents))
        if not target.exists():
            write_text([text], target)
        elif target.read_bytes() != text.encode():
            self._kept.append(target)

    def warn_of_kept(self) -> None:
        if kept := self._kept:
            message = f"Kept {len(kept)} files that were there and differ from the new parses"
            warnings.warn(f"{message}, such as {kept[0]}. Delete any to replace.", stacklevel=2)

    def _distinct(self, target: Path) -> Path:
        """rstWeb knows a file by its name alone, and replaces an earlier one of that name."""
        if target.suffix not in (".rs3", ".rs4"):
            return target
        numbered = (f"{target.stem}-{number}{target.suffix}" for number in count(2))
        names = chain([target.name, "-".join(target.relative_to(self.path).parts)], numbered)
        own = target.parent
        return own / next(n for n in names if self._parents.setdefault(n.casefold(), own) == own)


def is_folder(output: Path) -> bool:
    return output.is_dir() or not (output.suffix or output.exists())


def safe_name(document: Document) -> str:
    """An id is the user's text, and must not lead out of the folder."""
    name = "" if document.id is None else str(document.id)
    return regex.sub(r"[^\w .+-]", "_", name).strip(". ")[-60:]


def write_tree_files(
    documents: Iterable[Document], folder: Path, kind: str, inputs: Sequence[str], errors: Errors
) -> None:
    """A file for each parse."""
    output = OutputFolder(folder)
    for number, document in enumerate(documents, start=1):
        source = f"Text {number}" if document.id is None else document.id
        if not document.edus:
            warnings.warn(f"{source} has no text, so it gets no file.", stacklevel=2)
            continue
        with errors.of(source):
            target = output.file(f"{_name(document, inputs) or number}.{kind}", source)
            output.write_draft([document], kind, target)
    output.warn_of_kept()


def _name(document: Document, inputs: Sequence[str]) -> str:
    """A file's own name, in the same subfolder as it was in its input. Any other gets its id."""
    if isinstance(document.id, str) and os.path.isfile(document.id):  # noqa: PTH113, never raises
        path = Path(document.id)
        for given in filter(path.is_relative_to, inputs):
            if ".." not in (within := path.relative_to(given)).parts:
                return str(within.with_name(path.stem)) if within.name else path.stem
    return safe_name(document)
