"""Write a .tok, .conllu or .rels file again, with predicted labels."""

from argparse import ArgumentParser, Namespace
from functools import partial
from pathlib import Path

from ..inference.loading import load_parser
from ..inference.options import ModelOptions
from ..jobs.parsing import check_output
from ..jobs.prediction import predict_file
from ..tasks import TASKS
from .options import add_encoding_option, add_model_options, gathered, limit_kernel_caches


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--task", choices=TASKS, help="default: the task of the file's corpus")
    add_encoding_option(parser)
    add_model_options(parser)


def run(options: Namespace) -> None:
    limit_kernel_caches()
    check_output(options.output, [options.file])

    predict_file(
        partial(load_parser, gathered(ModelOptions, options)),
        options.file,
        options.output,
        corpus=options.corpus,
        task=options.task,
        encoding=options.encoding,
    )
