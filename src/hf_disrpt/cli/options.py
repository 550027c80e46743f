"""What `parse` and `predict` share."""

from argparse import ArgumentParser, Namespace
from collections.abc import Iterable
from pathlib import Path
from typing import Any


def add_model_options(parser: ArgumentParser) -> None:
    parser.add_argument("--model", help="a bundled name, a folder or a Hub id (default: mini)")
    parser.add_argument(
        "--corpus",
        help="follow this corpus's guidelines; one that the model does not know, such as 'none', "
        "gives the general answer",
    )
    parser.add_argument(
        "--device", help="such as cpu, cuda or mps (default: a GPU if there is one)"
    )
    parser.add_argument("--backend", choices=["torch"], default="torch", help="what runs the model")


def load_pipeline(options: Namespace, corpus: str | None) -> Any:
    import torch

    from ..pipelines.loading import pipeline

    device = int(options.device) if (options.device or "").isdecimal() else options.device
    if device is not None:
        try:
            torch.zeros(1, device=device)
        except (RuntimeError, AssertionError, ImportError) as error:
            raise ValueError(
                f"Cannot use the device {device}: {str(error).splitlines()[0]}"
            ) from None
    return pipeline(model=options.model, device=device, corpus=corpus)


def check_output(output: Path, inputs: Iterable[Path]) -> None:
    if output.is_dir():
        raise ValueError(f"{output} is a folder. Name the file to write.")
    if output.is_file() and any(path.exists() and output.samefile(path) for path in inputs):
        raise ValueError(f"{output} is also an input. Write to another file.")
