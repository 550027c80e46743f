"""What the configs and models of every family share."""

import copy
import re
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import field, fields
from functools import wraps
from pathlib import Path
from types import MappingProxyType
from typing import Any, ClassVar, Self

import torch
from torch import nn
from transformers import PreTrainedConfig, PreTrainedModel, initialization

from ..inference.settings import Settings
from ..storage.files import PathLike
from .backbones import Backbones, backbone_list, hub_options, is_hub_id, is_t5, load_encoder
from .bundled import find_bundle, naming_damage, refuse_bundle
from .layers.crf import BioCRF
from .terms import Terms, read_terms, write_licence, write_terms

SHIM_NAME = "modeling_disrpt"
# Without the `try`, transformers would tell people to install whatever has our name on PyPI.
SHIM = '''"""Lets `trust_remote_code=True` find this model's classes."""

try:
    from hf_disrpt import {names}
except ModuleNotFoundError as error:
    raise ImportError("This model needs hf-disrpt. Install it from a clone of it.") from error
'''


class NoCopiedCode:
    @classmethod
    def register_for_auto_class(cls, auto_class: object = None) -> None:
        """Do nothing: it would copy our modules into a saved folder, where they cannot run."""


_TOKENIZER_OUTPUT = {"input_ids", "attention_mask", "token_type_ids", "labels"}
_TOKENIZER_OUTPUT |= {"offset_mapping", "special_tokens_mask"}
_BACKBONE_FIELD = re.compile("(encoder|text)_config")


class DiscourseConfig(Settings, NoCopiedCode, PreTrainedConfig):
    """The settings of every model. `DiscourseTrainer` fills in the first two.

    Args:
        trained_on: The tasks that each corpus has trained.
        calibration: The slope and intercept for the logits of each task's scores.
        licence: That of the weights, as the Hub names it. Whatever is tuned from them keeps it.
        initializer_range: The spread of the heads' first weights.
    """

    # The names, in `hf_disrpt`, of the model and its processor.
    public_names: ClassVar[tuple[str, str]]

    trained_on: dict[str, list[str]] = field(default_factory=dict)
    calibration: dict[str, list[float]] = field(default_factory=dict)
    licence: str | None = None
    initializer_range: float = 0.02

    @classmethod
    def setting_names(cls) -> list[str]:
        """Our own fields, without the backbones' configs."""
        inherited = {entry.name for entry in fields(PreTrainedConfig)}
        names = [entry.name for entry in fields(cls) if entry.name not in inherited]
        return [name for name in names if not _BACKBONE_FIELD.match(name)]

    def backbone_configs(self) -> list[PreTrainedConfig]:
        values = [value for name, value in vars(self).items() if _BACKBONE_FIELD.match(name)]
        return [config for v in values for config in (v if isinstance(v, list) else [v])]

    @classmethod
    def for_encoders(cls, encoders: Sequence[PreTrainedConfig], **settings: Any) -> Self:
        if len(encoders) != 1:
            raise ValueError(f"{cls.public_names[0]} takes one backbone, not {len(encoders)}.")
        (name,), (encoder,) = cls.sub_configs_defaults, encoders
        settings |= {name: encoder, "attn_implementation": encoder._attn_implementation}
        return cls(**settings)

    @property
    def label_inventory(self) -> list[str] | None:
        """The labels that relations are brought into for training, or None to leave them."""
        return None

    def save_pretrained(self, save_directory: PathLike, *args: Any, **kwargs: Any) -> None:
        model, processor = self.public_names
        names = {"AutoConfig": f"{model}Config", "AutoModel": model, "AutoProcessor": processor}
        self.auto_map = {auto: f"{SHIM_NAME}.{name}" for auto, name in names.items()}
        Path(save_directory).mkdir(parents=True, exist_ok=True)
        shim = SHIM.format(names=", ".join(sorted(names.values())))
        Path(save_directory, f"{SHIM_NAME}.py").write_text(shim, encoding="utf-8")
        write_licence(self.licence, Path(save_directory))
        super().save_pretrained(save_directory, *args, **kwargs)


class DiscourseModel(NoCopiedCode, PreTrainedModel):
    """New heads over one or more pretrained encoders."""

    config: DiscourseConfig
    config_class: type[DiscourseConfig]
    supports_gradient_checkpointing = True
    _supports_sdpa = True
    # A loss is a sum, divided by `num_items_in_batch`: the words or rows of the optimiser step.
    accepts_loss_kwargs = True
    load_backbone = staticmethod(load_encoder)
    reads_plain_ids = False
    terms: Terms = MappingProxyType({})  # of what it was loaded from

    @property
    def encoder_names(self) -> list[str]:
        return ["encoder"]

    def get_encoders(self) -> list[PreTrainedModel]:
        return [getattr(self, name) for name in self.encoder_names]

    def embedding_tables(self) -> list[nn.Module]:
        """Where the input's subwords become vectors."""
        return [encoder.get_input_embeddings() for encoder in self.get_encoders()]

    def in_encoder(self, weight_name: str) -> bool:
        return weight_name.partition(".")[0] in self.encoder_names

    def backbone_names(self) -> list[str]:
        return [encoder.config.name_or_path or "" for encoder in self.get_encoders()]

    def name_backbones(self, names: Sequence[str]) -> None:
        for encoder, name in zip(self.get_encoders(), names, strict=True):
            encoder.config.name_or_path = name

    def public_backbones(self) -> list[str]:
        """Their Hub ids, with an empty name for one that came from a folder."""
        return [name if is_hub_id(name) else "" for name in self.backbone_names()]

    @contextmanager
    def without_paths(self, is_shared: bool = True) -> Iterator[None]:
        """A config names its backbone's folder, which a bundle needs and the Hub must not get."""
        names = self.backbone_names()
        self.name_backbones(self.public_backbones() if is_shared else names)
        try:
            yield
        finally:
            self.name_backbones(names)

    def get_input_embeddings(self) -> nn.Module:
        return self.get_encoders()[0].get_input_embeddings()

    def set_input_embeddings(self, value: nn.Module) -> None:
        self.get_encoders()[0].set_input_embeddings(value)

    @classmethod
    def from_backbones(
        cls,
        backbones: Backbones,
        *,
        backbone_kwargs: Mapping[str, object] | None = None,
        load_in_4bit: bool = False,
        **settings: object,
    ) -> Self:
        """Put new heads on a pretrained encoder, or on several where the class takes them.

        Args:
            backbones: Hub ids or folders.
            backbone_kwargs: For each encoder's `from_pretrained`.
            load_in_4bit: Quantise the encoders to NF4 with bitsandbytes, to train them with LoRA.
            **settings: Fields of the config.
        """
        config_class = cls.config_class
        if unknown := settings.keys() - set(config_class.setting_names()):
            known = ", ".join(config_class.setting_names())
            raise ValueError(f"{cls.__name__} has no setting {unknown.pop()}. It has {known}.")
        encoders = [
            cls.load_backbone(name, load_in_4bit=load_in_4bit, **(backbone_kwargs or {}))
            for name in backbone_list(backbones)
        ]
        config = config_class.for_encoders([_unquantised(e.config) for e in encoders], **settings)
        with torch.device("meta"):  # drawing random encoders would take seconds
            model = cls(config)
        for name, head in model.named_children():
            if name not in model.encoder_names:
                head.to_empty(device=encoders[0].device).apply(model._init_weights)
        for name, encoder in zip(model.encoder_names, encoders, strict=True):
            model.set_submodule(name, encoder)
        return model.eval()

    @classmethod
    def from_pretrained(cls, pretrained_model_name_or_path: Any, *args: Any, **kwargs: Any) -> Any:
        """Load a trained model by its bundled name, its folder or its Hub id.

        Missing weights are an error, never a random start.
        """
        name, wants_info = pretrained_model_name_or_path, kwargs.pop("output_loading_info", False)
        config = kwargs.get("config")
        if bundle := find_bundle(name, cls, kwargs):
            if isinstance(config, DiscourseConfig):  # `AutoModel` puts its overrides there
                kwargs = {key: getattr(config, key) for key in config.setting_names()} | kwargs
            loaded: Any = bundle.load(**kwargs)[0], {"missing_keys": [], "unexpected_keys": []}
        else:
            with naming_damage(name):
                loaded = super().from_pretrained(name, *args, output_loading_info=True, **kwargs)
            place = hub_options(kwargs) | {"subfolder": kwargs.get("subfolder", "")}
            loaded[0].terms = read_terms(name, **place) if name else {}
        model, info = loaded
        if missing := sorted(info["missing_keys"]):
            raise OSError(
                f"{name} is not a whole {cls.__name__}: it lacks {len(missing)} weights, such as "
                f"{missing[0]}. To start from an encoder, call from_backbones. To use a LoRA "
                "checkpoint, resume its training and call save_model."
            )
        model.refuse_fp16()
        return (model, info) if wants_info else model

    def save_pretrained(self, save_directory: PathLike, *args: Any, **kwargs: Any) -> None:
        refuse_bundle(save_directory)
        if kwargs.get("is_main_process", True):  # first, so that `push_to_hub=True` sends them too
            Path(save_directory).mkdir(parents=True, exist_ok=True)
            write_terms(self.terms, self.config.licence, Path(save_directory))
        with self.without_paths(kwargs.get("push_to_hub", False)):
            super().save_pretrained(save_directory, *args, **kwargs)

    @wraps(PreTrainedModel.push_to_hub)
    def push_to_hub(self, *args: Any, **kwargs: Any) -> Any:
        with self.without_paths():
            return super().push_to_hub(*args, **kwargs)

    def __call__(self, *args: Any, **inputs: Any) -> Any:
        if len(args) > 3 or not inputs.keys() <= _TOKENIZER_OUTPUT or self.reads_plain_ids:
            return super().__call__(*args, **inputs)
        raise TypeError(
            "This model labels words, so it takes the output of AutoProcessor, and not a "
            "tokenizer's. For units and connectives from text, call hf_disrpt.pipeline(model=...)."
        )

    def __getstate__(self) -> dict[str, object]:
        """`datasets.map` pickles its function, and so the model.

        An encoder that was asked for its hidden states keeps hooks that cannot be pickled, and
        transformers has no call to remove them. It puts them back when they are next needed.
        """
        for encoder in self.modules():
            if vars(encoder).pop("_output_capturing_hooks_installed", False):
                for hooks in (module._forward_hooks for module in encoder.modules()):
                    for key, hook in list(hooks.items()):
                        if getattr(hook, "__name__", "") == "output_capturing_hook":
                            del hooks[key]
        return super().__getstate__()

    def refuse_fp16(self, autocast: bool = False) -> None:
        """T5 encoders overflow in fp16, and then give NaN or a loss of zero."""
        for encoder in self.get_encoders():
            if is_t5(encoder.config) and (autocast or encoder.dtype == torch.float16):
                raise ValueError("Encoders of the T5 family overflow in fp16. Use bf16 or fp32.")

    @torch.no_grad()
    def _init_weights(self, module: nn.Module) -> None:
        if isinstance(module, BioCRF):
            initialization.zeros_(module.transitions)
        elif isinstance(module, nn.LSTM):
            bound = module.hidden_size**-0.5
            for weight in module.parameters():
                initialization.uniform_(weight, -bound, bound)
        else:
            super()._init_weights(module)


def _unquantised(config: PreTrainedConfig) -> PreTrainedConfig:
    """A trained model is saved with whole weights, so its config must not ask for 4 bits."""
    if hasattr(config, "quantization_config"):
        config = copy.deepcopy(config)
        del config.quantization_config
    return config
