import os
import re
from pathlib import Path
from typing import Any

import torch
import transformers
from safetensors import SafetensorError

from ..models import bundled
from ..models.parser.configuration import EncoderForDiscourseParsingConfig
from .parsing import TASK, DiscourseParsingPipeline


def pipeline(task: str = TASK, model: Any = None, **kwargs: Any) -> DiscourseParsingPipeline:
    """A discourse parser, ready to call. It is a transformers `Pipeline`.

    Args:
        task: "discourse-parsing".
        model: A bundled name (the default is "mini"), a folder, a Hub id, or a model object
            together with `processor`.
        **kwargs: `corpus`, and the options of `transformers.pipeline`, such as `device`.

    Example:
        >>> parse = pipeline()
        >>> parse("We stayed home because it rained.").connectives[0].text
        'because'
    """
    if task != TASK:
        raise ValueError(f"Unknown task {task!r}. The task is {TASK!r}; a model goes in model=.")
    try:
        if model is None or isinstance(model, str | os.PathLike):
            location = _locate(model or "mini")
            if bundled.is_bundle(Path(location)):
                model, kwargs["processor"] = bundled.load_bundle(Path(location))
                if (dtype := kwargs.get("dtype")) not in (None, "auto"):
                    model.to(getattr(torch, dtype) if isinstance(dtype, str) else dtype)
            else:
                model = location
                _check_is_parser(location, kwargs)
        with bundled.no_loading_bar():
            return transformers.pipeline(TASK, model=model, **kwargs)  # type: ignore[call-overload]
    except SafetensorError as error:
        raise OSError(f"The weights of {model or 'mini'} are damaged: {error}") from error


def _locate(model: str | os.PathLike[str]) -> str:
    # A Path is always a folder, so that one named like a bundled model can be reached.
    if model in bundled.bundled_names():
        return str(bundled.FOLDER / model)
    if Path(model).expanduser().is_dir():
        return str(Path(model).expanduser())
    if isinstance(model, str) and re.fullmatch(r"\w[\w.-]*/[\w.-]+", model):
        return model
    names = ", ".join(bundled.bundled_names())
    raise OSError(f"{model} is not a bundled model ({names}), a folder or a Hub id.")


def _check_is_parser(location: str, kwargs: dict[str, Any]) -> None:
    hub = {key: kwargs[key] for key in ("revision", "token") if key in kwargs}
    config = transformers.AutoConfig.from_pretrained(location, **hub)
    if not isinstance(config, EncoderForDiscourseParsingConfig):
        raise OSError(f"{location} is a {config.model_type} model, not a discourse parser.")
    lacks_tokenizer = (
        Path(location).is_dir() and not Path(location, "tokenizer_config.json").exists()
    )
    if lacks_tokenizer and "processor" not in kwargs:
        raise OSError(f"{location} has no processor. Save it there with processor.save_pretrained.")
