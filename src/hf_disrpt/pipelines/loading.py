import os
from pathlib import Path
from typing import Any

import torch
import transformers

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
    if model is None or isinstance(model, str | os.PathLike):
        name = "mini" if model is None else os.fspath(model)
        # A Path is always a folder, so that one named like a bundled model can be reached.
        is_name = not isinstance(model, os.PathLike) and name in bundled.bundled_names()
        folder = bundled.FOLDER / name if is_name else Path(name).expanduser()
        if bundled.is_bundle(folder):
            model, kwargs["processor"] = bundled.load_bundle(folder)
            if kwargs.get("dtype") not in (None, "auto"):
                model.to(
                    getattr(torch, dtype) if isinstance(dtype := kwargs["dtype"], str) else dtype
                )
        elif folder.is_dir():
            model = str(folder)
        elif name.count("/") != 1 or name.startswith((".", "/", "~")):
            names = ", ".join(bundled.bundled_names())
            raise OSError(f"{name} is not a bundled model ({names}), a folder or a Hub id.")
        else:
            model = name
    if isinstance(model, str):
        hub = {key: kwargs[key] for key in ("revision", "token") if key in kwargs}
        config = transformers.AutoConfig.from_pretrained(model, **hub)
        if not isinstance(config, EncoderForDiscourseParsingConfig):
            raise OSError(f"{model} is a {config.model_type} model, not a discourse parser.")
    with bundled.no_loading_bar():
        parser: Any = transformers.pipeline(TASK, model=model, **kwargs)  # type: ignore[call-overload]
    return parser
