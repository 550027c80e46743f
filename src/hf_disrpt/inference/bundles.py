"""Finding and reading a bundle's files. `models/bundled.py` writes them."""

import hashlib
import json
import mmap
from pathlib import Path

import numpy as np
from safetensors import SafetensorError, safe_open

from ..storage.files import PathLike, Record, read_record

FOLDER = Path(__file__).parent.parent / "pretrained"

DESCRIPTION, WEIGHTS = "bundle.json", "weights.safetensors"
# Version 1 lies over public backbones. Version 2 holds its encoder and tokenizer, in this folder.
ENCODER = "encoder"
LAYERS, TABLE = "layers.safetensors", "embeddings.safetensors"

_DTYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1", "U8": "u1"}


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob(f"*/{DESCRIPTION}"))


def bundled_folder(model: PathLike) -> Path | None:
    """A Path is never a bundled name, so that a folder that is named like one can be reached."""
    return FOLDER / model if model in bundled_names() else None


def is_bundle(folder: Path) -> bool:
    return (folder / DESCRIPTION).is_file()


def read_description(folder: Path) -> Record:
    description = read_record(folder / DESCRIPTION)
    if lost := {"version", "model_type", "backbones", "config", "processor"} - description.keys():
        raise OSError(f"{folder / DESCRIPTION} is damaged: it lacks {min(lost)}.")
    if description["version"] not in (1, 2):
        raise OSError(f"{folder / DESCRIPTION} is in a newer format. Upgrade hf-disrpt.")
    return description


def read_weights(folder: Path, description: Record) -> dict[str, np.ndarray]:
    """The heads, and in version 1 what training changed in the backbones."""
    path = folder / WEIGHTS
    found = hashlib.sha256(path.read_bytes()).hexdigest()
    if found != description.get("weights_sha256", found):  # the first bundles have none
        raise OSError(f"{path} is damaged: its checksum is not the one in {DESCRIPTION}.")
    return read_tensors(path)


def read_encoder(folder: Path) -> dict[str, np.ndarray]:
    """The packed tensors in the encoder's folder of a self-contained bundle."""
    return read_tensors(folder / LAYERS) | read_tensors(folder / TABLE)


def tensor_names(path: Path) -> list[str]:
    try:
        return safe_open(path, "numpy").keys()
    except SafetensorError as error:
        raise OSError(f"{path} is damaged: {error}.") from None


def read_tensors(path: Path) -> dict[str, np.ndarray]:
    """Views of the file. The library would copy every row of a table, where a text needs few."""
    names, tensors = tensor_names(path), {}
    with path.open("rb") as file:
        header = json.loads(file.read(int.from_bytes(file.read(8), "little")))
        data = memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))[file.tell() :]
    for name in names:
        entry = header[name]
        if entry["dtype"] not in _DTYPES:
            raise OSError(f"{path} holds {entry['dtype']} numbers, which only torch can read.")
        values = np.frombuffer(data[slice(*entry["data_offsets"])], _DTYPES[entry["dtype"]])
        tensors[name] = values.reshape(entry["shape"])
    return tensors
