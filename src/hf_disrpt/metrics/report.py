"""Scores as one HTML page: a bar for each corpus, and confusion matrices."""

from collections import Counter
from pathlib import PurePath

from ..files import Record
from ..formats.templating import templates
from ..tasks import PARSE_TASKS, RELATIONS
from .counts import Scores, measures_of


def render_report(scores: Scores, name: str) -> str:
    """`scores` is what `score` returns, and `name` that of its gold file or folder."""
    template = templates().get_template("report.html")
    if scores.get("task") in PARSE_TASKS:
        bars = [(measure, values[2], False) for measure, values in measures_of(scores).items()]
        return template.render(charts=[{"title": f"F1, {name}", "bars": bars}], matrices=[])
    files: dict[str, Scores] = scores.get("files", {name: scores})
    charts, matrices = [], []
    for group in scores.get("means", ()):
        title = " ".join(filter(None, [group["split"], f".{group['format']}"]))
        members = {PurePath(file).stem: files[file] for file in group["files"]}
        key, measure = _measure(group["task"])
        bars = [(file, entry[key], False) for file, entry in members.items()]
        bars += [(f"{mean} mean", group[mean][key], True) for mean in ("macro", "micro")]
        charts.append({"title": f"{measure}, {title}", "bars": bars})
        if len(members) > 1 and group["task"] == RELATIONS:
            matrices.append(_matrix(f"all {title} files", list(members.values())))
    if "files" not in scores:
        charts += _file_charts(scores, name)
    matrices += [
        _matrix(PurePath(file).name, [entry])
        for file, entry in files.items()
        if entry["task"] == RELATIONS or "files" not in scores
    ]
    return template.render(charts=charts, matrices=matrices)


def _measure(task: str) -> tuple[str, str]:
    if task == RELATIONS:
        return "labels_accuracy", "Relation accuracy"
    return "f_score", f"{task.capitalize()} F1"


def _file_charts(scores: Scores, name: str) -> list[Record]:
    key, measure = _measure(scores["task"])
    bars = [(name, scores[key], True)]
    if scores["task"] != RELATIONS:
        bars += [(part, scores[part], False) for part in ("precision", "recall")]
        return [{"title": measure, "bars": bars}]
    bars += [(kind, entry["accuracy"], False) for kind, entry in scores["types"].items()]
    report = scores["labels_classification_report"]
    labels = [(label, report[label]["f1-score"], False) for label in scores["confusion"]]
    return [{"title": measure, "bars": bars}, {"title": "F1 by label", "bars": labels}]


def _matrix(title: str, entries: list[Scores]) -> Record:
    rows: dict[str, Counter[str]] = {}
    for entry in entries:
        for gold, counts in entry["confusion"].items():
            rows.setdefault(gold, Counter()).update(counts)
    only_predicted = {label for counts in rows.values() for label in counts} - rows.keys()
    columns = [*sorted(rows), *sorted(only_predicted)]
    return {"title": title, "rows": dict(sorted(rows.items())), "columns": columns}
