"""Write corpora as Parquet with a dataset card, ready for load_dataset."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..corpora.registry import SPLITS
from .options import add_source_options
from .printing import print_table


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("-o", "--output", type=Path, help="default: disrpt2025 or disrpt2023")
    add_source_options(parser)
    parser.add_argument(
        "--treebanks",
        action="store_true",
        help="download the treebanks too, for their trees and arguments; those in --data are "
        "always built",
    )
    parser.add_argument(
        "--labels",
        choices=["unified", "own"],
        help="the 17 relation labels or each corpus's own (default: unified in 2025, own in 2023)",
    )


def run(options: Namespace) -> None:
    import datasets

    from ..corpora.parquet import build_dataset

    datasets.disable_progress_bars()  # two for each file would bury the warnings
    counts = build_dataset(
        options.output or f"disrpt{options.edition}",
        corpora=options.corpus,
        edition=options.edition,
        data=options.data,
        revision=options.revision,
        unified_labels=options.labels and options.labels == "unified",
        treebanks=options.treebanks,
    )
    print_table(
        ["config", *SPLITS], [[name, *map(rows.get, SPLITS)] for name, rows in counts.items()]
    )
