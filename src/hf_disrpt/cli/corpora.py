"""The commands over corpora: `corpora`, `stats` and `build-dataset`."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict
from pathlib import Path

from ..corpora.registry import SPLITS, list_corpora
from ..corpora.sources import find_sources
from ..metrics.statistics import corpus_statistics
from .options import add_edition_option, add_source_options
from .printing import print_table

_HEADINGS = {
    "corpus": "corpus",
    "split": "split",
    "documents": "docs",
    "sentences": "sentences",
    "words": "words",
    "edus": "EDUs",
    "connectives": "conn.",
    "labels": "labels",
    "relations": "relations",
    "sentence_baseline_f_score": "sentence F1",
    "sentence_error_rate": "error",
    "majority_accuracy": "majority",
}


def corpora_arguments(parser: ArgumentParser) -> None:
    add_edition_option(parser)
    parser.add_argument(
        "--treebanks", action="store_true", help="list the corpora that the treebanks give instead"
    )
    parser.add_argument("--json", action="store_true", help="print a list with one entry a corpus")


def run_corpora(options: Namespace) -> None:
    """List the DISRPT corpora, or the treebanks."""
    corpora = list_corpora(options.edition, treebanks=options.treebanks)
    if options.json:
        print(json.dumps([asdict(corpus) for corpus in corpora]))
        return
    if options.treebanks:
        rows = [
            [c.name, c.language, " ".join(t.kinds), " ".join(c.splits), t.folder, c.licence]
            for c in corpora
            if (t := c.treebank)
        ]
        print_table(["corpus", "language", "kinds", "splits", "treebank", "licence"], rows)
        return
    rows = [
        [c.name, c.language, " ".join(c.tasks), " ".join(c.splits), c.masked, c.licence]
        for c in corpora
    ]
    print_table(["corpus", "language", "tasks", "splits", "masked", "licence"], rows)


def stats_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("--json", action="store_true", help="print a list with one entry a split")


def run_stats(options: Namespace) -> None:
    """Count what corpora hold, and score the sentence and majority-class baselines."""
    sources = find_sources(options.corpus, options.edition, options.data, options.revision)
    entries = [entry for source in sources for entry in corpus_statistics(source)]
    if empty := {source.name for source in sources} - {entry["corpus"] for entry in entries}:
        raise FileNotFoundError(f"No files were found for {', '.join(sorted(empty))}.")
    if options.json:
        print(json.dumps(entries))
    else:
        print_table(
            list(_HEADINGS.values()), [[entry[key] for key in _HEADINGS] for entry in entries]
        )


def build_dataset_arguments(parser: ArgumentParser) -> None:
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


def run_build_dataset(options: Namespace) -> None:
    """Write corpora as Parquet with a dataset card, ready for load_dataset."""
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
