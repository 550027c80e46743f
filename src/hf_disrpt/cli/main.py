"""The `hf-disrpt` command."""

import argparse
import io
import os
import sys
import warnings
from collections.abc import Callable, Sequence

from .. import __version__
from . import convert, corpora, excerpts, hub, parse, predict, scoring, train
from .printing import tell

# What adds each command's arguments, and what runs it. The docstring of that is its help.
_COMMANDS: dict[str, tuple[Callable, Callable]] = {
    "parse": (parse.add_arguments, parse.run),
    "chunk": (excerpts.chunk_arguments, excerpts.run_chunk),
    "summarize": (excerpts.summarize_arguments, excerpts.run_summarize),
    "predict": (predict.add_arguments, predict.run),
    "score": (scoring.score_arguments, scoring.run_score),
    "compare": (scoring.compare_arguments, scoring.run_compare),
    "train": (train.add_arguments, train.run),
    "convert": (convert.add_arguments, convert.run),
    "corpora": (corpora.corpora_arguments, corpora.run_corpora),
    "stats": (corpora.stats_arguments, corpora.run_stats),
    "build-dataset": (corpora.build_dataset_arguments, corpora.run_build_dataset),
    "export": (hub.export_arguments, hub.run_export),
    "publish": (hub.publish_arguments, hub.run_publish),
}


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="hf-disrpt",
        description="Discourse units, connectives and relations in many languages.",
    )
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(required=True, metavar="COMMAND")
    for name, (add_arguments, run) in _COMMANDS.items():
        command = commands.add_parser(name, help=run.__doc__, description=run.__doc__)
        add_arguments(command)
        command.set_defaults(run=run)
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
