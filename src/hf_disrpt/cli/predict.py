"""Write a .tok, .conllu or .rels file again, with predicted labels."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..tasks import TASKS
from .options import add_encoding_option, add_model_options, check_output, load_pipeline


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE")
    parser.add_argument("-o", "--output", type=Path, required=True)
    parser.add_argument("--task", choices=TASKS, help="default: the task of the file's corpus")
    add_encoding_option(parser)
    add_model_options(parser)


def run(options: Namespace) -> None:
    check_output(options.output, [options.file])
    from ..pipelines.prediction import predict_file

    predict_file(
        lambda corpus: load_pipeline(options, corpus),
        options.file,
        options.output,
        corpus=options.corpus,
        task=options.task,
        encoding=options.encoding,
    )
