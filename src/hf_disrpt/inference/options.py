"""Which model a job runs, and how. The commands hand this down whole."""

import os
from dataclasses import dataclass
from pathlib import Path

from ..storage.files import PathLike
from .bundles import bundled_folder
from .folders import StoredModel


@dataclass(frozen=True)
class ModelOptions:
    """The flags of the same names. `batch_size` counts documents."""

    model: PathLike = "mini"
    corpus: str | None = None
    device: str | int | None = None
    backend: str | None = None
    dtype: str | None = None
    batch_size: int | None = None
    workers: int = 1

    @property
    def needs_torch(self) -> bool:
        folder = bundled_folder(self.model) or Path(self.model).expanduser()
        return not (
            StoredModel(folder).has_graphs
            and self.backend in (None, "onnx")
            and str(self.device) in ("None", "cpu", "-1")
            and self.dtype in (None, "float32", "int8")
        )

    @property
    def chosen_backend(self) -> str:
        return "torch" if self.needs_torch else "onnx"


def thread_count() -> int:
    """`OMP_NUM_THREADS`, which torchrun and Ray set too, or else the cores that may be used."""
    if (given := os.environ.get("OMP_NUM_THREADS", "")).isdecimal() and int(given):
        return int(given)
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def launched_rank() -> int | None:
    """This process's number under `torchrun` or `accelerate launch`, if there are several."""
    is_launched = int(os.environ.get("WORLD_SIZE", 1)) > 1 and "MASTER_ADDR" in os.environ
    return int(os.environ["RANK"]) if is_launched else None
