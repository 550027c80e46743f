"""The weights that ship in the package: only what training changed, over a public backbone.

A matrix is stored as its difference from the backbone's (or from zero, in a head): as two factors
if it has low rank, as LoRA leaves it, and otherwise in one byte a weight with a scale for each row.
Vectors are stored whole. Frozen tensors are not stored.
"""

import hashlib
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from huggingface_hub import snapshot_download
from safetensors.torch import load_file, save
from torch import Tensor
from transformers.utils import logging

from ..files import draft_of, write_text
from .families import FAMILIES

FOLDER = Path(__file__).parent.parent / "pretrained"

_VERSION = 1
# Fewer steps than a byte can hold: the scores stay, and wheels and git compress the rest away.
_STEPS = 31
_BACKBONE_FILES = [
    "config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
]
_MAX_RANK = 64


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob("*/bundle.json"))


def is_bundle(folder: Path) -> bool:
    return (folder / "bundle.json").is_file()


def save_bundle(model: Any, processor: Any, folder: Path) -> None:
    backbones, base = [], dict[str, Tensor]()
    parts = zip(model.encoder_names, model.get_encoders(), processor.tokenizers, strict=True)
    for prefix, trained, tokenizer in parts:
        name = trained.config.name_or_path
        snapshot = _fetch(name, None)
        encoder = model.load_backbone(snapshot)
        base |= encoder.state_dict(prefix=f"{prefix}.")
        revision = None if snapshot == name else Path(snapshot).name
        fingerprint = _fingerprint(encoder.state_dict(), tokenizer.get_vocab())
        backbones.append({"name": name, "revision": revision, "fingerprint": fingerprint})
    stored: dict[str, Tensor] = {}
    for name, weight in model.state_dict().items():
        change = weight - base.get(name, 0)
        if name not in base or change.any():
            stored |= {name + suffix: part.contiguous() for suffix, part in _packed(change).items()}
    description = {
        "version": _VERSION,
        "model_type": model.config.model_type,
        "backbones": backbones,
        "config": {name: getattr(model.config, name) for name in model.config.setting_names()},
        "processor": processor.settings(),
    }
    with draft_of(folder / "weights.safetensors") as draft:
        draft.write_bytes(save(stored))
        write_text([json.dumps(description, indent=2), "\n"], folder / "bundle.json")


def _packed(change: Tensor) -> dict[str, Tensor]:
    """The tensors to store, by the suffix of their names."""
    if change.ndim == 1 or len(change) <= 3:
        return {"": change.half()}
    left, values, right = torch.svd_lowrank(change, min(_MAX_RANK + 1, *change.shape))
    rank = int((values > 1e-4 * values[0]).sum())  # below that is the rounding of the merge
    if 0 < rank < len(values):
        roots = values[:rank].sqrt()
        return {"": (left[:, :rank] * roots).half(), ".right": (right[:, :rank] * roots).T.half()}
    scale = (change.abs().amax(-1, keepdim=True) / _STEPS).half().clamp(min=1e-6)
    return {"": (change / scale).round().to(torch.int8), ".scale": scale}


def _unpacked(stored: dict[str, Tensor], name: str) -> Tensor:
    if f"{name}.right" in stored:
        return stored[name].float() @ stored[f"{name}.right"].float()
    return stored[name].float() * stored.get(f"{name}.scale", 1)


def load_bundle(folder: Path, **options: Any) -> tuple[Any, Any]:
    """The model and its processor. The options are those of the model's `from_backbones`."""
    description = json.loads((folder / "bundle.json").read_bytes())
    if description["version"] != _VERSION or description["model_type"] not in FAMILIES:
        raise OSError(f"{folder} is in a newer format. Upgrade hf-disrpt.")
    family, backbones = FAMILIES[description["model_type"]], description["backbones"]
    stored = load_file(folder / "weights.safetensors")
    snapshots = [_fetch(backbone["name"], backbone["revision"]) for backbone in backbones]
    with no_loading_bar():
        model = family.model.from_backbones(snapshots, **description["config"] | options)
    processor = family.processor.from_backbones(snapshots, **description["processor"])
    parts = zip(backbones, snapshots, model.get_encoders(), processor.tokenizers, strict=True)
    for backbone, snapshot, encoder, tokenizer in parts:
        if _fingerprint(encoder.state_dict(), tokenizer.get_vocab()) != backbone["fingerprint"]:
            raise OSError(
                f"{snapshot} is not the {backbone['name']} that {folder.name} was trained on. "
                "If the download is damaged, delete that folder; otherwise upgrade hf-disrpt."
            )
    for name, weight in model.named_parameters():
        if name in stored:
            if (change := _unpacked(stored, name)).shape != weight.shape:
                raise OSError(f"The weight {name} of {folder} does not fit these settings.")
            weight.data = change.add_(weight.data) if model.in_encoder(name) else change
        elif not model.in_encoder(name):
            raise OSError(f"{folder} lacks the weight {name}.")
    # The cache's path would otherwise end up in every saved copy.
    model.name_backbones([backbone["name"] for backbone in backbones])
    return model, processor


def _fetch(backbone: str, revision: str | None) -> str:
    """The backbone's folder. The network is used only if the cache lacks it."""
    if Path(backbone).is_dir():
        return backbone
    options: dict[str, Any] = {"revision": revision, "allow_patterns": _BACKBONE_FILES}
    try:
        folder = snapshot_download(backbone, **options, local_files_only=True)
        if all(Path(folder, name).is_file() for name in _BACKBONE_FILES if "_" not in name):
            return folder
    except OSError:
        pass
    try:
        return snapshot_download(backbone, **options)
    except Exception as error:
        raise OSError(
            f"The first run downloads {backbone} from the Hugging Face Hub, which failed: {error}"
        ) from error


def _fingerprint(weights: dict[str, Tensor], vocabulary: dict[str, int]) -> str:
    """Depends on the values alone, since libraries rename tensors and reformat tokenizers."""
    digests = [hashlib.sha256(t.contiguous().numpy().data).digest() for t in weights.values()]
    subwords = "\n".join(sorted(vocabulary, key=vocabulary.__getitem__))
    return hashlib.sha256(b"".join(sorted(digests)) + subwords.encode()).hexdigest()


@contextmanager
def no_loading_bar() -> Iterator[None]:
    previous = logging.set_tqdm_hook(
        lambda bar, args, kwargs: bar(*args, **kwargs | {"disable": True})
    )
    try:
        yield
    finally:
        logging.set_tqdm_hook(previous)
