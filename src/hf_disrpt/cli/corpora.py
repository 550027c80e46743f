"""List the DISRPT corpora."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from ..registry import list_corpora
from .options import add_edition_option
from .printing import print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_edition_option(parser)
    parser.add_argument("--json", action="store_true", help="print a list with one entry a corpus")


def run(options: Namespace) -> None:
    corpora = list_corpora(options.edition)
    if options.json:
        print(json.dumps([asdict(corpus) for corpus in corpora]))
        return
    rows = [
        [c.name, c.language, " ".join(c.tasks), " ".join(c.splits), c.masked, c.licence]
        for c in corpora
    ]
    print_table(["corpus", "language", "tasks", "splits", "masked", "licence"], rows)
