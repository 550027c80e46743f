"""The encoder and tokenizer of a self-contained bundle, as a folder of their own."""

import json
from pathlib import Path

import numpy as np
import torch
from safetensors.numpy import save
from torch import Tensor, nn
from transformers import PreTrainedModel, PreTrainedTokenizerBase

from ..inference.bundles import LAYERS, TABLE, read_encoder
from ..inference.packing import PRODUCT_STEPS, in_bytes, packed_table, unpacked, whole_names
from ..storage.files import read_record, write_record


def is_packed(name: str) -> bool:
    return Path(name, LAYERS).is_file()


def unpacked_state(folder: Path) -> dict[str, Tensor]:
    stored = read_encoder(folder)
    names = whole_names(stored)
    # A tensor that is stored whole is a view of its file, which may be replaced.
    return {name: torch.from_numpy(np.require(unpacked(stored, name), None, "O")) for name in names}


def save_packed(encoder: PreTrainedModel, tokenizer: PreTrainedTokenizerBase, folder: Path) -> None:
    """The matrices are rounded to the bytes that ONNX Runtime multiplies with."""
    files: dict[str, dict] = {LAYERS: {}, TABLE: {}}
    for name, weight in encoder.state_dict().items():
        module, values = encoder.get_submodule(name.rpartition(".")[0]), weight.float().numpy()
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
