"""What `parse` and `predict` share."""

import os
from argparse import ArgumentParser, ArgumentTypeError, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ..jobs.inputs import is_read_in_folders
from ..registry import EDITIONS


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--model", default="mini", help="a bundled name, a folder or a Hub id (default: mini)"
    )
    parser.add_argument(
        "--corpus",
        help="follow this corpus's guidelines; one that the model does not know, such as 'none', "
        "gives the general answer",
    )
    parser.add_argument(
        "--device", help="such as cpu, cuda or mps (default: a GPU if there is one)"
    )
    parser.add_argument(
        "--backend", choices=["torch", "onnx"], default="torch", help="what runs the encoder"
    )
    parser.add_argument(
        "--dtype",
        choices=["float32", "bfloat16", "float16", "int8"],
        help="a lower precision is faster on some hardware; int8 needs --backend onnx",
    )


def add_encoding_option(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--encoding", default="utf-8", type=_encoding, help="of the input (default: utf-8)"
    )


def _encoding(name: str) -> str:
    try:
        "a".encode(name)
    except LookupError:
        raise ArgumentTypeError(f"there is no encoding named {name!r}") from None
    return name


def limit_kernel_caches() -> None:
    """oneDNN keeps its last 1,024 kernels, one for each shape of batch, and memory would grow."""
    for name in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(name, "16")


def load_pipeline(options: Namespace, corpus: str | None) -> Any:
    limit_kernel_caches()
    import torch

    from ..pipelines.loading import pipeline

    device = int(options.device) if (options.device or "").isdecimal() else options.device
    may_use_cuda = options.backend == "torch" and torch.cuda.is_available()
    if device in (None, "cuda") and may_use_cuda and "LOCAL_RANK" in os.environ:
        device = int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count()
    if device is not None:
        try:
            torch.zeros(1, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ValueError(
                f"Cannot use the device {device}: {str(error).splitlines()[0]}"
            ) from None
    return pipeline(
        model=options.model,
        device=device,
        corpus=corpus,
        backend=options.backend,
        dtype=options.dtype,
    )


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    if output.is_dir():
        raise ValueError(f"{output} is a folder. Name the file to write.")
    for path in filter(Path.exists, inputs if output.is_file() else []):
        if output.samefile(path):
            raise ValueError(f"{output} is also an input. Write to another file.")
        if path.resolve() in output.resolve().parents and is_read_in_folders(output):
            raise ValueError(f"{output} is also an input, as a file of {path}. Write to another.")


def add_edition_option(parser: ArgumentParser) -> None:
    parser.add_argument("--edition", type=int, choices=EDITIONS, default=2025, help="default: 2025")


def add_source_options(parser: ArgumentParser) -> None:
    parser.add_argument(
        "--data",
        metavar="DIR",
        help="an upstream clone, its data folder or a folder of editions "
        "(default: DISRPT_DATA, or else download from GitHub)",
    )
    parser.add_argument("--revision", help="the upstream commit, branch or tag to download")
    add_edition_option(parser)
    parser.add_argument(
        "--corpus",
        metavar="NAME",
        action="append",
        default=[],
        help="a corpus, or the folder of your own; may be repeated (default: all)",
    )
