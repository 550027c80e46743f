"""Summarize texts in their own sentences."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import chain, islice

from ..core.document import Document
from ..formats.json_lines import json_line
from ..formats.lines import printable
from . import parse
from .excerpts import add_excerpt_options, plain_lines, wants_json
from .options import positive


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-words", type=positive, default=100, metavar="N", help="in a summary (default: 100)"
    )
    parser.add_argument(
        "--clauses", action="store_true", help="shorten sentences to their main clauses"
    )
    add_excerpt_options(parser)


def run(options: Namespace) -> int:
    write = _as_json if wants_json(options) else _as_text
    return parse.run(options, lambda documents: write(documents, options))


def _as_json(documents: Iterable[Document], options: Namespace) -> Iterator[str]:
    for document in documents:
        summary = document.summary(options.max_words, clauses=options.clauses)
        spans = list(map(vars, summary.spans))
        yield json_line({"id": document.id, "text": summary, "spans": spans})


def _as_text(documents: Iterable[Document], options: Namespace) -> Iterator[str]:
    """A lone summary has no title, so that it can be piped on as it is."""
    rest = iter(documents)
    first = list(islice(rest, 2))
    for number, document in enumerate(chain(first, rest), start=1):
        text = plain_lines(document.summary(options.max_words, clauses=options.clauses))
        name = printable(str(number if document.id is None else document.id))
        yield text if len(first) == 1 else f"--- {name}\n{text}\n"
