"""Which model a job runs, and how. The commands hand this down whole."""

import os
from dataclasses import dataclass


@dataclass(frozen=True)
class ModelOptions:
    """The flags of the same names. `batch_size` counts documents."""

    model: str = "mini"
    corpus: str | None = None
    device: str | None = None
    backend: str = "torch"
    dtype: str | None = None
    batch_size: int | None = None


def launched_rank() -> int | None:
    """This process's number under `torchrun` or `accelerate launch`, if there are several."""
    is_launched = int(os.environ.get("WORLD_SIZE", 1)) > 1 and "MASTER_ADDR" in os.environ
    return int(os.environ["RANK"]) if is_launched else None
