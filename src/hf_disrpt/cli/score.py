"""Score predictions against gold: DISRPT's tasks as its scorer does, or whole parses."""

import json
import warnings
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..core.tasks import PARSE_TASKS, RELATIONS
from ..formats.kinds import format_of
from ..metrics.counts import Scores, measures_of
from ..metrics.report import render_report
from ..metrics.scoring import score_sources
from ..storage.files import write_text
from .outputs import check_output
from .printing import print_table, tell
from .scoring import Row, add_scoring_options, files_of, print_note, print_rows, scoring_options

_SPAN_KEYS = ("precision", "recall", "f_score")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a file or a folder")
    parser.add_argument(
        "predicted", metavar="PRED", help="a file, or a folder with gold's file names"
    )
    add_scoring_options(parser)
    parser.add_argument("--by-document", action="store_true", help="also score each document")
    parser.add_argument(
        "--html", type=Path, metavar="OUT", help="also write a page of charts and errors"
    )


def run(options: Namespace) -> None:
    if options.html:
        # A page in one of the folders is an earlier report, which is not scored.
        is_page = format_of(options.html) == "html"
        inputs = map(Path, (options.gold, options.predicted))
        check_output(options.html, [path for path in inputs if not (is_page and path.is_dir())])
    settings = scoring_options(options, mistakes=bool(options.html))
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
        print_rows(header, [Row([scores[key] for key in keys], [scores])], options)
    for name, entry in files.items() if options.by_document else ():
        print_note(f"By document: {name}", options)
        print()
        _print_documents(entry, options.format)


def _print_parse(scores: Scores, options: Namespace) -> None:
    counts = [scores["gold_count"], scores["pred_count"]]
    rows = [Row([name, *counts, *values]) for name, values in measures_of(scores).items()]
    if inner := scores.get("within_sentences"):
        counts = [inner["gold_count"], inner["pred_count"]]
        rows.append(Row(["within sentences", *counts, *measures_of(inner)["overlap"]]))
    print_rows([scores["task"], "gold", "predicted", "precision", "recall", "F1"], rows, options)
    if implicit := scores.get("implicit"):
        note = (
            "{accuracy:.1%} of {gold_count:,} implicit senses; the commonest gets {commonest:.1%}"
        )
        print_note(note.format(**implicit), options)
    classes = {"gum": ", with GUM's classes", "disrpt": ", with DISRPT's labels as classes"}
    count = f"{scores['documents']:,} of {scores['gold_documents']:,} gold documents"
    print_note(f"{count}{classes.get(scores.get('classes', ''), '')}", options)


def _print_relations(scores: Scores, options: Namespace) -> None:
    accuracy, count = scores["labels_accuracy"], scores["labels_gold_count"]
    if options.published:
        print_rows(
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
            own = cells(f"{mean} mean of {files_of(group)}", group["task"], group[mean])
            rows.append(Row(own, [files[name] for name in members]))
    print_rows(["file", "task", "precision", "recall", "F1", "accuracy"], rows, options)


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
