"""The commands for the Hugging Face Hub: `export` and `publish`."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..formats.lines import printable
from .options import add_source_options, gathered


def export_arguments(parser: ArgumentParser) -> None:
    _add_models_argument(parser)
    parser.add_argument(
        "-o", "--output", type=Path, required=True, help="the folder that gets one folder a model"
    )
    parser.add_argument(
        "--onnx", action="store_true", help="add the graphs with which a parser runs without torch"
    )


def _add_models_argument(parser: ArgumentParser) -> None:
    about = "a bundled name, a model's folder or a rationale file (default: every bundled model)"
    parser.add_argument("models", nargs="*", metavar="MODEL", help=about)


def run_export(options: Namespace) -> None:
    """Write models as self-contained Hub repositories, each with a card."""
    from ..hub.export import export_models

    for folder in export_models(options.models, options.output, onnx=options.onnx):
        print(folder)


def publish_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("namespace", metavar="NAMESPACE", help="your Hub account or organisation")
    _add_models_argument(parser)
    parser.add_argument(
        "--only",
        choices=("models", "dataset", "metrics"),
        action="append",
        help="may be repeated (default: all three, or only the models if you name any)",
    )
    parser.add_argument("--dry-run", action="store_true", help="list the plan, and send nothing")
    parser.add_argument("--private", action="store_true", help="make new repositories private")
    add_source_options(parser)
    parser.add_argument(
        "--any-licence",
        action="store_true",
        help="also upload corpora whose stated licence does not allow it, if you have permission",
    )
    about = "what the metrics tell users to `pip install`: the address of a wheel or a repository"
    parser.add_argument("--requirement", metavar="SOURCE", help=about)


def run_publish(options: Namespace) -> None:
    """Push models, the dataset and the metrics to the Hugging Face Hub."""
    from ..hub.publish import publish

    for line in gathered(publish, options):
        print(printable(line), flush=True)
