"""Find the units, connectives and relations in raw text."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from functools import partial

from ..core.document import Document
from ..inference.options import ModelOptions, launched_rank
from ..uses.tables import TABLES
from .collection import Chunks
from .input_options import add_input_options
from .inputs import Errors, shared_corpus
from .options import (
    FileOrFolder,
    add_batch_options,
    add_model_options,
    gathered,
)
from .outputs import FORMATS, Writer
from .parsing import ParseJob, run_job
from .printing import status_after, tell
from .workers import parse_chunks


def add_arguments(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument(
        "--format", choices=FORMATS, help="default: by the output's extension, or text"
    )
    parser.add_argument(
        "-o",
        "--output",
        action=FileOrFolder,
        help="a file, or for RST or edus a folder (default: standard output)",
    )
    parser.add_argument(
        "--table",
        choices=TABLES,
        help="what each row of a table holds (default: documents, or relations with a filter)",
    )
    parser.add_argument(
        "--label",
        action="extend",
        type=lambda names: names.split(","),
        help="give only the relations with this label or fine label; may be repeated",
    )
    parser.add_argument(
        "--min-score",
        type=float,
        metavar="P",
        help="give only the relations with at least this score",
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on where a run with JSON output was stopped"
    )
    add_model_options(parser)
    add_batch_options(parser)


def run(options: Namespace, writer: Writer | None = None) -> int:
    job = gathered(ParseJob, options, model=gathered(ModelOptions, options))
    errors = Errors(partial(tell, "error"))

    def parse(chunks: Chunks) -> Iterable[Document]:
        return parse_chunks(chunks, job.model, shared_corpus(job.files))

    if launched_rank():  # only the first process reads and writes
        list(parse(iter(())))
    else:
        run_job(job, parse, errors, writer)
    return status_after(errors.count)
