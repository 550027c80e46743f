"""Convert annotated files from one format to another, and say what is lost."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from ..formats.io import WRITERS
from .converting import ConvertJob, convert
from .inputs import Errors
from .options import FileOrFolder, add_encoding_option, gathered
from .printing import status_after, tell


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="a file, or a folder of files")
    parser.add_argument(
        "-o",
        "--output",
        action=FileOrFolder,
        required=True,
        help="a file, or a folder together with --format",
    )
    parser.add_argument("--format", choices=WRITERS, help="default: by the output's extension")
    parser.add_argument(
        "--raw", type=Path, help="the text of a PDTB file, or the folder of a folder's texts"
    )
    add_encoding_option(parser)


def run(options: Namespace) -> int:
    errors = Errors(partial(tell, "error"))
    convert(gathered(ConvertJob, options), errors)
    return status_after(errors.count)
