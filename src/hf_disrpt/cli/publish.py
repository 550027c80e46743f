"""Push models, the dataset and the metrics to the Hugging Face Hub."""

from argparse import ArgumentParser, Namespace
from inspect import signature

from ..formats.lines import printable
from .export import add_models_argument
from .options import add_source_options


def add_arguments(parser: ArgumentParser) -> None:
    parser.add_argument("namespace", metavar="NAMESPACE", help="your Hub account or organisation")
    add_models_argument(parser)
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


def run(options: Namespace) -> None:
    from ..hub.publish import publish

    # Its parameters have the names of the arguments.
    settings = {name: getattr(options, name) for name in signature(publish).parameters}
    for line in publish(**settings):
        print(printable(line), flush=True)
