import copy
import os
from pathlib import Path
from typing import Any

import torch
import transformers

from ..extras import require
from ..files import PathLike
from ..inference.bundles import is_bundle
from ..inference.storage import locate_model, read_routes
from ..models import bundled
from ..models.backbones import hub_options
from ..models.base import DiscourseModel
from ..models.families import FAMILIES
from ..models.onnx_encoder import use_onnx
from ..registry import current_name
from .base import DiscoursePipeline
from .tasks import PIPELINES, task_for


def pipeline(
    task: str | None = None,
    model: PathLike | DiscourseModel | None = None,
    *,
    backend: str = "torch",
    **kwargs: Any,
) -> DiscoursePipeline:
    """A discourse parser, tagger or classifier, ready to call. It is a transformers `Pipeline`.

    Args:
        task: "discourse-parsing", "discourse-segmentation", "connective-detection" or
            "discourse-relation-classification". The default is the model's own.
        model: A bundled name (the default is "mini"), a folder, a Hub id, or a model object
            together with `processor`.
        backend: "torch", or "onnx" to run the encoder on ONNX Runtime, on the CPU.
        **kwargs: `corpus`, and the options of `transformers.pipeline`, such as `device` and
            `dtype`. The onnx backend takes `dtype="int8"`.

    Example:
        >>> parse = pipeline()
        >>> parse("We stayed home because it rained.").connectives[0].text
        'because'
    """
    if task is not None and task not in PIPELINES:
        raise ValueError(
            f"Unknown task {task!r}. The tasks are {', '.join(PIPELINES)}; a model goes in model=."
        )
    int8 = _settle_precision(backend, kwargs)
    others: list[str] = []
    name = location = None
    if model is None or isinstance(model, str | os.PathLike):
        name, location = str(model or "mini"), locate_model(model or "mini", kwargs.get("corpus"))
        run = Path(name).expanduser()
        others = [c for c, route in read_routes(run).items() if run / route != Path(location)]
        model = location
        if is_bundle(Path(location)):
            model, processor = bundled.load_bundle(Path(location))
            kwargs.setdefault("processor", processor)
    elif backend == "onnx" or kwargs.get("dtype", model.dtype) != model.dtype:
        model = copy.deepcopy(model)  # the caller's own stays as it is
    if isinstance(dtype := kwargs.get("dtype"), torch.dtype) and not isinstance(model, str):
        model.to(dtype)
    with bundled.no_loading_bar(), bundled.naming_damage(*filter(None, [location])):
        config = _checked_config(model, kwargs) if isinstance(model, str) else model.config
        chosen: Any = task or task_for(config)
        loaded = transformers.pipeline(chosen, model=model, **kwargs)
    if backend == "onnx":
        use_onnx(loaded.model, int8=int8)
    loaded.model_name = name
    loaded._other_corpora = {current_name(corpus) for corpus in others}
    return loaded


def _settle_precision(backend: str, kwargs: dict[str, object]) -> bool:
    """Leaves the options of `transformers.pipeline` in `kwargs`. Returns whether to use int8."""
    if backend not in ("torch", "onnx"):
        raise ValueError(f"The backend is torch or onnx, not {backend!r}.")
    name = str(kwargs.pop("dtype", None) or "auto").removeprefix("torch.")
    names = ("float32", "int8") if backend == "onnx" else ("float32", "bfloat16", "float16")
    if name not in ("auto", *names):
        raise ValueError(f"The {backend} backend takes the dtypes {', '.join(names)}, not {name}.")
    if backend == "onnx":
        require("onnx")
        if str(kwargs.get("device")) not in ("None", "cpu", "-1"):
            raise ValueError("The onnx backend runs on the CPU. For a GPU, use torch.")
        kwargs.update(device="cpu", dtype=torch.float32)
    elif name != "auto":
        kwargs["dtype"] = getattr(torch, name)
    return name == "int8"


def _checked_config(location: str, kwargs: dict[str, object]) -> transformers.PreTrainedConfig:
    config = transformers.AutoConfig.from_pretrained(location, **hub_options(kwargs))
    if config.model_type not in FAMILIES:
        raise OSError(f"{location} is a {config.model_type} model, not a discourse model.")
    lacks_tokenizer = (
        Path(location).is_dir() and not Path(location, "tokenizer_config.json").exists()
    )
    if lacks_tokenizer and "processor" not in kwargs:
        raise OSError(f"{location} has no processor. Save it there with processor.save_pretrained.")
    return config
