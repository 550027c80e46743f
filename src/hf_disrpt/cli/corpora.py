"""List the DISRPT corpora, or the treebanks."""

import json
from argparse import ArgumentParser, Namespace
from dataclasses import asdict

from ..corpora.registry import list_corpora
from .options import add_edition_option
from .printing import print_table


def add_arguments(parser: ArgumentParser) -> None:
    add_edition_option(parser)
    parser.add_argument(
        "--treebanks", action="store_true", help="list the corpora that the treebanks give instead"
    )
    parser.add_argument("--json", action="store_true", help="print a list with one entry a corpus")


def run(options: Namespace) -> None:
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
