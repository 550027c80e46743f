"""Write models as self-contained Hub repositories, each with a card."""

from argparse import ArgumentParser, Namespace
from pathlib import Path


def add_arguments(parser: ArgumentParser) -> None:
    add_models_argument(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="the folder that gets one folder a model"
    )
    parser.add_argument(
        "--onnx", action="store_true", help="add the graphs with which a parser runs without torch"
    )


def add_models_argument(parser: ArgumentParser) -> None:
    about = "a bundled name, a model's folder or a rationale file (default: every bundled model)"
    parser.add_argument("models", nargs="*", metavar="MODEL", help=about)


def run(options: Namespace) -> None:
    from ..hub.export import export_models

    for folder in export_models(options.models, options.output, onnx=options.onnx):
        print(folder)
