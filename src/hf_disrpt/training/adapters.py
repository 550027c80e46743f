"""Training only part of a model's encoders: with PEFT adapters, or with lower layers frozen."""

import copy
import re
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any

from transformers import PreTrainedModel

from ..models.base import DiscourseModel

if TYPE_CHECKING:
    from peft import PeftConfig

_LAYER = re.compile(r"\b(?:layer|layers|block)\.(\d+)\.")


def freeze_lower_layers(model: DiscourseModel, count: int) -> None:
    """Freeze the first `count` layers of each encoder, and the embeddings below them."""
    for encoder in model.get_encoders():
        for name, weight in encoder.named_parameters():
            layer = _LAYER.search(name)
            if int(layer[1]) < count if layer else re.search("embed|shared", name):
                weight.requires_grad_(False)


def add_adapters(model: DiscourseModel, peft_config: "PeftConfig") -> None:
    from peft import get_peft_model

    for name, encoder in zip(model.encoder_names, model.get_encoders(), strict=True):
        # PEFT writes the modules that it finds into the config, and each encoder has its own.
        model.set_submodule(name, get_peft_model(encoder, copy.deepcopy(peft_config)))
    trained = {name for name, weight in model.named_parameters() if weight.requires_grad}
    # Checkpoints then hold the adapters and heads alone.
    model._keys_to_ignore_on_save = {name for name in model.state_dict() if name not in trained}


@contextmanager
def merged_adapters(model: DiscourseModel) -> Iterator[None]:
    """For the while, the model is a plain one with any adapters merged into its weights."""
    encoders = dict(zip(model.encoder_names, model.get_encoders(), strict=True))
    ignored = model._keys_to_ignore_on_save
    try:
        model._keys_to_ignore_on_save = set()
        for name, encoder in encoders.items():
            if hasattr(encoder, "merge_and_unload"):
                model.set_submodule(name, _merged(encoder))
        yield
    finally:
        model._keys_to_ignore_on_save = ignored
        for name, encoder in encoders.items():
            model.set_submodule(name, encoder)


def _merged(encoder: Any) -> PreTrainedModel:
    from peft import get_peft_model, get_peft_model_state_dict, set_peft_model_state_dict

    duplicate = copy.deepcopy(encoder)
    if getattr(encoder, "is_loaded_in_4bit", False):
        # Merging into 4 bits would round most of the adapter away.
        duplicate = get_peft_model(duplicate.unload().dequantize(), encoder.active_peft_config)
        set_peft_model_state_dict(duplicate, get_peft_model_state_dict(encoder))
    return duplicate.merge_and_unload()
