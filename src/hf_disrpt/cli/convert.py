"""`convert`, for a file or a folder. A bad file in a folder does not stop the others."""

import warnings
from argparse import ArgumentParser, Namespace
from collections import Counter
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import replace
from pathlib import Path

from ..core.document import Document
from ..formats.folders import annotated_files, read_whole, warn_left_out
from ..formats.io import read
from ..formats.kinds import TREE_FORMATS, WRITERS, extension_of, format_of, lost_layers
from ..storage.progress import progress
from ..uses.tables import TABLES
from .options import FileOrFolder, add_encoding_option
from .outputs import FORMATS, OutputFolder, Outputs, check_output, is_folder, safe_name
from .printing import Errors


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="a file, or a folder of files")
    parser.add_argument(
        "-o",
        "--output",
        action=FileOrFolder,
        required=True,
        help="a file, or a folder together with --format",
    )
    parser.add_argument("--format", choices=FORMATS, help="default: by the output's extension")
    parser.add_argument(
        "--table", choices=TABLES, help="what each row of a table holds (default: documents)"
    )
    parser.add_argument(
        "--min-score",
        type=float,
        metavar="P",
        help="keep only the rows or relations with at least this score",
    )
    parser.add_argument(
        "--raw", type=Path, help="the text of a PDTB file, or the folder of a folder's texts"
    )
    add_encoding_option(parser)


def run(job: Namespace) -> int:
    """Convert annotated files from one format to another, and say what is lost."""
    errors, is_file_for_each = Errors(), job.names_a_folder or is_folder(job.output)
    kind = job.format or ("" if is_file_for_each else format_of(job.output))
    if kind not in FORMATS:
        raise ValueError(
            f"Which format is {job.output} to be in? Give --format: {', '.join(FORMATS)}."
        )
    outputs = Outputs(format=kind, output=job.output, table=job.table, min_score=job.min_score)
    outputs.check()
    files, lost = _files(job, errors), Counter[str]()
    folder = OutputFolder(job.output, files)

    def documents_of(file: Path) -> list[Document]:
        if job.raw:
            raw = job.raw / file.relative_to(job.input) if job.input.is_dir() else job.raw
            documents = read(file, encoding=job.encoding, raw=raw)
        else:
            documents = read_whole(file, job.encoding)
        if not any(document.text for document in documents):
            raise ValueError(f"{file} has no text.")
        if kind in WRITERS:
            lost.update(layer for document in documents for layer in lost_layers(document, kind))
        return documents

    if not is_file_for_each:
        check_output(job.output, files)
    gathered: list[Document] = []
    for file in progress(files, "files"):
        with errors.of(file, OSError) if job.input.is_dir() else nullcontext():
            if not is_file_for_each:
                gathered += documents_of(file)
                continue
            for name, documents in _names(job, file, documents_of(file), kind):
                target = folder.file(name, file)
                if kind in TREE_FORMATS and documents[0].model:  # a stored parse
                    folder.write_draft(documents, kind, target)
                else:
                    replace(outputs, output=target).save(documents)
    folder.warn_of_kept()
    if gathered:
        outputs.save(gathered)
    if lost:
        layers = ", ".join(f"{layer} ({count})" for layer, count in lost.items())
        message = (
            f"The {kind} format cannot hold these, so they are left out (of so many documents)"
        )
        warnings.warn(f"{message}: {layers}.", stacklevel=2)
    return errors.status()


def _files(job: Namespace, errors: Errors) -> list[Path]:
    if not job.input.is_dir():
        job.input.stat()
        return [job.input]
    files, others = annotated_files(job.input, errors.report, skip=[job.output.resolve()])
    if job.raw:  # PDTB files have no extension of their own
        files, others = sorted([*files, *others]), []
    if not files:
        raise FileNotFoundError(f"{job.input} has no annotated files, such as .rs3 or .conllu.")
    warn_left_out(job.input, others, "add no annotations that can be read.")
    return files


def _names(
    job: Namespace, file: Path, documents: Sequence[Document], kind: str
) -> Iterator[tuple[Path, Sequence[Document]]]:
    """The files that one input gives, in a folder that mirrors the input's."""
    folder = file.parent.relative_to(job.input) if job.input.is_dir() else Path()
    extension = extension_of(kind)
    if kind not in TREE_FORMATS or len(documents) == 1:
        yield folder / f"{file.stem}.{extension}", documents
        return
    for number, document in enumerate(documents, start=1):
        name = safe_name(document)
        yield folder / f"{name or f'{file.stem}-{number}'}.{extension}", [document]
