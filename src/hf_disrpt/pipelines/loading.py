import os
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from ..corpora.registry import current_name
from ..models import bundled
from ..models.families import FAMILIES
from ..models.locating import locate_model
from ..models.run_folders import read_routes
from .base import DiscoursePipeline
from .tasks import PIPELINES, task_for


def pipeline(task: str | None = None, model: Any = None, **kwargs: Any) -> DiscoursePipeline:
    """A discourse parser, tagger or classifier, ready to call. It is a transformers `Pipeline`.

    Args:
        task: "discourse-parsing", "discourse-segmentation", "connective-detection" or
            "discourse-relation-classification". The default is the model's own.
        model: A bundled name (the default is "mini"), a folder, a Hub id, or a model object
            together with `processor`.
        **kwargs: `corpus`, and the options of `transformers.pipeline`, such as `device`.

    Example:
        >>> parse = pipeline()
        >>> parse("We stayed home because it rained.").connectives[0].text
        'because'
    """
    if task is not None and task not in PIPELINES:
        raise ValueError(
            f"Unknown task {task!r}. The tasks are {', '.join(PIPELINES)}; a model goes in model=."
        )
    others: list[str] = []
    try:
        if model is None or isinstance(model, str | os.PathLike):
            location = locate_model(model or "mini", kwargs.get("corpus"))
            run = Path(model or "mini").expanduser()
            others = [c for c, route in read_routes(run).items() if run / route != Path(location)]
            if bundled.is_bundle(Path(location)):
                model, kwargs["processor"] = bundled.load_bundle(Path(location))
                if (dtype := kwargs.get("dtype")) not in (None, "auto"):
                    model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
            else:
                model = location
        config = _checked_config(model, kwargs) if isinstance(model, str) else model.config
        chosen: Any = task or task_for(config)
        with bundled.no_loading_bar():
            loaded = transformers.pipeline(chosen, model=model, **kwargs)
    except SafetensorError as error:
        raise OSError(f"The weights of {model or 'mini'} are damaged: {error}") from error
    loaded._other_corpora = {current_name(corpus) for corpus in others}
    return loaded


def _checked_config(location: str, kwargs: dict[str, Any]) -> Any:
    hub = {key: kwargs[key] for key in ("revision", "token") if key in kwargs}
    config = transformers.AutoConfig.from_pretrained(location, **hub)
    if config.model_type not in FAMILIES:
        raise OSError(f"{location} is a {config.model_type} model, not a discourse model.")
    lacks_tokenizer = (
        Path(location).is_dir() and not Path(location, "tokenizer_config.json").exists()
    )
    if lacks_tokenizer and "processor" not in kwargs:
        raise OSError(f"{location} has no processor. Save it there with processor.save_pretrained.")
    return config
