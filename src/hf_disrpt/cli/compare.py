"""Compare two systems' predictions: the difference, its interval and a p-value."""

import json
from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..metrics.comparison import compare
from ..metrics.counts import Scores
from .options import positive
from .scoring import Row, add_scoring_options, files_of, print_note, print_rows, scoring_options

_COLUMNS = ("task", "documents", "A", "B", "B - A", "95% interval", "p")


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("gold", type=Path, metavar="GOLD", help="a file or a folder")
    parser.add_argument("a", type=Path, metavar="A", help="one system's predictions, as for score")
    parser.add_argument("b", type=Path, metavar="B", help="the other's")
    add_scoring_options(parser)
    parser.add_argument("--seed", type=_seed, default=0, help="of the random draws (default: 0)")


def _seed(text: str) -> int:
    return 0 if text == "0" else positive(text)


def run(options: Namespace) -> None:
    paths = options.gold, options.a, options.b
    result = compare(*paths, options.task, scoring_options(options), seed=options.seed)
    if options.json:
        print(json.dumps(result))
        return
    if measures := result.get("measures"):
        rows = [Row(_cells(name, result["task"], entry)) for name, entry in measures.items()]
    else:
        files = result.get("files", {options.gold.name: result})
        rows = [Row(_cells(name, entry["task"], entry), [entry]) for name, entry in files.items()]
        for mean in result.get("means", ()):
            cells = _cells(f"mean of {files_of(mean)}", mean["task"], mean)
            rows.append(Row(cells, [files[name] for name in mean["files"]]))
        if len(result.get("means", ())) > 1:
            rows.append(Row(_cells(f"mean of all {len(files)}", "", result)))
    print_rows(["measure" if measures else "file", *_COLUMNS], rows, options)
    print_note(f"A is {options.a}, and B is {options.b}.", options)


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
