"""Scores as one HTML page: a bar for each corpus, and confusion matrices that open their errors."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise
from pathlib import PurePath

from ..core.document import Document, Relation
from ..core.tasks import PARSE_TASKS, RELATIONS
from ..formats.disrpt.rels import sentences_around, source_row
from ..formats.lines import spelt_out
from ..storage.files import Record
from ..text.words import Offsets
from ..uses.views.templating import templates
from .counts import Scores, main_measure, measures_of

Marks = Mapping[str, Sequence[Offsets]]  # stretches of a text, by their role
Piece = tuple[str, str]  # a text and its role, which is "" for context

_WORDS_AROUND = 12
_LONGEST_PIECE = 600
_GAP = (" […] ", "")


@dataclass(frozen=True)
class Mistake:
    """A wrong label with the text around it. `place` says where to find it in the gold file."""

    gold: str
    predicted: str
    place: str
    pieces: list[Piece]


def word_mistakes(document: Document, gold: str, predicted: str) -> Iterator[Mistake]:
    """`gold` and `predicted` have a tag for each word."""
    words = document.words
    for n, (ours, theirs) in enumerate(zip(gold, predicted, strict=True)):
        if ours != theirs:
            around = words[max(0, n - _WORDS_AROUND) : n + _WORDS_AROUND + 1]
            pieces = excerpt(document, {"word": [words[n]]}, [(around[0][0], around[-1][1])])
            yield Mistake(ours, theirs, f"{document.id}, word {n + 1}", pieces)


def relation_mistake(document: Document, relation: Relation, gold: str, predicted: str) -> Mistake:
    """The context is the units' own sentences, since a `.rels` file quotes no more."""
    units = relation.source, relation.target
    sentences = [document.word_span(*s) for unit in units for s in sentences_around(document, unit)]
    roles = ("dependent", "head") if relation.directed else ("first", "second")
    marks = {
        role: [(span.start_char, span.end_char) for span in unit]
        for role, unit in zip(roles, units, strict=True)
    }
    line = f", line {row.number}" if (row := source_row(relation)) else ""
    pieces = excerpt(document, marks, [(span.start_char, span.end_char) for span in sentences])
    return Mistake(gold, predicted, f"{document.id}{line}", pieces)


def excerpt(document: Document, marks: Marks, context: Iterable[Offsets] = ()) -> list[Piece]:
    """The marked text and its context, in order. Whatever is left out between them shows."""
    stretches = [(span, role) for role, spans in marks.items() for span in spans]
    stretches += [(span, "") for span in context]
    pieces: list[Piece] = []
    for start, end in pairwise(sorted({edge for span, _ in stretches for edge in span})):
        text = document.text[start:end]
        role = next((role for (a, b), role in stretches if a <= start and end <= b), None)
        if len(text) > _LONGEST_PIECE:
            text = f"{text[: _LONGEST_PIECE // 3]}{_GAP[0]}{text[-_LONGEST_PIECE // 3 :]}"
        pieces.append(_GAP if role is None and text.strip() else (text, role or ""))
    return pieces


def render_report(scores: Scores, name: str, notes: Sequence[str]) -> str:
    """`scores` comes from the option `mistakes`, and `name` is that of its gold file or folder.

    `notes` has whatever changes the meaning of the numbers.
    """
    if "files" not in scores:
        charts = _file_charts(scores, name)
        groups = [_group(name, {name: scores})] if "confusion" in scores else []
    else:
        charts, groups = [], []
        for mean in scores["means"]:
            title = " ".join(filter(None, [mean["split"], f".{mean['format']}"]))
            files = {file: scores["files"][file] for file in mean["files"]}
            key, measure = _measure(mean["task"])
            bars = [(PurePath(file).stem, entry[key], False) for file, entry in files.items()]
            bars += [(f"{kind} mean", mean[kind][key], True) for kind in ("macro", "micro")]
            charts.append({"title": f"{measure}, {title}", "bars": bars})
            groups.append(_group(f"all {title} files, {mean['task']}", files))
    template = templates().get_template("report.html")
    return template.render(charts=charts, groups=groups, notes=notes, spelt_out=spelt_out)


def _measure(task: str) -> tuple[str, str]:
    title = "Relation accuracy" if task == RELATIONS else f"{task.capitalize()} F1"
    return main_measure(task), title


def _file_charts(scores: Scores, name: str) -> list[Record]:
    key, measure = _measure(scores["task"])
    bars, more = [(name, scores[key], True)], {}
    if scores["task"] in PARSE_TASKS:
        bars = [(part, values[2], False) for part, values in measures_of(scores).items()]
        measure = f"F1, {name}"
    elif scores["task"] == RELATIONS:
        bars += [(kind, entry["accuracy"], False) for kind, entry in scores["types"].items()]
        report = scores["labels_classification_report"]
        more["F1 by label"] = [(x, report[x]["f1-score"], False) for x in scores["confusion"]]
    else:
        bars += [(part, scores[part], False) for part in ("precision", "recall")]
    if "by_document" in scores:
        more[f"By document: {key}"] = [(d["id"], d[key], False) for d in scores["by_document"]]
    return [{"title": title, "bars": own} for title, own in {measure: bars, **more}.items()]


def _group(title: str, files: dict[str, Scores]) -> Record:
    """The matrices of files that belong together, and their errors by cell and then by file.

    The page holds each error once. The matrix of all files opens a whole cell, and that of one file
    only its part.
    """
    cells: dict[tuple[str, str], dict[int, list[Mistake]]] = {}
    for number, entry in enumerate(files.values()):
        for mistake in entry["mistakes"]:
            cell = cells.setdefault((mistake.gold, mistake.predicted), {})
            cell.setdefault(number, []).append(mistake)
    matrices = [_matrix(title, list(files.values()), "")] if len(files) > 1 else []
    matrices += [
        _matrix(PurePath(file).name, [entry], f"-{number}")
        for number, (file, entry) in enumerate(files.items())
    ]
    numbers = {cell: number for number, cell in enumerate(cells)}
    return {"files": list(files), "matrices": matrices, "cells": cells, "numbers": numbers}


def _matrix(title: str, entries: list[Scores], part: str) -> Record:
    rows: dict[str, Counter[str]] = {}
    for entry in entries:
        for gold, counts in entry["confusion"].items():
            rows.setdefault(gold, Counter()).update(counts)
    only_predicted = {label for counts in rows.values() for label in counts} - rows.keys()
    columns = [*sorted(rows), *sorted(only_predicted)]
    return {"title": title, "rows": dict(sorted(rows.items())), "columns": columns, "part": part}
