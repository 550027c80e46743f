"""Any Hugging Face text encoder, without the parts that word vectors do not need."""

from typing import Any

import torch
from transformers import (
    MODEL_FOR_TEXT_ENCODING_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForTextEncoding,
    PreTrainedModel,
)


def encoder_from_config(config: Any) -> PreTrainedModel:
    return _without_pooler(_auto_class(config).from_config(config))


def load_encoder(name: str, **kwargs: Any) -> PreTrainedModel:
    hub = {
        k: v
        for k, v in kwargs.items()
        if k in ("revision", "token", "cache_dir", "local_files_only")
    }
    auto_class = _auto_class(AutoConfig.from_pretrained(name, **hub))
    return _without_pooler(auto_class.from_pretrained(name, **{"dtype": torch.float32, **kwargs}))


def _auto_class(config: Any) -> Any:
    # For the T5 family, AutoModel would build the decoder too.
    return (
        AutoModelForTextEncoding if type(config) in MODEL_FOR_TEXT_ENCODING_MAPPING else AutoModel
    )


def _without_pooler(encoder: Any) -> PreTrainedModel:
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder
