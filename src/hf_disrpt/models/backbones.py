"""Any Hugging Face text encoder, without its pooler, or any language model."""

import re
import warnings
from collections.abc import Callable, Mapping, Sequence
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import numpy as np
import torch
from transformers import (
    MODEL_FOR_TEXT_ENCODING_MAPPING,
    AutoConfig,
    AutoModel,
    AutoModelForCausalLM,
    AutoModelForSeq2SeqLM,
    AutoModelForTextEncoding,
    AutoTokenizer,
    BitsAndBytesConfig,
    PreTrainedConfig,
    PreTrainedModel,
    PreTrainedTokenizerBase,
)
from transformers.utils import is_bitsandbytes_available, logging

from ..inference.bundles import LAYERS, read_encoder
from ..inference.packing import unpacked, whole_names
from ..storage.extras import require
from ..storage.files import PathLike

AutoClass = type[
    AutoModel | AutoModelForTextEncoding | AutoModelForCausalLM | AutoModelForSeq2SeqLM
]
Backbones = PathLike | Sequence[PathLike]

HUB_OPTIONS = ("revision", "token", "cache_dir", "local_files_only", "force_download")


def backbone_list(backbones: Backbones) -> list[str]:
    return list(map(str, backbones if isinstance(backbones, list | tuple) else [backbones]))


def is_hub_id(name: str) -> bool:
    """Any other name is a path of this machine, which is not for publishing."""
    return bool(re.fullmatch(r"(\w[\w.-]*/)?\w[\w.-]*", name)) and not Path(name).exists()


def hub_options(options: Mapping[str, object]) -> dict[str, Any]:
    return {key: value for key, value in options.items() if key in HUB_OPTIONS}


def encoder_from_config(config: dict | PreTrainedConfig | None) -> PreTrainedModel:
    assert isinstance(config, PreTrainedConfig)  # as a parent config's __post_init__ leaves it
    return _without_pooler(_auto_class(config).from_config(config))


def load_encoder(name: str, **options: Any) -> PreTrainedModel:
    return _without_pooler(_load(name, _auto_class, **options))


def load_language_model(name: str, **options: Any) -> PreTrainedModel:
    return _load(name, language_model_class, **options)


def language_model_class(config: PreTrainedConfig) -> AutoClass:
    return AutoModelForSeq2SeqLM if config.is_encoder_decoder else AutoModelForCausalLM


def _load(
    name: str,
    class_for: Callable[[PreTrainedConfig], AutoClass],
    *,
    load_in_4bit: bool = False,
    **kwargs: Any,
) -> PreTrainedModel:
    config = AutoConfig.from_pretrained(name, **hub_options(kwargs))
    auto_class, options = class_for(config), {"dtype": torch.float32, **kwargs}
    if load_in_4bit:
        if not is_bitsandbytes_available():
            raise ImportError("4-bit loading needs bitsandbytes. Run: pip install bitsandbytes")
        options["quantization_config"] = BitsAndBytesConfig(
            load_in_4bit=True, bnb_4bit_quant_type="nf4", bnb_4bit_compute_dtype=options["dtype"]
        )
    verbosity = logging.get_verbosity()
    logging.set_verbosity_error()  # the load report would list the language-model head as a problem
    try:
        if Path(name, LAYERS).is_file():
            loaded: Any = _load_packed(auto_class, name, **options)
        else:
            loaded = auto_class.from_pretrained(name, output_loading_info=True, **options)
    except TypeError as error:
        raise ValueError(f"{name} does not take these backbone_kwargs: {error}") from error
    finally:
        logging.set_verbosity(verbosity)
    backbone, info = loaded
    if missing := sorted(key for key in info["missing_keys"] if not key.startswith("pooler.")):
        warnings.warn(f"{name} lacks {len(missing)} weights, such as {missing[0]}.", stacklevel=2)
    return backbone


def _load_packed(auto_class: AutoClass, name: str, **options: Any) -> object:
    config, options = AutoConfig.from_pretrained(name, return_unused_kwargs=True, **options)
    # An Auto class loads only from files.
    model_class: Any = auto_class._model_mapping[type(config)]
    state = unpacked_state(Path(name))
    return model_class.from_pretrained(
        None, config=config, state_dict=state, output_loading_info=True, **options
    )


def unpacked_state(folder: Path) -> dict[str, torch.Tensor]:
    stored = read_encoder(folder)
    names = whole_names(stored)
    # A tensor that is stored whole is a view of its file, which may be replaced.
    return {name: torch.from_numpy(np.require(unpacked(stored, name), None, "O")) for name in names}


def embedding_width(encoder: PreTrainedModel) -> int:
    return encoder.get_input_embeddings().get_parameter("weight").shape[1]


def load_tokenizer(name: str) -> PreTrainedTokenizerBase:
    try:
        return AutoTokenizer.from_pretrained(name)
    except (ValueError, ImportError) as error:
        # Without the readers of a bare SentencePiece model, transformers asks for tiktoken, or
        # tries it if it is installed.
        if "tiktoken" in str(error) or "Error parsing line" in str(error):
            require("train", "sentencepiece")
            if not (find_spec("google") and find_spec("google.protobuf")):
                require("train", "protobuf")  # no module has the package's name
        raise


def is_t5(config: PreTrainedConfig) -> bool:
    return config.model_type.endswith("t5")


def _auto_class(config: PreTrainedConfig) -> AutoClass:
    # For the T5 family, AutoModel would build the decoder too.
    if type(config) in MODEL_FOR_TEXT_ENCODING_MAPPING:
        return AutoModelForTextEncoding
    if config.is_encoder_decoder:
        raise ValueError(
            f"transformers cannot load the encoder of a {config.model_type} by itself."
        )
    return AutoModel


def _without_pooler(encoder: PreTrainedModel) -> PreTrainedModel:
    if hasattr(encoder, "pooler"):
        encoder.register_module("pooler", None)
    return encoder
