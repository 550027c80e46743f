"""The weights that ship in the package: only what training changed, over a backbone.

A matrix is stored as its difference from the backbone's (or from zero, in a head): as two factors
if it has low rank, as LoRA leaves it, and otherwise in one byte a weight with a scale for each row.
Vectors are stored whole. Frozen tensors are not stored.

The backbone is a public one, or in a self-contained bundle the trained encoder itself.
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
from safetensors.torch import save
from torch import Tensor
from transformers.utils import logging

from ..inference.bundles import (
    DESCRIPTION,
    ENCODER,
    WEIGHTS,
    bundled_folder,
    is_bundle,
    read_description,
    read_weights,
)
from ..inference.packing import STORAGE_STEPS, unpacked
from ..storage.files import PathLike, Record, draft_folder, read_record, write_record
from .backbones import HUB_OPTIONS, hub_options
from .packed_encoder import save_packed, unpacked_state

if TYPE_CHECKING:
    from .base import DiscourseModel
    from .processing import DiscourseProcessor

_JSON_FILES = ("*config.json", "tokenizer.json", "tokenizer_*/*.json", "special_tokens_map.json")
_BACKBONE_FILES = [
    "config.json",
    "model.safetensors",
    "special_tokens_map.json",
    "tokenizer.json",
    "tokenizer_config.json",
]
_MAX_RANK = 64


def save_bundle(
    model: DiscourseModel,
    processor: DiscourseProcessor,
    folder: Path,
    *,
    self_contained: bool = False,
) -> None:
    """Over a self-contained bundle, only the heads are written, unless that option is given."""
    from .onnx_export import add_graphs  # which needs the classes that import this module

    with draft_folder(folder) as draft:
        state = model.state_dict()
        if self_contained or (folder / ENCODER).is_dir():
            add_graphs(model, processor, draft)
            version, backbones = 2, [_own_backbone(model, processor, folder, draft, self_contained)]
            changes = {name: weight for name, weight in state.items() if not model.in_encoder(name)}
        else:
            version, (backbones, base) = 1, _public_backbones(model, processor)
            differences = ((name, weight - base.get(name, 0)) for name, weight in state.items())
            changes = {name: x for name, x in differences if name not in base or x.any()}
        stored = {
            name + suffix: part.contiguous()
            for name, change in changes.items()
            for suffix, part in _packed(change).items()
        }
        (draft / WEIGHTS).write_bytes(weights := save(stored))
        description = {
            "version": version,
            "model_type": model.config.model_type,
            "weights_sha256": hashlib.sha256(weights).hexdigest(),
            "backbones": backbones,
            "config": {name: getattr(model.config, name) for name in model.config.setting_names()},
            "processor": processor.settings(),
        }
        write_record(description, draft / DESCRIPTION)


def _public_backbones(
    model: DiscourseModel, processor: DiscourseProcessor
) -> tuple[list[Record], dict[str, Tensor]]:
    """Their descriptions, and their weights."""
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
    return backbones, base


def _own_backbone(
    model: DiscourseModel, processor: DiscourseProcessor, folder: Path, draft: Path, anew: bool
) -> Record:
    """Pack the encoder into `draft`, or else make sure that it is the one in `folder`."""
    (encoder,), vocabulary = model.get_encoders(), processor.tokenizer.get_vocab()
    if anew:
        save_packed(encoder, processor.tokenizer, draft / ENCODER)
        fingerprint = _fingerprint(unpacked_state(draft / ENCODER), vocabulary)
        return {"name": encoder.config.name_or_path, "revision": None, "fingerprint": fingerprint}
    (backbone,) = read_description(folder)["backbones"]
    if _fingerprint(encoder.state_dict(), vocabulary) != backbone["fingerprint"]:
        raise ValueError(f"{folder} holds another encoder. To replace it, add --self-contained.")
    return backbone


def _packed(change: Tensor) -> dict[str, Tensor]:
    """The tensors to store, by the suffix of their names."""
    if change.ndim == 1 or len(change) <= 3:
        return {"": change.half()}
    left, values, right = torch.svd_lowrank(change, min(_MAX_RANK + 1, *change.shape))
    rank = int((values > 1e-4 * values[0]).sum())  # below that is the rounding of the merge
    if 0 < rank < len(values):
        roots = values[:rank].sqrt()
        return {"": (left[:, :rank] * roots).half(), ".right": (right[:, :rank] * roots).T.half()}
    scale = (change.abs().amax(-1, keepdim=True) / STORAGE_STEPS).half().clamp(min=1e-6)
    return {"": (change / scale).round().to(torch.int8), ".scale": scale}


def load_bundle(folder: Path, **options: Any) -> tuple[DiscourseModel, DiscourseProcessor]:
    """The model and its processor. The options are those of the model's `from_backbones`."""
    return Bundle(folder).load(**options)


def find_bundle(name: PathLike | None, wanted: type, options: dict[str, object]) -> Bundle | None:
    """The bundle that `wanted.from_pretrained(name)` means, if any. It takes the Hub's options."""
    folder = Path(name or "", str(options.get("subfolder") or "")).expanduser()
    if name is None or (folder / "config.json").is_file():  # a saved model, whatever its name
        return None
    if not is_bundle(folder := bundled_folder(name) or folder):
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

        self.folder, self.description = folder, read_description(folder)
        if self.description["model_type"] not in FAMILIES:
            raise OSError(f"{folder} is in a newer format. Upgrade hf-disrpt.")
        self.family = FAMILIES[self.description["model_type"]]
        self.backbones = self.description["backbones"]
        self.snapshots = [
            _fetch(b["name"], hub | {"revision": b["revision"]})
            if self.description["version"] == 1
            else str(folder / ENCODER)
            for b in self.backbones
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
        stored, processor = read_weights(self.folder, self.description), self.processor()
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
                if (change := torch.tensor(unpacked(stored, name))).shape != weight.shape:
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
