"""The weights that ship in the package: only what training changed, over a public backbone.

A matrix is stored as its difference from the backbone's (or from zero, in a head), in one byte a
weight with a scale for each row. Vectors are stored whole. Frozen tensors are not stored.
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

from ..formats.files import draft_of, write_text
from .backbones import load_encoder
from .parser.modeling import EncoderForDiscourseParsing
from .parser.processing import EncoderForDiscourseParsingProcessor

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
_SETTINGS = [
    "corpora",
    "trained_on",
    "relation_labels",
    "head_size",
    "head_dropout",
    "max_head_distance",
]

Parser = tuple[EncoderForDiscourseParsing, EncoderForDiscourseParsingProcessor]


def bundled_names() -> list[str]:
    return sorted(path.parent.name for path in FOLDER.glob("*/bundle.json"))


def is_bundle(folder: Path) -> bool:
    return (folder / "bundle.json").is_file()


def save_bundle(parser: Parser, backbone: str, folder: Path) -> None:
    model, processor = parser
    snapshot = _fetch(backbone, None)
    encoder = load_encoder(snapshot)
    base = encoder.state_dict(prefix="encoder.")
    stored = {}
    for name, weight in model.state_dict().items():
        change = weight - base.get(name, 0)
        if name in base and not change.any():
            continue
        if weight.ndim == 1:
            stored[name] = change.half()
        else:
            scale = (change.abs().amax(-1, keepdim=True) / _STEPS).half().clamp(min=1e-6)
            stored[name], stored[f"{name}.scale"] = (change / scale).round().to(torch.int8), scale
    description = {
        "version": _VERSION,
        "backbone": backbone,
        "revision": None if snapshot == backbone else Path(snapshot).name,
        "fingerprint": _fingerprint(encoder.state_dict(), processor.tokenizer.get_vocab()),
        "config": {name: getattr(model.config, name) for name in _SETTINGS},
        "processor": {"window": processor.window, "overlap": processor.overlap},
    }
    with draft_of(folder / "weights.safetensors") as draft:
        draft.write_bytes(save(stored))
        write_text([json.dumps(description, indent=2), "\n"], folder / "bundle.json")


def load_bundle(folder: Path) -> Parser:
    description = json.loads((folder / "bundle.json").read_bytes())
    if description["version"] != _VERSION:
        raise OSError(f"{folder} is in a newer format. Upgrade hf-disrpt.")
    stored = load_file(folder / "weights.safetensors")
    backbone = _fetch(description["backbone"], description["revision"])
    with no_loading_bar():
        model = EncoderForDiscourseParsing.from_backbones(backbone, **description["config"])
    processor = EncoderForDiscourseParsingProcessor.from_backbones(
        backbone, **description["processor"]
    )
    found = _fingerprint(model.encoder.state_dict(), processor.tokenizer.get_vocab())
    if found != description["fingerprint"]:
        raise OSError(
            f"{backbone} is not the {description['backbone']} that {folder.name} was trained on. "
            "If the download is damaged, delete that folder; otherwise upgrade hf-disrpt."
        )
    weights = model.state_dict()
    for name, weight in weights.items():
        in_encoder = name.startswith("encoder.")
        if name in stored:
            change = stored[name].float() * stored.get(f"{name}.scale", 1)
            weights[name] = weight + change if in_encoder else change
        elif not in_encoder:
            raise OSError(f"{folder} lacks the weight {name}.")
    model.load_state_dict(weights, assign=True)
    # The cache's path would otherwise end up in every saved copy.
    model.encoder.config.name_or_path = description["backbone"]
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
