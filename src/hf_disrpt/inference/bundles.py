"""Finding and reading a bundle's files. `hub/bundling.py` writes them."""

import hashlib
import json
import mmap
from collections.abc import Mapping
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
from safetensors import SafetensorError, safe_open

from ..storage.files import PathLike, Record, read_record

FOLDER = Path(__file__).parent.parent / "pretrained"

DESCRIPTION, WEIGHTS = "bundle.json", "weights.safetensors"
VERSION = 3
ENCODER = "encoder"  # the folder in which a self-contained bundle has its encoder and tokenizer
LAYERS, TABLE = "layers.safetensors", "embeddings.safetensors"

_DTYPES = {"F32": "<f4", "F16": "<f2", "I8": "i1", "U8": "u1", "I64": "<i8"}
_BACKBONE_FILES = [
    "config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
]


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
    if description["version"] not in range(1, VERSION + 1):
        raise OSError(f"{folder / DESCRIPTION} is in a newer format. Upgrade hf-disrpt.")
    description["config"].pop("omitted_connectives", None)  # a word list that nothing reads now
    return description


def is_self_contained(description: Record) -> bool:
    """Any other bundle lies over public backbones."""
    return description["version"] == 2 or f"{ENCODER}/{LAYERS}" in description.get("files", {})


def backbone_folders(folder: Path, description: Record, hub: Mapping[str, object]) -> list[str]:
    """`hub` has options for downloading them."""
    if is_self_contained(description):
        return [str(folder / ENCODER)]
    return [
        fetch_backbone(b["name"], {**hub, "revision": b["revision"]})
        for b in description["backbones"]
    ]


def fetch_backbone(backbone: str, hub: Mapping[str, object]) -> str:
    """The backbone's folder. The network is used only if the cache lacks it."""
    if Path(backbone).is_dir():
        return backbone
    from huggingface_hub import snapshot_download  # which the default parser starts without

    download: Any = partial(snapshot_download, backbone, allow_patterns=_BACKBONE_FILES, **hub)
    with suppress(OSError):
        folder = download(local_files_only=True)
        if all(Path(folder, name).is_file() for name in _BACKBONE_FILES if "_" not in name):
            return folder
    try:
        return download()
    except Exception as error:
        raise OSError(
            f"The first run downloads {backbone} from the Hugging Face Hub, which failed: {error}"
        ) from error


def checksum(path: Path) -> str:
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def check_files(folder: Path, checksums: Mapping[str, str]) -> None:
    for name, expected in checksums.items():
        if not (folder / name).is_file():
            raise FileNotFoundError(f"{folder / name} is missing.")
        if checksum(folder / name) != expected:
            raise OSError(
                f"{folder / name} is damaged: its checksum is not the one in {DESCRIPTION}."
            )


def own_checksums(description: Record) -> dict[str, str]:
    """Those of a bundle's own files. The first bundles have none, and later ones only one."""
    weights = description.get("weights_sha256")
    return description.get("files", {}) | ({WEIGHTS: weights} if weights else {})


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
