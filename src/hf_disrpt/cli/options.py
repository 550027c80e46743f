"""The flags that several commands share."""

import inspect
import os
from argparse import Action, ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar

from ..corpora.registry import EDITIONS

Options = TypeVar("Options")


def gathered(make: Callable[..., Options], flags: Namespace, **others: object) -> Options:
    """Call a class or a function with the flags that have the names of its parameters."""
    names = inspect.signature(make).parameters
    return make(**{name: value for name, value in vars(flags).items() if name in names} | others)


class FileOrFolder(Action):
    """Stores a path, and `names_a_folder` for a slash at its end, which a Path does not keep."""

    def __call__(self, parser: object, flags: Namespace, text: Any, flag: object = None) -> None:
        setattr(flags, self.dest, Path(text))
        flags.names_a_folder = text.endswith(("/", os.sep))


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model",
        default="mini",
        help="a bundled name, a folder or a Hub id (default: mini); for commercial use, 'open'",
    )
    parser.add_argument(
        "--corpus",
        help="follow this corpus's guidelines; one that the model does not know, such as 'none', "
        "gives the general answer",
    )
    parser.add_argument(
        "--device",
        help="such as cpu, cuda or mps (default: the CPU for onnx, and for torch a GPU if there "
        "is one)",
    )
    parser.add_argument(
        "--backend",
        choices=["torch", "onnx"],
        help="what runs the model (default: onnx for a parser that has graphs, and else torch)",
    )
    parser.add_argument(
        "--dtype",
        choices=["float32", "bfloat16", "float16", "int8"],
        help="a lower precision is faster on some hardware; int8 needs the onnx backend",
    )


def add_batch_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--batch-size",
        type=positive,
        metavar="N",
        help="documents to take at a time (default: about 32,000 characters)",
    )
    parser.add_argument(
        "--workers",
        type=positive,
        default=1,
        metavar="N",
        help="processes that share the documents and the cores (default: 1)",
    )


def add_encoding_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", default="utf-8", type=_encoding, help="of the input (default: utf-8)"
    )


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) < 1:
        raise ArgumentTypeError("must be a whole number, at least 1")
    return int(text)


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"there is no encoding named {name!r}") from None
    return name


def add_edition_option(parser: ArgumentParser) -> None:
    parser.add_argument("--edition", type=int, choices=EDITIONS, default=2025, help="default: 2025")


def add_source_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        metavar="DIR",
        help="an upstream clone, its data folder or a folder of editions; a folder of treebanks or "
        "a clone of one; or a folder with disrpt/ and treebanks/ "
        "(default: DISRPT_DATA, or else download from GitHub)",
    )
    parser.add_argument("--revision", help="the commit, branch or tag of DISRPT to download")
    add_edition_option(parser)
    parser.add_argument(
        "--corpus",
        metavar="NAME",
        action="append",
        default=[],
        help="a corpus, or the folder of your own; may be repeated (default: all)",
    )
