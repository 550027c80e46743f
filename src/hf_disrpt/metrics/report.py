"""Scores as one HTML page: a bar for each corpus, and confusion matrices that open their errors."""

from collections import Counter
from collections.abc import Sequence
from pathlib import PurePath

from ..core.tasks import PARSE_TASKS, RELATIONS
from ..formats.lines import spelt_out
from ..storage.files import Record
from ..uses.views.templating import templates
from .counts import Scores, main_measure, measures_of
from .mistakes import Mistake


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
