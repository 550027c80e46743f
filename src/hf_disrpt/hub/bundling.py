"""Writing a bundle: only what training changed, over a backbone.

A matrix is stored as its difference from the backbone's (or from zero, in a head), and as two
factors if it has low rank, as LoRA leaves it. Frozen tensors are not stored.

The backbone is a public one or, in a self-contained bundle, a packed encoder: the trained one
itself, or the one that it was tuned from.
"""

import json
import shutil
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..inference.bundles import (
    DESCRIPTION,
    ENCODER,
    FOLDER,
    LAYERS,
    TABLE,
    VERSION,
    WEIGHTS,
    checksum,
    fetch_backbone,
    is_bundle,
    read_description,
    read_tensors,
)
from ..inference.folders import GRAPHS
from ..inference.packing import (
    PRODUCT_STEPS,
    STORAGE_STEPS,
    in_bytes,
    packed_table,
    unpacked,
    whole_names,
)
from ..models.backbones import unpacked_state
from ..models.base import DiscourseModel
from ..models.bundled import fingerprint
from ..models.processing import DiscourseProcessor
from ..models.terms import write_terms
from ..storage.files import Record, draft_folder, read_record, write_record
from . import graphs

_MAX_RANK = 64
_FACTOR_STEPS = 63  # the errors of two factors add up


def save_bundle(
    model: DiscourseModel,
    processor: DiscourseProcessor,
    folder: Path,
    *,
    self_contained: bool = False,
    rounded: bool = False,
) -> None:
    """`self_contained` packs the encoder anew, and `rounded` gives a weight one byte and not two.

    Neither suits a tuned model, since rounding would take its weights back to where they began.
    """
    with draft_folder(folder) as draft:
        state = {name: weight.cpu() for name, weight in model.state_dict().items()}
        frozen = {name: weight for name, weight in state.items() if model.in_encoder(name)}
        if self_contained or graphs.can_export(model):
            graphs.add_graphs(model, processor, draft)
        if self_contained:
            backbones, base = [_own_backbone(model, processor, draft / ENCODER)], frozen
        elif start := packed_start(model, processor, folder):
            (draft / ENCODER).mkdir()
            for path in (start / ENCODER).iterdir():  # without their modes, which may be read-only
                shutil.copyfile(path, draft / ENCODER / path.name)
            layers = {f"{model.encoder_names[0]}.{n}": x for n, x in _layers_in(start).items()}
            backbones, base = read_description(start)["backbones"], frozen | layers
        elif (folder / ENCODER).is_dir():
            raise ValueError(
                f"{folder} holds another encoder. To replace it, add --self-contained."
            )
        else:
            backbones, base = _public_backbones(model, processor)
        changes = {
            name: weight - base.get(name, 0)
            for name, weight in state.items()
            if name not in base or not weight.equal(base[name])
        }
        stored = {
            name + suffix: np.ascontiguousarray(part)
            for name, change in changes.items()
            for suffix, part in _packed(change.float(), rounded).items()
        }
        (draft / WEIGHTS).write_bytes(save(stored))
        paths = [*draft.glob(f"{ENCODER}/*"), *draft.glob(f"{GRAPHS}/*")]
        files = {path.relative_to(draft).as_posix(): path for path in paths}
        description = {
            "version": VERSION,
            "model_type": model.config.model_type,
            "weights_sha256": checksum(draft / WEIGHTS),
            "files": {name: checksum(files[name]) for name in sorted(files)},
            "backbones": backbones,
            "config": {name: getattr(model.config, name) for name in model.config.setting_names()},
            "processor": processor.settings(),
        }
        write_record(description, draft / DESCRIPTION)
    write_terms(model.terms, model.config.licence, folder)


def is_cut(model: DiscourseModel) -> bool:
    """Whether its encoder has lost layers or neurons, so that no public backbone fits it."""
    return any(getattr(encoder.config, "is_cut", False) for encoder in model.get_encoders())


def _public_backbones(
    model: DiscourseModel, processor: DiscourseProcessor
) -> tuple[list[Record], dict[str, Tensor]]:
    """Their descriptions, and their weights."""
    if is_cut(model):
        raise ValueError("This model has only a part of its backbone. Add --self-contained.")
    backbones, base = [], dict[str, Tensor]()
    parts = zip(model.encoder_names, model.backbone_names(), processor.tokenizers, strict=True)
    for prefix, name, tokenizer in parts:
        snapshot = fetch_backbone(name, {})
        encoder = model.load_backbone(snapshot)
        base |= encoder.state_dict(prefix=f"{prefix}.")
        revision = None if snapshot == name else Path(snapshot).name
        values = fingerprint(encoder.state_dict(), tokenizer.get_vocab())
        paths = filter(
            Path.is_file, (Path(snapshot, file) for file in ("model.safetensors", "tokenizer.json"))
        )
        files = {path.name: checksum(path) for path in paths}
        backbones.append(
            {"name": name, "revision": revision, "fingerprint": values, "files": files}
        )
    return backbones, base


def packed_start(model: DiscourseModel, processor: DiscourseProcessor, folder: Path) -> Path | None:
    """The self-contained bundle, if any, whose encoder a bundle in `folder` can build on."""
    others = [Path(model.name_or_path or folder), FOLDER / "mini"]
    starts = [folder] if (folder / ENCODER).is_dir() else others
    return next((start for start in starts if shares_table(model, processor, start)), None)


def shares_table(model: DiscourseModel, processor: DiscourseProcessor, folder: Path) -> bool:
    """Whether `folder` has a packed encoder that differs from the model's in its layers at most."""
    if not ((folder / ENCODER).is_dir() and is_bundle(folder)):
        return False
    own, stored = model.get_encoders()[0].state_dict(), read_tensors(folder / ENCODER / LAYERS)
    if any(n not in own or own[n].shape != stored[n].shape for n in whole_names(stored)):
        return False
    (backbone,) = read_description(folder)["backbones"]
    untuned = {name: x.float().cpu() for name, x in (own | _layers_in(folder)).items()}
    return fingerprint(untuned, processor.tokenizer.get_vocab()) == backbone["fingerprint"]


def _layers_in(folder: Path) -> dict[str, Tensor]:
    stored = read_tensors(folder / ENCODER / LAYERS)
    return {name: torch.tensor(unpacked(stored, name)) for name in whole_names(stored)}


def _own_backbone(model: DiscourseModel, processor: DiscourseProcessor, folder: Path) -> Record:
    (encoder,) = model.get_encoders()
    _save_packed(encoder, processor.tokenizer, folder)
    values = fingerprint(unpacked_state(folder), processor.tokenizer.get_vocab())
    return {"name": model.backbone_names()[0], "revision": None, "fingerprint": values}


def _packed(change: Tensor, rounded: bool) -> dict[str, np.ndarray]:
    """The tensors to store, by the suffix of their names."""
    whole = {"": change.half().numpy()}
    if change.ndim == 1 or len(change) <= 3:
        return whole
    left, values, right = torch.svd_lowrank(change, min(_MAX_RANK + 1, *change.shape))
    rank = int((values > 1e-4 * values[0]).sum())  # below that is the rounding of the merge
    if not 0 < rank < len(values):
        return in_bytes(change.numpy(), STORAGE_STEPS) if rounded else whole
    first, second = (left[:, :rank] * values[:rank]).numpy(), right[:, :rank].T.numpy()
    if not rounded:
        return {"": first.astype(np.float16), ".right": second.astype(np.float16)}
    second, scale = in_bytes(second, _FACTOR_STEPS).values()
    return in_bytes(first * scale.T, _FACTOR_STEPS) | {".right": second}


def _save_packed(
    encoder: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, folder: Path
) -> None:
    """The matrices are rounded to the bytes that ONNX Runtime multiplies with."""
    files: dict[str, dict] = {LAYERS: {}, TABLE: {}}
    for name, weight in encoder.state_dict().items():
        module = encoder.get_submodule(name.rpartition(".")[0])
        values = weight.float().cpu().numpy()
        if module is encoder.get_input_embeddings():
            file, parts = TABLE, packed_table(values)
        elif isinstance(module, nn.Linear) and values.ndim == 2:
            file, parts = LAYERS, in_bytes(values, PRODUCT_STEPS)
        else:
            file, parts = LAYERS, {"": values}
        files[file] |= {name + suffix: part for suffix, part in parts.items()}
    encoder.config.save_pretrained(folder)
    for file, tensors in files.items():
        (folder / file).write_bytes(save(tensors))
    tokenizer.save_pretrained(folder)
    # Indented, a large vocabulary takes twice the room, and longer to read.
    rules = read_record(folder / "tokenizer.json") | {"truncation": None, "padding": None}
    compact = json.dumps(rules, ensure_ascii=False, separators=(",", ":"))
    (folder / "tokenizer.json").write_text(compact, encoding="utf-8")
    settings = read_record(folder / "tokenizer_config.json")
    for name in ("is_local", "local_files_only", "processor_class"):
        settings.pop(name, None)
    write_record(settings, folder / "tokenizer_config.json")
