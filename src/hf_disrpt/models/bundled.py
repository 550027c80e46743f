"""The weights that ship in the package: only what training changed, over a public backbone.

A matrix is stored as its difference from the backbone's (or from zero, in a head): as two factors
if it has low rank, as LoRA leaves it, and otherwise in one byte a weight with a scale for each row.
Vectors are stored whole. Frozen tensors are not stored.
"""

from __future__ import annotations

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from huggingface_hub import hf_hub_download, snapshot_download
from safetensors import SafetensorError, safe_open
from safetensors.torch import load_file, save
from torch import Tensor
from transformers.utils import logging

from ..files import PathLike, draft_folder, read_record, write_record
from .backbones import HUB_OPTIONS, hub_options

if TYPE_CHECKING:
    from .base import DiscourseModel
    from .processing import DiscourseProcessor

FOLDER = Path(__file__).parent.parent / "pretrained"

_VERSION = 1
_DESCRIPTION, _WEIGHTS = "bundle.json", "weights.safetensors"
_JSON_FILES = ("*config.json", "tokenizer.json", "tokenizer_*/*.json", "special_tokens_map.json")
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
    return sorted(path.parent.name for path in FOLDER.glob(f"*/{_DESCRIPTION}"))


def is_bundle(folder: Path) -> bool:
    return (folder / _DESCRIPTION).is_file()


def save_bundle(model: DiscourseModel, processor: DiscourseProcessor, folder: Path) -> None:
    backbones, base = [], dict[str, Tensor]()
    parts = zip(model.encoder_names, model.get_encoders(), processor.tokenizers, strict=True)
    for prefix, trained, tokenizer in parts:
        name = str(trained.config.name_or_path)
        snapshot = _fetch(name, {})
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
    weights = save(stored)
    description = {
        "version": _VERSION,
        "model_type": model.config.model_type,
        "weights_sha256": hashlib.sha256(weights).hexdigest(),
        "backbones": backbones,
        "config": {name: getattr(model.config, name) for name in model.config.setting_names()},
        "processor": processor.settings(),
    }
    with draft_folder(folder) as draft:
        (draft / _WEIGHTS).write_bytes(weights)
        write_record(description, draft / _DESCRIPTION)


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


def load_bundle(folder: Path, **options: Any) -> tuple[DiscourseModel, DiscourseProcessor]:
    """The model and its processor. The options are those of the model's `from_backbones`."""
    return Bundle(folder).load(**options)


def find_bundle(name: PathLike | None, wanted: type, options: dict[str, object]) -> Bundle | None:
    """The bundle that `wanted.from_pretrained(name)` means, if any. It takes the Hub's options."""
    folder = Path(name or "", str(options.get("subfolder") or "")).expanduser()
    if name is None or (folder / "config.json").is_file():  # a saved model, whatever its name
        return None
    if not is_bundle(folder := FOLDER / name if name in bundled_names() else folder):
        return None
    bundle = Bundle(folder, **hub_options(options))
    if not any(issubclass(own, wanted) for own in (bundle.family.model, bundle.family.processor)):
        classes = " and ".join(bundle.family.model.config_class.public_names)
        raise OSError(f"{name} is for {classes}, not for {wanted.__name__}.")
    for key in (*HUB_OPTIONS, "subfolder", "trust_remote_code"):
        options.pop(key, None)
    return bundle


class Bundle:
    """A bundle's folder. `hub` has options for fetching its backbones."""

    def __init__(self, folder: Path, **hub: object) -> None:
        from .families import FAMILIES  # whose classes load bundles through this module

        self.folder, self.description = folder, read_record(folder / _DESCRIPTION, version=_VERSION)
        if lost := {"model_type", "backbones", "config", "processor"} - self.description.keys():
            raise OSError(f"{folder / _DESCRIPTION} is damaged: it lacks {min(lost)}.")
        if self.description["model_type"] not in FAMILIES:
            raise OSError(f"{folder} is in a newer format. Upgrade hf-disrpt.")
        self.family = FAMILIES[self.description["model_type"]]
        self.backbones = self.description["backbones"]
        self.snapshots = [
            _fetch(b["name"], hub | {"revision": b["revision"]}) for b in self.backbones
        ]

    def processor(self, **settings: object) -> DiscourseProcessor:
        with naming_damage(*self.snapshots):
            settings = self.description["processor"] | settings
            return self.family.processor.from_backbones(self.snapshots, **settings)

    def load(
        self,
        *,
        dtype: str | torch.dtype | None = None,
        device_map: str | torch.device | None = None,
        **options: object,
    ) -> tuple[DiscourseModel, DiscourseProcessor]:
        stored, processor = self._weights(), self.processor()
        if "attn_implementation" in options:
            options["backbone_kwargs"] = {"attn_implementation": options.pop("attn_implementation")}
        with no_loading_bar(), naming_damage(*self.snapshots):
            settings = self.description["config"] | options
            model = self.family.model.from_backbones(self.snapshots, **settings)
        parts = self.backbones, self.snapshots, model.get_encoders(), processor.tokenizers
        for backbone, snapshot, encoder, tokenizer in zip(*parts, strict=True):
            if _fingerprint(encoder.state_dict(), tokenizer.get_vocab()) != backbone["fingerprint"]:
                raise OSError(
                    f"{snapshot} is not the {backbone['name']} that {self.folder.name} was trained "
                    "on. If the download is damaged, delete it; otherwise upgrade hf-disrpt."
                )
        for name, weight in model.named_parameters():
            if name in stored:
                if (change := _unpacked(stored, name)).shape != weight.shape:
                    raise OSError(f"Weight {name} of {self.folder} does not fit these settings.")
                weight.data = change.add_(weight.data) if model.in_encoder(name) else change
            elif not model.in_encoder(name):
                raise OSError(f"{self.folder} lacks the weight {name}.")
        # The cache's path would otherwise end up in every saved copy.
        model.name_backbones([backbone["name"] for backbone in self.backbones])
        if dtype not in (None, "auto"):
            model.to(getattr(torch, str(dtype).removeprefix("torch.")))
        if device_map == "auto":
            device_map = torch.accelerator.current_accelerator(check_available=True)
        return model if device_map is None else model.to(device_map), processor

    def _weights(self) -> dict[str, Tensor]:
        path = self.folder / _WEIGHTS
        found = hashlib.sha256(path.read_bytes()).hexdigest()
        if found != self.description.get("weights_sha256", found):  # the first bundles have none
            raise OSError(f"{path} is damaged: its checksum is not the one in {_DESCRIPTION}.")
        with naming_damage(self.folder):
            return load_file(path)


@contextmanager
def naming_damage(*models: PathLike) -> Iterator[None]:
    """If loading fails, name any damaged file of these models, as the libraries' errors do not."""
    try:
        yield
    except Exception:
        for folder in map(_local_folder, models):
            for path in (path for pattern in _JSON_FILES for path in folder.glob(pattern)):
                read_record(path)
            for path in folder.glob("*.safetensors"):
                try:
                    safe_open(path, "pt")
                except SafetensorError as error:
                    raise OSError(f"{path} is damaged: {error}.") from None
        raise


def _local_folder(model: PathLike) -> Path:
    with suppress(OSError, ValueError):  # it is not a Hub id in the cache
        if not Path(model).is_dir():
            return Path(hf_hub_download(str(model), "config.json", local_files_only=True)).parent
    return Path(model)


def _fetch(backbone: str, hub: Mapping[str, object]) -> str:
    """The backbone's folder. The network is used only if the cache lacks it."""
    if Path(backbone).is_dir():
        return backbone
    download = partial(
        snapshot_download, backbone, allow_patterns=_BACKBONE_FILES, **hub_options(hub)
    )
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
