"""What `score` and `compare` share: their flags, and tables beside the published scores."""

from argparse import ArgumentParser, Namespace
from collections.abc import Mapping, Sequence
from statistics import fmean
from typing import NamedTuple

from ..core.tasks import PARSE_TASKS, TASKS
from ..metrics.counts import Options, Scores
from ..metrics.published import SOURCES
from .options import add_encoding_option, gathered
from .printing import TABLE_STYLES, escaped, print_table


class Row(NamedTuple):
    """`files` has the scores of the file that a row is about, or of those that it is a mean of."""

    cells: list[object]
    files: Sequence[Scores] = ()


def add_scoring_options(parser: ArgumentParser) -> None:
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


def scoring_options(flags: Namespace, *, mistakes: bool = False) -> Options:
    return gathered(
        Options, flags, unified_labels=flags.labels and flags.labels == "unified", mistakes=mistakes
    )


def files_of(mean: Scores) -> str:
    """Such as "3 dev .tok"."""
    return " ".join(filter(None, [str(len(mean["files"])), mean["split"], f".{mean['format']}"]))


def print_note(text: str, flags: Namespace) -> None:
    print(f"\n{escaped(text, flags.format)}")


def print_rows(header: Sequence[str], rows: Sequence[Row], flags: Namespace) -> None:
    """With `--published`, each system that has a score for one of the rows gets a column."""
    found = [_published(row.files) for row in rows]
    systems = [system for system in SOURCES if any(system in scores for scores in found)]
    if not systems:
        print_table(header, [row.cells for row in rows], flags.format)
        if flags.published:
            print_note("No scores are published for this. They are of DISRPT's test files.", flags)
        return
    cells = [
        [*row.cells, *map(scores.get, systems), _differences(row.files) if scores else ""]
        for row, scores in zip(rows, found, strict=True)
    ]
    print_table([*header, *systems, "not comparable"], cells, flags.format)
    sources = " ".join(f"{system}: {SOURCES[system]}." for system in systems)
    if any(system.endswith("2025") for system in systems):
        sources += " The scores of 2025 are on the final release, not on the sample of May 2025."
    print_note(sources, flags)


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
