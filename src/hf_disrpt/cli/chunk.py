"""Cut texts into chunks for retrieval, where their structure is weakest."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable, Iterator

from ..core.document import Document
from ..formats.json_lines import json_line
from ..formats.lines import printable
from ..uses.chunks import MAX_WORDS, Chunk, Chunker
from . import parse
from .excerpts import add_excerpt_options, plain_lines, wants_json
from .options import gathered, positive


def add_arguments(parser: ArgumentParser) -> None:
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
    add_excerpt_options(parser)


def run(options: Namespace) -> int:
    chunker, is_json = gathered(Chunker, options), wants_json(options)

    def write(documents: Iterable[Document]) -> Iterator[str]:
        for document in documents:
            for chunk in chunker(document):
                record = {"id": document.id, **vars(chunk)}
                yield json_line(record) if is_json else _as_text(document, chunk)

    return parse.run(options, write)


def _as_text(document: Document, chunk: Chunk) -> str:
    place = [
        document.id,
        f"{chunk.start_char}-{chunk.end_char}",
        f"page {', '.join(map(str, chunk.pages))}" if chunk.pages else None,
        " > ".join(chunk.headings) or None,
    ]
    title = " | ".join(printable(str(part)) for part in place if part is not None)
    return f"--- {title}\n{plain_lines(chunk.text)}\n"
