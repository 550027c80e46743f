"""Any Hugging Face text encoder, without its pooler, or any language model."""

import warnings
from collections.abc import Callable
from typing import Any

import torch
from transformers import (
    MODEL_FOR_TEXT_ENCODING_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForTextEncoding,
    BitsAndBytesConfig,
    PreTrainedModel,
)
from transformers.utils import is_bitsandbytes_available, logging

HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only", "force_download")


def encoder_from_config(config: Any) -> PreTrainedModel:
    return _without_pooler(_auto_class(config).from_config(config))


def load_encoder(name: str, **options: Any) -> PreTrainedModel:
    return _without_pooler(_load(name, _auto_class, **options))


def load_language_model(name: str, **options: Any) -> PreTrainedModel:
    return _load(name, language_model_class, **options)


def language_model_class(config: Any) -> Any:
    return AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM


def _load(
    name: str, class_for: Callable[[Any], Any], *, load_in_4bit: bool = False, **kwargs: Any
) -> PreTrainedModel:
    hub = {key: value for key, value in kwargs.items() if key in HUB_OPTIONS}
    auto_class = class_for(AutoConfig.from_pretrained(name, **hub))
    options = {"dtype": torch.float32, **kwargs}
    if load_in_4bit:
        if not is_bitsandbytes_available():
            raise ImportError("4-bit loading needs bitsandbytes. Run: pip install bitsandbytes")
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=options["dtype"]
        )
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # the load report would list the language-model head as a problem
    try:
        backbone, info = auto_class.from_pretrained(name, output_loading_info=True, **options)
    except TypeError as error:
        raise ValueError(f"{name} does not take these backbone_kwargs: {error}") from error
    finally:
        logging.set_verbosity(verbosity)
    if missing := sorted(key for key in info["missing_keys"] if not key.startswith("pooler.")):
        warnings.warn(f"{name} lacks {len(missing)} weights, such as {missing[0]}.", stacklevel=2)
    return backbone


def is_t5(config: Any) -> bool:
    return config.model_type.endswith("t5")


def _auto_class(config: Any) -> Any:
    # For the T5 family, AutoModel would build the decoder too.
    if type(config) in MODEL_FOR_TEXT_ENCODING_MAPPING:
        return AutoModelForTextEncoding
    if config.is_encoder_decoder:
        raise ValueError(
            f"transformers cannot load the encoder of a {config.model_type} by itself."
        )
    return AutoModel


def _without_pooler(encoder: Any) -> PreTrainedModel:
    if hasattr(encoder, "pooler"):
        encoder.pooler = None
    return encoder
