"""Count what corpora hold, and score the sentence and majority-class baselines."""

import json
from argparse import ArgumentParser, Namespace

from ..corpora.sources import find_sources
from ..metrics.statistics import corpus_statistics
from .options import add_source_options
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


def add_arguments(parser: ArgumentParser) -> None:
    add_source_options(parser)
    parser.add_argument("--json", action="store_true", help="print a list with one entry a split")


def run(options: Namespace) -> None:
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
