"""`score` and `compare`, with their tables beside the published scores."""

import json
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import NamedTuple

from ..core.tasks import PARSE_TASKS, RELATIONS, TASKS
from ..formats.kinds import format_of
from ..metrics.comparison import compare
from ..metrics.counts import Options, Scores, measures_of
from ..metrics.published import SOURCES
from ..metrics.report import render_report
from ..metrics.scoring import score_sources
from ..storage.files import write_text
from .options import add_encoding_option, gathered, positive
from .outputs import check_output
from .printing import TABLE_STYLES, escaped, print_table, tell

_SPAN_KEYS = ("precision", "recall", "f_score")
_COMPARED = ("task", "documents", "A", "B", "B - A", "95% interval", "p")


class Row(NamedTuple):
    """`files` has the scores of the file that a row is about, or of those that it is a mean of."""

    cells: list[object]
    files: Sequence[Scores] = ()


def score_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a file or a folder")
    parser.add_argument(
        "predicted", metavar="PRED", help="a file, or a folder with gold's file names"
    )
    _add_scoring_options(parser)
    parser.add_argument("--by-document", action="store_true", help="also score each document")
    parser.add_argument(
        "--html", type=Path, metavar="OUT", help="also write a page of charts and errors"
    )


def run_score(options: Namespace) -> None:
    """Score predictions against gold: DISRPT's tasks as its scorer does, or whole parses."""
    if options.html:
        # A page in one of the folders is an earlier report, which is not scored.
        is_page = format_of(options.html) == "html"
        inputs = map(Path, (options.gold, options.predicted))
        check_output(options.html, [path for path in inputs if not (is_page and path.is_dir())])
    settings = _scoring_options(options, mistakes=bool(options.html))
    with warnings.catch_warnings(record=True) as caught:
        scores = score_sources(options.gold, options.predicted, options.task, settings)
    for note in (notes := [str(warning.message) for warning in caught]):
        tell("warning", note)
    files = scores.get("files", {Path(options.gold).name: scores})
    if options.html:
        flags = {
            "--skip-masked": settings.skip_masked,
            "--no-boundary-edu": settings.no_boundary_edu,
        }
        notes += [f"Scored with {flag}." for flag, is_given in flags.items() if is_given]
        write_text([render_report(scores, Path(options.gold).name, notes)], options.html)
        for entry in files.values():
            entry.pop("mistakes", None)
    if options.json:
        print(json.dumps(scores))
        return
    if "files" in scores:
        _print_folder(scores, options)
    elif scores["task"] in PARSE_TASKS:
        _print_parse(scores, options)
    elif scores["task"] == RELATIONS:
        _print_relations(scores, options)
    else:
        keys = ("task", "tok_count", "gold_count", "pred_count", *_SPAN_KEYS)
        header = ["task", "words", "gold", "predicted", "precision", "recall", "F1"]
        _print_rows(header, [Row([scores[key] for key in keys], [scores])], options)
    for name, entry in files.items() if options.by_document else ():
        _print_note(f"By document: {name}", options)
        print()
        _print_documents(entry, options.format)


def _print_parse(scores: Scores, options: Namespace) -> None:
    counts = [scores["gold_count"], scores["pred_count"]]
    rows = [Row([name, *counts, *values]) for name, values in measures_of(scores).items()]
    if inner := scores.get("within_sentences"):
        counts = [inner["gold_count"], inner["pred_count"]]
        rows.append(Row(["within sentences", *counts, *measures_of(inner)["overlap"]]))
    _print_rows([scores["task"], "gold", "predicted", "precision", "recall", "F1"], rows, options)
    if implicit := scores.get("implicit"):
        note = (
            "{accuracy:.1%} of {gold_count:,} implicit senses; the commonest gets {commonest:.1%}"
        )
        _print_note(note.format(**implicit), options)
    classes = {"gum": ", with GUM's classes", "disrpt": ", with DISRPT's labels as classes"}
    count = f"{scores['documents']:,} of {scores['gold_documents']:,} gold documents"
    _print_note(f"{count}{classes.get(scores.get('classes', ''), '')}", options)


def _print_relations(scores: Scores, options: Namespace) -> None:
    accuracy, count = scores["labels_accuracy"], scores["labels_gold_count"]
    if options.published:
        _print_rows(
            ["task", "gold", "accuracy"], [Row([RELATIONS, count, accuracy], [scores])], options
        )
        print()
    else:
        print(f"accuracy {100 * accuracy:.2f} on {count:,} relations\n")
    report = scores["labels_classification_report"]
    rows = [[label, *entry.values()] for label, entry in report.items() if isinstance(entry, dict)]
    print_table(["label", "precision", "recall", "F1", "gold"], rows, options.format)
    if scores["types"]:
        print()
        rows = [[name, *entry.values()] for name, entry in scores["types"].items()]
        print_table(["type", "accuracy", "gold"], rows, options.format)


def _print_folder(scores: Scores, options: Namespace) -> None:
    def cells(name: str, task: str, entry: Scores) -> list[object]:
        return [name, task, *map(entry.get, (*_SPAN_KEYS, "labels_accuracy"))]

    files = scores["files"]
    rows = [Row(cells(name, entry["task"], entry), [entry]) for name, entry in files.items()]
    for group in scores["means"]:
        # The published means are macro means.
        for mean, members in (("macro", group["files"]), ("micro", ())):
            own = cells(f"{mean} mean of {_files_of(group)}", group["task"], group[mean])
            rows.append(Row(own, [files[name] for name in members]))
    _print_rows(["file", "task", "precision", "recall", "F1", "accuracy"], rows, options)


def _print_documents(scores: Scores, style: str) -> None:
    columns = {"gold": "gold_count", "predicted": "pred_count"}
    if scores["task"] == RELATIONS:
        columns = {"gold": "labels_gold_count", "accuracy": "labels_accuracy"}
    elif "f_score" in scores:
        columns |= {"precision": "precision", "recall": "recall", "F1": "f_score"}
    else:
        columns |= {name: name for name in measures_of(scores)}
    rows = [[str(own["id"]), *map(own.get, columns.values())] for own in scores["by_document"]]
    print_table(["document", *columns], rows, style)


def compare_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD", help="a file or a folder")
    parser.add_argument("a", type=Path, metavar="A", help="one system's predictions, as for score")
    parser.add_argument("b", type=Path, metavar="B", help="the other's")
    _add_scoring_options(parser)
    parser.add_argument("--seed", type=_seed, default=0, help="of the random draws (default: 0)")


def _seed(text: str) -> int:
    return 0 if text == "0" else positive(text)


def run_compare(options: Namespace) -> None:
    """Compare two systems' predictions: the difference, its interval and a p-value."""
    paths = options.gold, options.a, options.b
    result = compare(*paths, options.task, _scoring_options(options), seed=options.seed)
    if options.json:
        print(json.dumps(result))
        return
    if measures := result.get("measures"):
        rows = [Row(_cells(name, result["task"], entry)) for name, entry in measures.items()]
    else:
        files = result.get("files", {options.gold.name: result})
        rows = [Row(_cells(name, entry["task"], entry), [entry]) for name, entry in files.items()]
        for mean in result.get("means", ()):
            cells = _cells(f"mean of {_files_of(mean)}", mean["task"], mean)
            rows.append(Row(cells, [files[name] for name in mean["files"]]))
        if len(result.get("means", ())) > 1:
            rows.append(Row(_cells(f"mean of all {len(files)}", "", result)))
    _print_rows(["measure" if measures else "file", *_COMPARED], rows, options)
    _print_note(f"A is {options.a}, and B is {options.b}.", options)


def _cells(name: str, task: str, entry: Scores) -> list[object]:
    low, high = entry["interval"]
    figures = (entry[key] for key in ("documents", "a", "b", "difference"))
    return [
        name,
        task,
        *figures,
        f"{100 * low:+.2f} to {100 * high:+.2f}",
        f"{entry['p_value']:.4f}",
    ]


def _add_scoring_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--task", choices=[*TASKS, *PARSE_TASKS], help="default: what the gold file is labelled for"
    )
    output = parser.add_mutually_exclusive_group()
    output.add_argument("--json", action="store_true", help="print JSON, on a scale from 0 to 1")
    output.add_argument(
        "--format", choices=TABLE_STYLES, default="text", help="of the tables (default: text)"
    )
    parser.add_argument(
        "--published", action="store_true", help="add the shared tasks' scores for test files"
    )
    parser.add_argument(
        "--no-boundary-edu", action="store_true", help="leave out sentence starts (.conllu only)"
    )
    parser.add_argument(
        "--skip-masked", action="store_true", help="leave out underscored documents"
    )
    parser.add_argument(
        "--labels",
        choices=["unified", "own"],
        help="map relation labels to the 17 first, or keep them (default: as the predictions need)",
    )
    add_encoding_option(parser)


def _scoring_options(flags: Namespace, *, mistakes: bool = False) -> Options:
    return gathered(
        Options, flags, unified_labels=flags.labels and flags.labels == "unified", mistakes=mistakes
    )


def _files_of(mean: Scores) -> str:
    """Such as "3 dev .tok"."""
    return " ".join(filter(None, [str(len(mean["files"])), mean["split"], f".{mean['format']}"]))


def _print_note(text: str, flags: Namespace) -> None:
    print(f"\n{escaped(text, flags.format)}")


def _print_rows(header: Sequence[str], rows: Sequence[Row], flags: Namespace) -> None:
    """With `--published`, each system that has a score for one of the rows gets a column."""
    found = [_published(row.files) for row in rows]
    systems = [system for system in SOURCES if any(system in scores for scores in found)]
    if not systems:
        print_table(header, [row.cells for row in rows], flags.format)
        if flags.published:
            _print_note("No scores are published for this. They are of DISRPT's test files.", flags)
        return
    cells = [
        [*row.cells, *map(scores.get, systems), _differences(row.files) if scores else ""]
        for row, scores in zip(rows, found, strict=True)
    ]
    print_table([*header, *systems, "not comparable"], cells, flags.format)
    sources = " ".join(f"{system}: {SOURCES[system]}." for system in systems)
    if any(system.endswith("2025") for system in systems):
        sources += " The scores of 2025 are on the final release, not on the sample of May 2025."
    _print_note(sources, flags)


def _published(files: Sequence[Scores]) -> Mapping[str, float]:
    """A mean is comparable only over the same corpora, so a system needs a score for each."""
    scores = [file.get("published", {}).get("scores", {}) for file in files]
    complete = (system for system in SOURCES if scores and all(system in own for own in scores))
    return {system: fmean(own[system] for own in scores) for system in complete}


def _differences(files: Sequence[Scores]) -> str:
    differences = [file["published"]["differences"] for file in files]
    if len(files) > 1 and any(differences):
        return f"{sum(map(bool, differences))} of the files"
    return "; ".join(differences[0])
