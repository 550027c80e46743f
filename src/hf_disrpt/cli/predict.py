"""Write a .tok, .conllu or .rels file, or a folder of them, again with predicted labels."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from ..core.tasks import TASKS
from ..corpora.registry import SPLITS
from ..inference.loading import load_parser
from ..inference.options import ModelOptions
from .inputs import Errors
from .options import add_encoding_option, add_model_options, gathered
from .parsing import check_output
from .prediction import FolderJob, predict_file, predict_folder
from .printing import status_after, tell


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("input", type=Path, metavar="IN", help="a file, or a folder of corpora")
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="a file, or for a folder another folder"
    )
    parser.add_argument(
        "--task",
        choices=TASKS,
        help="default: the task of the file's corpus; in a folder, other tasks' files are left out",
    )
    parser.add_argument(
        "--split",
        dest="splits",
        choices=SPLITS,
        action="append",
        help="which files of a folder; may be repeated (default: all but those of train)",
    )
    add_encoding_option(parser)
    add_model_options(parser)


def run(options: Namespace) -> int:
    load = partial(load_parser, gathered(ModelOptions, options))
    if options.input.is_dir():
        errors = Errors(partial(tell, "error"))
        written, unchosen = predict_folder(load, gathered(FolderJob, options), errors)
        rest = f" Left out {unchosen} of other splits or tasks." if unchosen else ""
        print(f"Wrote {written} files to {options.output}.{rest}")
        return status_after(errors.count)
    if options.splits:
        raise ValueError(f"--split chooses among a folder's files, and {options.input} is a file.")
    check_output(options.output, [options.input])
    predict_file(
        load,
        options.input,
        options.output,
        corpus=options.corpus,
        task=options.task,
        encoding=options.encoding,
    )
    return 0
