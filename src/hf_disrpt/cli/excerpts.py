"""`chunk` and `summarize`, which parse as `parse` does, and write parts of the text."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator
from itertools import chain, islice
from pathlib import Path

from ..core.document import Document
from ..formats.json_lines import json_line
from ..formats.lines import printable, spelt_out
from ..uses.chunks import MAX_WORDS, Chunk, Chunker
from . import parse
from .inputs import add_input_options
from .options import add_batch_options, add_model_options, gathered, positive
from .outputs import Outputs


def chunk_arguments(parser: ArgumentParser) -> None:
    limit = parser.add_mutually_exclusive_group()
    limit.add_argument(
        "--max-words", type=positive, metavar="N", help=f"in a chunk (default: {MAX_WORDS})"
    )
    limit.add_argument("--max-tokens", type=positive, metavar="N", help="the same in tokens")
    parser.add_argument(
        "--tokenizer", metavar="NAME", help="for --max-tokens: a Hub id, folder or tokenizer.json"
    )
    parser.add_argument(
        "--overlap",
        type=int,
        default=0,
        metavar="N",
        help="words or tokens that a chunk may repeat from the one before it (default: 0)",
    )
    _add_excerpt_options(parser)


def run_chunk(options: Namespace) -> int:
    """Cut texts into chunks for retrieval, where their structure is weakest."""
    chunker, is_json = gathered(Chunker, options), _wants_json(options)

    def write(documents: Iterable[Document]) -> Iterator[str]:
        for document in documents:
            for chunk in chunker(document):
                record = {"id": document.id, **vars(chunk)}
                yield json_line(record) if is_json else _chunk_text(document, chunk)

    return parse.run(options, write)


def _chunk_text(document: Document, chunk: Chunk) -> str:
    place = [
        document.id,
        f"{chunk.start_char}-{chunk.end_char}",
        f"page {', '.join(map(str, chunk.pages))}" if chunk.pages else None,
        " > ".join(chunk.headings) or None,
    ]
    title = " | ".join(printable(str(part)) for part in place if part is not None)
    return f"--- {title}\n{_plain_lines(chunk.text)}\n"


def summarize_arguments(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--max-words", type=positive, default=100, metavar="N", help="in a summary (default: 100)"
    )
    parser.add_argument(
        "--clauses", action="store_true", help="shorten sentences to their main clauses"
    )
    _add_excerpt_options(parser)


def run_summarize(options: Namespace) -> int:
    """Summarize texts in their own sentences."""
    is_json = _wants_json(options)

    def write(documents: Iterable[Document]) -> Iterator[str]:
        rest = iter(documents)
        # A lone summary has no title, so that it can be piped on as it is.
        first = [] if is_json else list(islice(rest, 2))
        for number, document in enumerate(chain(first, rest), start=1):
            summary = document.summary(options.max_words, clauses=options.clauses)
            if is_json:
                spans = list(map(vars, summary.spans))
                yield json_line({"id": document.id, "text": summary, "spans": spans})
            elif len(first) == 1:
                yield _plain_lines(summary)
            else:
                name = printable(str(number if document.id is None else document.id))
                yield f"--- {name}\n{_plain_lines(summary)}\n"

    return parse.run(options, write)


def _add_excerpt_options(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument(
        "--format", choices=["text", "json"], help="default: by the output's extension, or text"
    )
    parser.add_argument("-o", "--output", type=Path, help="default: standard output")
    add_model_options(parser)
    add_batch_options(parser)


def _wants_json(options: Namespace) -> bool:
    kind = gathered(Outputs, options).kind
    if kind not in ("text", "json"):
        raise ValueError(f"No format goes with .{kind}. Give --format: text or json.")
    return kind == "json"


def _plain_lines(text: str) -> str:
    return "".join(f"{spelt_out(line)}\n" for line in text.splitlines())
