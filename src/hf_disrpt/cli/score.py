"""Score predictions against gold: DISRPT's tasks as its scorer does, or whole parses."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..files import write_text
from ..jobs.parsing import check_output
from ..metrics.counts import Scores, measures_of
from ..metrics.report import render_report
from ..metrics.scoring import score
from ..tasks import PARSE_TASKS, RELATIONS, TASKS
from .options import add_encoding_option
from .printing import print_table

_SPAN_KEYS = ("precision", "recall", "f_score")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gold", metavar="GOLD", help="a file or a folder")
    parser.add_argument(
        "predicted", metavar="PRED", help="a file, or a folder with gold's file names"
    )
    parser.add_argument(
        "--task", choices=[*TASKS, *PARSE_TASKS], help="default: what the gold file is labelled for"
    )
    parser.add_argument("--html", type=Path, metavar="OUT", help="also write a page of charts")
    parser.add_argument("--json", action="store_true", help="print JSON, on a scale from 0 to 1")
    parser.add_argument(
        "--no-boundary-edu", action="store_true", help="leave out sentence starts (.conllu only)"
    )
    parser.add_argument(
        "--skip-masked", action="store_true", help="leave out underscored documents"
    )
    parser.add_argument(
        "--labels", choices=["unified", "own"], help="unified: map relation labels to the 17 first"
    )
    add_encoding_option(parser)


def run(options: Namespace) -> None:
    if options.html:
        check_output(options.html, [Path(options.gold), Path(options.predicted)])
    scores = score(
        options.gold,
        options.predicted,
        task=options.task,
        no_boundary_edu=options.no_boundary_edu,
        skip_masked=options.skip_masked,
        encoding=options.encoding,
        unified_labels=options.labels == "unified",
    )
    if options.html:
        write_text([render_report(scores, Path(options.gold).name)], options.html)
    if options.json:
        print(json.dumps(scores))
    elif "files" in scores:
        _print_folder(scores)
    elif scores["task"] in PARSE_TASKS:
        counts = [scores["gold_count"], scores["pred_count"]]
        rows = [[name, *counts, *values] for name, values in measures_of(scores).items()]
        print_table([scores["task"], "gold", "predicted", "precision", "recall", "F1"], rows)
        classes = {"gum": ", with GUM's classes", "disrpt": ", with DISRPT's labels as classes"}
        count = f"{scores['documents']:,} of {scores['gold_documents']:,} gold documents"
        print(f"\n{count}{classes.get(scores.get('classes', ''), '')}")
    elif scores["task"] == RELATIONS:
        _print_relations(scores)
    else:
        keys = ("task", "tok_count", "gold_count", "pred_count", *_SPAN_KEYS)
        header = ["task", "words", "gold", "predicted", "precision", "recall", "F1"]
        print_table(header, [[scores[key] for key in keys]])


def _print_relations(scores: Scores) -> None:
    accuracy, count = scores["labels_accuracy"], scores["labels_gold_count"]
    print(f"accuracy {100 * accuracy:.2f} on {count:,} relations\n")
    report = scores["labels_classification_report"]
    rows = [[label, *entry.values()] for label, entry in report.items() if isinstance(entry, dict)]
    print_table(["label", "precision", "recall", "F1", "gold"], rows)
    if scores["types"]:
        print()
        rows = [[name, *entry.values()] for name, entry in scores["types"].items()]
        print_table(["type", "accuracy", "gold"], rows)


def _print_folder(scores: Scores) -> None:
    def cells(entry: Scores) -> list[object]:
        return [entry.get(key) for key in (*_SPAN_KEYS, "labels_accuracy")]

    rows = [[name, entry["task"], *cells(entry)] for name, entry in scores["files"].items()]
    for group in scores["means"]:
        files = " ".join(
            filter(None, [str(len(group["files"])), group["split"], f".{group['format']}"])
        )
        for mean in ("macro", "micro"):
            rows.append([f"{mean} mean of {files}", group["task"], *cells(group[mean])])
    print_table(["file", "task", "precision", "recall", "F1", "accuracy"], rows)
