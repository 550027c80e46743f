"""What `chunk` and `summarize` share: they parse as `parse` does, and write parts of the text."""

from argparse import ArgumentParser, Namespace
from pathlib import Path

from ..formats.lines import spelt_out
from .inputs import add_input_options
from .options import add_batch_options, add_model_options, gathered
from .outputs import Outputs


def add_excerpt_options(parser: ArgumentParser) -> None:
    add_input_options(parser)
    parser.add_argument(
        "--format", choices=["text", "json"], help="default: by the output's extension, or text"
    )
    parser.add_argument("-o", "--output", type=Path, help="default: standard output")
    add_model_options(parser)
    add_batch_options(parser)


def wants_json(options: Namespace) -> bool:
    kind = gathered(Outputs, options).kind
    if kind not in ("text", "json"):
        raise ValueError(f"No format goes with .{kind}. Give --format: text or json.")
    return kind == "json"


def plain_lines(text: str) -> str:
    return "".join(f"{spelt_out(line)}\n" for line in text.splitlines())
