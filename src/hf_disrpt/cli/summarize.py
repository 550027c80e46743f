"""Summarize texts by their most nuclear clauses."""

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
    add_excerpt_options(parser)


def run(options: Namespace) -> int:
    write = _as_json if wants_json(options) else _as_text
    return parse.run(options, lambda documents: write(documents, options.max_words))


def _as_json(documents: Iterable[Document], max_words: int) -> Iterator[str]:
    for document in documents:
        summary = document.summary(max_words)
        spans = list(map(vars, summary.spans))
        yield json_line({"id": document.id, "text": summary, "spans": spans})


def _as_text(documents: Iterable[Document], max_words: int) -> Iterator[str]:
    """A lone summary has no title, so that it can be piped on as it is."""
    rest = iter(documents)
    first = list(islice(rest, 2))
    for number, document in enumerate(chain(first, rest), start=1):
        text = plain_lines(document.summary(max_words))
        name = printable(str(number if document.id is None else document.id))
        yield text if len(first) == 1 else f"--- {name}\n{text}\n"
