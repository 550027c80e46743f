"""`parse`: its flags, and the job that `chunk` and `summarize` run too."""

import sys
import warnings
from argparse import ArgumentParser, Namespace
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from itertools import chain, islice
from pathlib import Path

from ..core.document import Document
from ..formats.kinds import TREE_FORMATS
from ..formats.tables.table_reading import TABLE_FORMATS
from ..inference.batching import chunks
from ..inference.options import ModelOptions, launched_rank
from ..storage.progress import progress
from ..storage.resuming import partial_folder
from ..text.words import is_visible
from ..uses.tables import TABLES
from .collection import Chunks, Parse, write_collection
from .inputs import Inputs, add_input_options, input_names, read_inputs, shared_corpus
from .options import FileOrFolder, add_batch_options, add_model_options, gathered
from .outputs import FORMATS, Outputs, check_output, is_folder, write_tree_files
from .printing import Errors
from .workers import parse_chunks

Writer = Callable[[Iterable[Document]], Iterable[str]]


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
        help="give only the relations, or rows, with at least this score",
    )
    parser.add_argument(
        "--resume", action="store_true", help="go on where a run with JSON output was stopped"
    )
    add_model_options(parser)
    add_batch_options(parser)


def run(options: Namespace, writer: Writer | None = None) -> int:
    """Find the units, connectives and relations in raw text."""
    job = gathered(ParseJob, options, model=gathered(ModelOptions, options))
    errors = Errors()

    def parse(chunks: Chunks) -> Iterable[Document]:
        return parse_chunks(chunks, job.model, shared_corpus(job.files))

    if launched_rank():  # only the first process reads and writes
        list(parse(iter(())))
    else:
        run_job(job, parse, errors, writer)
    return errors.status()


@dataclass(frozen=True)
class ParseJob(Inputs, Outputs):
    """The flags of `hf-disrpt parse`."""

    model: ModelOptions
    resume: bool = False
    names_a_folder: bool = False  # the output was typed with a slash at its end


def run_job(job: ParseJob, parse: Parse, errors: Errors, writer: Writer | None = None) -> None:
    """Bad records go to `errors`. `parse` is called last, since a model takes seconds to load.

    A command that gives something other than the parses brings its own `writer`.
    """
    output, names = job.output, input_names(job)
    job.check()
    is_whole_json = job.kind == "json" and not (writer or job.is_search)
    is_resumable = output and is_whole_json and (output.is_file() or not output.exists())
    if job.resume and not is_resumable:
        raise ValueError(
            "--resume needs a file of JSON output without filters, as -o parsed.jsonl."
        )
    folder = output if output and _is_file_for_each(job, output) else None
    if output and not folder:
        if job.names_a_folder:
            raise ValueError(f"{output} is a folder. Name the file to write.")
        inputs = [Path("/dev/stdin" if name == "-" else name) for name in names]
        inputs = [path for path in inputs if not (job.resume and path.is_dir())]
        check_output(output, inputs, job.text_field)

    skip = [output.resolve(), partial_folder(output)] if output else []
    pieces = chunks(read_inputs(job, errors.report, skip), job.model.batch_size)
    if output and output.is_file() and output.stat().st_size and not job.resume:
        pieces = _has_text(pieces, output)
    if not (first := list(islice(pieces, 1))):
        if errors.count:
            return
        warnings.warn("The input has no documents.", stacklevel=2)
    pieces = chain(first, pieces)

    def shown(rest: Chunks) -> Iterable[Document]:
        # A table is printed only once the bar is gone.
        shares_the_screen = not output and sys.stdout.isatty() and job.kind not in TABLE_FORMATS
        return parse(rest) if shares_the_screen else progress(parse(rest), "documents")

    if output and is_resumable:
        write_collection(pieces, shown, output, job.model, resume=job.resume, lines=job.lines)
    elif folder:
        write_tree_files(shown(pieces), folder, job.kind, names, errors)
    elif writer:
        job.put(writer(shown(pieces)))
    else:
        job.save(shown(pieces))


def _has_text(pieces: Chunks, output: Path) -> Chunks:
    """The same chunks, once one has text: a blank input must not replace an earlier result."""
    blank: list[list[Document]] = []
    for piece in pieces:
        if any(is_visible(document.text) for document in piece):
            return chain(blank, [piece], pieces)
        blank.append(piece)
    raise ValueError(f"The input has no text to parse, so {output} is kept as it was.")


def _is_file_for_each(job: ParseJob, output: Path) -> bool:
    """A new name without an extension is a folder only where one file could not do."""
    if job.names_a_folder or output.is_dir():
        return job.kind in (*TREE_FORMATS, "edus")
    are_many = len(job.files) + len(job.text) > 1 or any(Path(n).is_dir() for n in job.files)
    return job.kind in TREE_FORMATS and are_many and is_folder(output)
