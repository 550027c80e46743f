"""The `hf-disrpt` command. Each subcommand has a module with `add_arguments` and `run`."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Sequence

from .. import __version__
from . import (
    build_dataset,
    chunk,
    compare,
    convert,
    corpora,
    export,
    parse,
    predict,
    publish,
    score,
    stats,
    summarize,
    train,
)
from .printing import tell

_COMMANDS = {
    "parse": parse,
    "chunk": chunk,
    "summarize": summarize,
    "predict": predict,
    "score": score,
    "compare": compare,
    "train": train,
    "convert": convert,
    "corpora": corpora,
    "stats": stats,
    "build-dataset": build_dataset,
    "export": export,
    "publish": publish,
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hf-disrpt",
        description="Discourse units, connectives and relations in many languages.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, module in _COMMANDS.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        module.add_arguments(command)
        command.set_defaults(run=module.run)
    return parser


def _options(argv: Sequence[str] | None) -> argparse.Namespace:
    """argparse takes a list of words in one place only, and `train` has them around its flags."""
    parser = build_parser()
    options, rest = parser.parse_known_args(argv)
    if options.run is train.run and not any(word.startswith("-") for word in rest):
        options.words += rest
    elif rest:
        parser.error(f"unrecognized arguments: {' '.join(rest)}")
    return options


def main(argv: Sequence[str] | None = None) -> int:
    options = _options(argv)
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding="utf-8", newline="")
    with warnings.catch_warnings():
        warnings.showwarning = lambda message, *_, **__: tell("warning", message)
        try:
            status = options.run(options) or 0
            sys.stdout.flush()
        except BrokenPipeError:  # the reader, such as `head`, has all that it wants
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            return 141
        except (ValueError, OSError, ImportError) as error:
            tell("error", error)
            return 1
        except KeyboardInterrupt:
            return 130
    return status
