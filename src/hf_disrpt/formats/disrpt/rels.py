"""DISRPT's `.rels` files: one relation a row, between two units given as word numbers."""

import glob
import re
import warnings
from bisect import bisect_right
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from operator import itemgetter
from pathlib import Path

from ...core.document import Document, Origin, Relation, Span, set_sentences
from ...core.trees import join_same_units, reconciled
from ...corpora.registry import corpus_of
from ...text.words import split_words
from ..lines import FormatError, line_end
from .rels_rows import COLUMNS, GAP, Parts, Row, format_parts, read_rows
from .tokens import cell, document_name, read_tokens

# How many such rows DISRPT's own files have, in either edition. No user can mend those.
_PUBLISHED_STRAY_ROWS: dict[str, tuple[int, ...]] = {
    "eng.dep.scidtb_train": (2,), "eng.erst.gum_train": (3,), "eng.rst.gum_dev": (328,),
    "eng.rst.gum_test": (301,), "eng.rst.rstdt_dev": (34,), "eng.rst.rstdt_test": (44,),
    "eus.rst.ert_dev": (5,), "eus.rst.ert_test": (2, 3), "eus.rst.ert_train": (19,),
    "fas.rst.prstc_test": (2,), "fas.rst.prstc_train": (19,), "nld.rst.nldt_train": (4,),
    "rus.rst.rrt_dev": (22,), "rus.rst.rrt_test": (15,), "zho.dep.scidtb_dev": (261,),
    "zho.dep.scidtb_test": (192,), "zho.dep.scidtb_train": (716,), "zho.rst.gcdt_dev": (1,),
    "zho.rst.gcdt_train": (11,),
}  # fmt: skip


@dataclass
class TypedOrigin(Origin):
    """A relation from a file of another format, which says what its `rel_type` would."""

    type: str


def read_rels(
    path: Path, texts: Sequence[Document] = (), encoding: str = "utf-8"
) -> list[Document]:
    """Read relations onto copies of `texts`, by id. Other documents get the text of their rows."""
    documents = documents_of_rows(read_rows(path, encoding), texts)
    if texts and (strangers := [str(doc.id) for doc in documents if doc._origin is None]):
        found = f"the token file lacks {len(strangers)} of its documents, such as {strangers[0]}"
        warnings.warn(f"{path}: {found}. Their text is taken from the rows.", stacklevel=2)
    _check_texts(path, [doc for doc in documents if doc._origin and not doc.masked])
    _check_units(path, [doc for doc in documents if doc.edus])
    return documents


def documents_of_rows(all_rows: Iterable[Row], texts: Sequence[Document] = ()) -> list[Document]:
    grouped: dict[str, list[Row]] = {}
    for row in all_rows:
        grouped.setdefault(row.cells["doc"].strip(), []).append(row)
    by_id = {text.id: text for text in texts}
    documents = []
    for name, rows in grouped.items():
        if name in by_id:
            document = replace(by_id[name])
            places = {unit: unit[0] for row in rows for unit in units_of(row)}
        else:
            document, places = rebuild(name, rows)
            document.corpus = corpus_of(rows[0].file.path)
        document.relations = [
            _relation(document, row, [places[unit] for unit in units_of(row)]) for row in rows
        ]
        documents.append(document)
    return documents


def _check_texts(path: Path, documents: list[Document]) -> None:
    """Warn of a token file that does not belong. Gold data itself has a few differences."""
    count, lines = 0, []
    for document in documents:
        for row in _rows(document.relations):
            for parts, text in units_of(row):
                count += 1
                if _letters(_words(document, parts)) != _letters(text):
                    lines.append(row.number)
    if len(lines) > count / 4:
        found = f"{len(lines)} of {count} units differ from the token file"
        warnings.warn(f"{path}: {found}, first on line {min(lines)}.", stacklevel=3)


def _check_units(path: Path, documents: list[Document]) -> None:
    """Warn of rows that a correction to the token file's boundaries has left behind."""
    lines = []
    for document in documents:
        units = set(map(document.word_range, document.edus))
        rows = _rows(document.relations)
        lines += [row.number for row in rows if not units >= {*row.units[0], *row.units[1]}]
    if lines and len(lines) not in _PUBLISHED_STRAY_ROWS.get(path.stem.lower(), ()):
        found = f"{len(lines)} rows join a unit that the token file does not have"
        advice = "If you have moved a boundary, correct those rows too."
        warnings.warn(f"{path}: {found}, first on line {min(lines)}. {advice}", stacklevel=3)


def _rows(relations: Iterable[Relation]) -> list[Row]:
    return [row for row in map(source_row, relations) if row]


def _letters(text: str) -> str:
    return re.sub(r"\W+", "", text).lower()


def texts_beside(path: Path, encoding: str = "utf-8") -> list[Document]:
    """The documents of the token file that has the same name as a `.rels` file, if there is one."""
    for suffix in (".conllu", ".tok"):
        for beside in sorted(path.parent.glob(f"{glob.escape(path.stem)}.*")):
            if beside.name.lower() == f"{path.stem}{suffix}".lower():
                return read_tokens(beside, encoding)
    return []


def _relation(document: Document, row: Row, units: list[Parts]) -> Relation:
    last = max((end for parts in units for _, end in parts), default=0)
    if last > len(document.words):
        cause = f"word {last} is past the end of {document.id}: the token file has only"
        raise FormatError(row.file.path, row.number, f"{cause} {len(document.words)}.")
    source, target = (tuple(document.word_span(*part) for part in parts) for parts in units)
    direction = row.cells["dir"].strip()
    if direction == "1<2":
        source, target = target, source
    relation = Relation(source, target, direction != "_", row.cells["label"], _origin=row)
    relation.fine_label, row.meaning = _fine_label(row), _meaning(document, relation)
    return relation


def _fine_label(row: Row) -> str | None:
    return row.cells["orig_label"].strip().strip("_") or None


def _meaning(document: Document, relation: Relation) -> tuple[object, ...]:
    sides = (relation.source, relation.target)
    spans = [[(span.start_char, span.end_char, span.text) for span in side] for side in sides]
    return document.id, relation.directed, *spans


def source_row(relation: Relation) -> Row | None:
    """The row that a relation was read from."""
    return relation._origin if isinstance(relation._origin, Row) else None


def rows_in_order(documents: Iterable[Document]) -> list[tuple[Document, Relation, Row]]:
    """The same as `in_file_order`, for the relations that were read from rows."""
    return [(d, r, row) for d, r in in_file_order(documents) if (row := source_row(r))]


def type_of(relation: Relation) -> str | None:
    """A row's `rel_type`, such as "explicit", where it gives one."""
    if isinstance(relation._origin, TypedOrigin):
        return relation._origin.type
    row = source_row(relation)
    kind = row.cells.get("rel_type", "").strip().lower() if row else ""
    return None if kind in ("", "_", "none", "unknown") else kind


def in_file_order(documents: Iterable[Document]) -> list[tuple[Document, Relation]]:
    """Every relation that belongs in a `.rels` file, in the order of its rows."""
    pairs = [(doc, relation) for doc in documents for relation in join_same_units(doc.relations)]
    rows = _rows(relation for _, relation in pairs)
    if len(rows) < len(pairs) or len({row.file for row in rows}) > 1:
        return pairs
    # A document's rows can resume after another's. Restore that, unless the user has reordered.
    as_read = [pairs[n] for n in sorted(range(len(rows)), key=lambda n: rows[n].number)]
    rank = {key: i for i, key in enumerate(dict.fromkeys(id(doc) for doc, _ in as_read))}
    regrouped = sorted(as_read, key=lambda pair: rank[id(pair[0])])
    return as_read if all(a is b for a, b in zip(regrouped, pairs, strict=True)) else pairs


def format_rels(documents: Iterable[Document]) -> Iterator[str]:
    documents = list(map(reconciled, documents))
    names = {id(doc): document_name(doc, number) for number, doc in enumerate(documents, start=1)}
    new = Counter(names[id(d)] for d in documents if not all(map(source_row, d.relations)))
    if shared := [name for name, count in new.items() if count > 1]:
        raise ValueError(f"Several documents have the id {shared[0]}, and .rels would merge them.")
    pairs = in_file_order(documents)
    files = [row.file for row in _rows(relation for _, relation in pairs)]
    same_layout = bool(files) and all(file.columns == files[0].columns for file in files)
    columns = files[0].columns if same_layout else list(COLUMNS)
    text = "".join(files[0].head) if same_layout else "\t".join(columns) + "\n"
    newline = line_end(text)[:2] if line_end(text).startswith("\r\n") else line_end(text)[:1]
    for document, relation in pairs:
        yield text if line_end(text) else text + newline
        # A row is written as it was, if at most its label has changed.
        if (row := source_row(relation)) and row.meaning == _meaning(document, relation):
            cells, end = row.written or row.cells, line_end(row.line) + "".join(row.blank_lines)
        else:
            row = None
            cells, end = _new_cells(document, names[id(document)], relation), newline
        cells = {**cells, "label": cell(relation.label)}
        if relation.fine_label not in (None, row and _fine_label(row)):
            cells["orig_label"] = cell(relation.fine_label or "_")
        text = "\t".join(cells.get(column, "_") for column in columns) + end
    yield text


def _new_cells(document: Document, name: str, relation: Relation) -> dict[str, str]:
    if source_row(relation) and document._origin is None:
        raise ValueError(
            f"Document {name} holds only the words that its .rels file quotes, so a changed "
            "relation has no word numbers. Put the relation on the document of the token file."
        )
    units, direction = in_text_order(relation)
    cells = {"doc": name, "dir": direction, "rel_type": type_of(relation) or "unknown"}
    for n, unit in enumerate(units, start=1):
        parts = tuple(document.word_range(span) for span in unit)
        sentences = sentences_around(document, unit) or parts
        cells[f"unit{n}_toks"], cells[f"s{n}_toks"] = format_parts(parts), format_parts(sentences)
        cells[f"unit{n}_txt"] = _words(document, parts)
        cells[f"unit{n}_sent"] = _words(document, sentences)
        cells[f"u{n}_raw"] = cell(f" {GAP} ".join(span.text for span in unit))
    return cells


def in_text_order(relation: Relation) -> tuple[list[tuple[Span, ...]], str]:
    """A relation's two units as a row has them, and the row's direction."""
    units = [relation.source, relation.target]
    flipped = all(units) and units[1][0].start_char < units[0][0].start_char
    direction = "_" if not relation.directed else "1<2" if flipped else "1>2"
    return units[::-1] if flipped else units, direction


def sentences_around(document: Document, unit: tuple[Span, ...]) -> Parts:
    if not unit or not document.sentences:
        return ()
    first, last = (
        document.sentences[max(0, bisect_right(document.sentences, offset, key=itemgetter(0)) - 1)]
        for offset in (min(s.start_char for s in unit), max(s.end_char for s in unit) - 1)
    )
    return (document.word_range((first[0], last[1])),)


def _words(document: Document, parts: Parts) -> str:
    texts = (" ".join(document.text[a:b] for a, b in document.words[i:j]) for i, j in parts)
    return cell(f" {GAP} ".join(texts)) or "_"


# A unit's word numbers with its text. The same numbers can come with another spelling.
Unit = tuple[Parts, str]


def units_of(row: Row) -> tuple[Unit, Unit]:
    return (row.units[0], row.cells["unit1_txt"]), (row.units[1], row.cells["unit2_txt"])


def rebuild(name: str, rows: Sequence[Row]) -> tuple[Document, dict[Unit, Parts]]:
    """The words that the rows quote, in order, and where each unit lies among them."""
    units = dict.fromkeys(unit for row in rows for unit in units_of(row))
    sentences = dict.fromkeys(
        (parts, row.cells[column])
        for row in rows
        for parts, column in zip(row.sentences, ("unit1_sent", "unit2_sent"), strict=True)
    )
    known: dict[int, str] = {}
    for unit in units:
        known.update({n: form for n, form in _numbered(*unit).items() if n not in known})
    sentence_edges: set[int] = set()
    for parts, text in sentences:
        words = _numbered(parts, text)
        if words and all(known.get(n, form) == form for n, form in words.items()):
            known.update(words)
            sentence_edges.update(edge for part in parts for edge in part)

    # A unit whose text is not split as its numbers say (Thai, raw text) keeps its own words.
    blocks: list[tuple[int, int, list[str], Unit | None]] = [
        (n, 0, [form], None) for n, form in known.items()
    ]
    for unit in units:
        if not all(n in known for n in _numbers(unit[0])):
            blocks += [(start, -1, forms, unit) for start, forms in _own_words(*unit)]

    forms: list[str] = []
    index_of, own, starts = {}, dict[Unit, Parts](), {0}
    for number, _, block, owner in sorted(blocks, key=lambda block: block[:2]):
        if owner:
            own[owner] = (*own.get(owner, ()), (len(forms), len(forms) + len(block)))
        else:
            index_of[number] = len(forms)
            if number in sentence_edges:
                starts.add(len(forms))
        forms += block
    document = Document.from_words(forms, id=name)
    if sentence_edges:
        set_sentences(document, sorted(starts))
    return document, {
        unit: own.get(unit) or tuple((index_of[a], index_of[b - 1] + 1) for a, b in unit[0])
        for unit in units
    }


def _numbers(parts: Parts) -> Iterator[int]:
    return (number for start, end in parts for number in range(start, end))


def _numbered(parts: Parts, text: str) -> dict[int, str]:
    """Each word by its number, or nothing if the text has another count of words."""
    forms = [form for form in text.split(" ") if form not in ("", GAP)]
    if len(forms) != sum(end - start for start, end in parts):
        return {}
    return dict(zip(_numbers(parts), forms, strict=True))


def _own_words(parts: Parts, text: str) -> Iterator[tuple[int, list[str]]]:
    pieces = text.split(GAP)
    if len(pieces) != len(parts):
        parts, pieces = parts[:1], [" ".join(pieces)]
    for (start, _), piece in zip(parts, pieces, strict=True):
        yield start, [piece[a:b] for a, b in split_words(piece)] or ["_"]


def with_relations(texts: Sequence[Document], related: Sequence[Document]) -> list[Document]:
    """Every document once, in the token file's order: some have no relation row."""
    by_id = {document.id: document for document in related}
    return [*(by_id.pop(text.id, text) for text in texts), *by_id.values()]
