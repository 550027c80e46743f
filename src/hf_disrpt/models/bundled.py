"""Loading a bundle with torch. `hub/bundling.py` writes one."""

from __future__ import annotations

import hashlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

import torch
from huggingface_hub import hf_hub_download
from safetensors import SafetensorError, safe_open
from torch import Tensor
from transformers import CONFIG_MAPPING, MODEL_MAPPING, PROCESSOR_MAPPING
from transformers.utils import logging

from ..inference.bundles import (
    WEIGHTS,
    backbone_folders,
    bundled_folder,
    check_files,
    is_bundle,
    own_checksums,
    read_description,
    read_tensors,
)
from ..inference.packing import unpacked
from ..storage.files import PathLike, read_record
from .backbones import HUB_OPTIONS, hub_options
from .terms import read_terms

if TYPE_CHECKING:
    from .base import DiscourseModel
    from .processing import DiscourseProcessor

_JSON_FILES = ("*config.json", "tokenizer.json", "tokenizer_*/*.json", "special_tokens_map.json")


_FROM_AUTO = (
    "config",
    "adapter_kwargs",
    "proxies",
    "code_revision",
    "_commit_hash",
    "_from_auto",
    "_from_pipeline",
    "name_or_path",
)


def load_bundle(folder: Path, **options: Any) -> tuple[DiscourseModel, DiscourseProcessor]:
    """The model and its processor. The options are those of the model's `from_backbones`."""
    return Bundle(folder).load(**options)


def find_bundle(name: PathLike | None, wanted: type, options: dict[str, object]) -> Bundle | None:
    """The bundle that `wanted.from_pretrained(name)` means, if any. It takes the Hub's options."""
    folder = Path(name or "", str(options.get("subfolder") or "")).expanduser()
    is_saved = (folder / "config.json").is_file() and not is_bundle(folder)  # whatever its name
    if name is None or is_saved:
        return None
    if not is_bundle(folder := bundled_folder(name) or folder):
        return None
    bundle = Bundle(folder, **hub_options(options))
    if not any(issubclass(own, wanted) for own in (bundle.model_class, bundle.processor_class)):
        classes = " and ".join(bundle.model_class.config_class.public_names)
        raise OSError(f"{name} is for {classes}, not for {wanted.__name__}.")
    for key in (*HUB_OPTIONS, "subfolder", "trust_remote_code", *_FROM_AUTO):
        options.pop(key, None)
    return bundle


def refuse_bundle(folder: PathLike) -> None:
    """A bundle would be loaded in place of any model that is saved beside it."""
    if is_bundle(Path(folder)):
        raise FileExistsError(f"{folder} holds a bundle. Save this model in another folder.")


class Bundle:
    """A bundle's folder. `hub` has options for fetching its backbones."""

    def __init__(self, folder: Path, **hub: object) -> None:
        self.folder, self.description = folder, read_description(folder)
        if (model_type := self.description["model_type"]) not in CONFIG_MAPPING:
            raise OSError(f"{folder} is in a newer format. Upgrade hf-disrpt.")
        self.model_class: Any = MODEL_MAPPING[CONFIG_MAPPING[model_type]]
        self.processor_class: Any = PROCESSOR_MAPPING[CONFIG_MAPPING[model_type]]
        self.backbones = self.description["backbones"]
        self.snapshots = backbone_folders(folder, self.description, hub_options(hub))

    def processor(self, **settings: object) -> DiscourseProcessor:
        with naming_damage(*self.snapshots):
            settings = self.description["processor"] | settings
            return self.processor_class.from_backbones(self.snapshots, **settings)

    def load(
        self,
        *,
        dtype: str | torch.dtype | None = None,
        device_map: str | torch.device | None = None,
        **options: object,
    ) -> tuple[DiscourseModel, DiscourseProcessor]:
        check_files(self.folder, own_checksums(self.description))
        stored, processor = read_tensors(self.folder / WEIGHTS), self.processor()
        if "attn_implementation" in options:
            options["backbone_kwargs"] = {"attn_implementation": options.pop("attn_implementation")}
        with no_loading_bar(), naming_damage(*self.snapshots):
            settings = self.description["config"] | options
            model = self.model_class.from_backbones(self.snapshots, **settings)
        parts = self.backbones, self.snapshots, model.get_encoders(), processor.tokenizers
        for backbone, snapshot, encoder, tokenizer in zip(*parts, strict=True):
            if fingerprint(encoder.state_dict(), tokenizer.get_vocab()) != backbone["fingerprint"]:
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
        model.name_or_path = str(self.folder)  # as for a saved model, but never written
        model.terms = read_terms(self.folder)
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


def fingerprint(weights: dict[str, Tensor], vocabulary: dict[str, int]) -> str:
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
