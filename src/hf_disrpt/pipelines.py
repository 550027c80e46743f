"""The transformers pipeline of each task, and `pipeline`, which loads a model into one."""

import copy
import os
import warnings
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, ClassVar

from .storage.extras import require

require("torch")

import torch
import transformers
from transformers import AutoConfig, AutoModel, AutoProcessor, Pipeline
from transformers.pipelines import PIPELINE_REGISTRY

from .core.document import Document
from .core.tasks import CONNECTIVES, RELATIONS, SEGMENTATION
from .corpora.registry import current_name
from .inference.decoding.predictor import Predictor
from .inference.folders import read_routes, resolve
from .inference.options import ModelOptions
from .inference.parser import Parser
from .models import bundled
from .models.backbones import hub_options
from .models.base import DiscourseModel
from .models.families import FAMILIES, family_of
from .storage.files import PathLike


class DiscoursePipeline(Parser, Pipeline):  # type: ignore[misc]
    """A transformers `Pipeline` that is called as any `Parser` is."""

    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._predictor = family_of(self.model).predictor
        self.model.eval().refuse_fp16()

    def get_inference_context(self) -> Callable:
        return torch.inference_mode

    def save_pretrained(self, save_directory: str | os.PathLike, **kwargs: object) -> None:
        """Write a self-contained folder, for `pipeline(model=...)` and the Auto classes."""
        # The base class leaves out the processor, and marks the folder as needing remote code.
        self.model.save_pretrained(save_directory, **kwargs)
        self.processor.save_pretrained(save_directory)


class LayerPipeline(DiscoursePipeline):
    """Predicts one layer of a document, and keeps the others."""

    layer: ClassVar[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.model.config.knows(self.layer):
            raise ValueError(f"This model was not trained for {self.layer}.")

    def _answer(self, predictor: Predictor) -> list[Document]:
        return predictor.layer(self.layer)


class DiscourseParsingPipeline(DiscoursePipeline):
    """Text in, a `Document` with units, connectives and relations out.

    A `Document` keeps its words and any units.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if getattr(self.model.config, "task", None) == RELATIONS:
            raise ValueError("This model only labels given relations, so it cannot parse.")
        self._warn_if_untrained()


class DiscourseSegmentationPipeline(LayerPipeline):
    """Text in, a `Document` with units out. A `Document` keeps all but its units."""

    layer = SEGMENTATION


class ConnectiveDetectionPipeline(LayerPipeline):
    """Text in, a `Document` with connectives out. A `Document` keeps all but its connectives."""

    layer = CONNECTIVES


class DiscourseRelationClassificationPipeline(LayerPipeline):
    """Two texts or a `Document` with relations in, a `Document` with those labelled out.

    A pair is a tuple, or `{"text": ..., "text_pair": ...}` as in text classification, and its
    second text is taken to depend on the first. For the reverse, see `Document.from_pair`.
    """

    layer = RELATIONS

    def __call__(self, inputs: Any, *args: object, **kwargs: Any) -> Any:
        if len(args) == 1 and isinstance(inputs, str):
            inputs, args = (inputs, *args), ()
        if isinstance(inputs, Mapping) or (isinstance(inputs, tuple) and _is_pair(inputs)):
            inputs = self._single(inputs)
        return super().__call__(inputs, *args, **kwargs)

    def _single(self, item: object) -> Document:
        if isinstance(item, Mapping) and item.keys() == {"text", "text_pair"}:
            item = item["text"], item["text_pair"]
        if isinstance(item, tuple | list) and _is_pair(item):
            return Document.from_pair(*item)
        if not isinstance(item, Document):
            raise TypeError(
                'Relations are labelled between two texts, as in classify(("We left", "because it '
                'rained.")), or in a Document. A list is a batch of those.'
            )
        return super()._single(item)


def _is_pair(item: tuple | list) -> bool:
    return len(item) == 2 and all(isinstance(text, str) for text in item)


PIPELINES: dict[str, type[DiscoursePipeline]] = {
    "discourse-parsing": DiscourseParsingPipeline,
    "discourse-segmentation": DiscourseSegmentationPipeline,
    "connective-detection": ConnectiveDetectionPipeline,
    "discourse-relation-classification": DiscourseRelationClassificationPipeline,
}


def task_for(config: object) -> str:
    """The pipeline that gives all that a model can do."""
    layer = getattr(config, "task", None)
    return next(name for name, kind in PIPELINES.items() if getattr(kind, "layer", None) == layer)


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
        backend: A pipeline always runs on "torch". For "onnx", use `load`.
        **kwargs: `corpus`, and the options of `transformers.pipeline`, such as `device` and
            `dtype`.

    Example:
        >>> parse = pipeline()
        >>> parse("We stayed home because it rained.").connectives[0].text
        'because'
    """
    if task is not None and task not in PIPELINES:
        raise ValueError(
            f"Unknown task {task!r}. The tasks are {', '.join(PIPELINES)}; a model goes in model=."
        )
    _settle_precision(backend, kwargs)
    # oneDNN would keep its last 1,024 kernels, one for each shape of batch, and memory would grow.
    for variable in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(variable, "16")
    others: list[str] = []
    name = location = None
    if model is None or isinstance(model, str | os.PathLike):
        name, stored = str(model or "mini"), resolve(model or "mini", kwargs.get("corpus"))
        run = Path(name).expanduser()
        others = [c for c, route in read_routes(run).items() if run / route != stored.path]
        model = location = stored.location
        if stored.bundle:
            model, processor = bundled.load_bundle(stored.path)
            kwargs.setdefault("processor", processor)
    elif kwargs.get("dtype", model.dtype) != model.dtype:
        model = copy.deepcopy(model)  # the caller's own stays as it is
    if isinstance(dtype := kwargs.get("dtype"), torch.dtype) and not isinstance(model, str):
        model.to(dtype)
    with bundled.no_loading_bar(), bundled.naming_damage(*filter(None, [location])):
        config = _checked_config(model, kwargs) if isinstance(model, str) else model.config
        chosen: Any = task or task_for(config)
        loaded = transformers.pipeline(chosen, model=model, **kwargs)
    loaded.model_name = name
    loaded._other_corpora = {current_name(corpus) for corpus in others}
    return loaded


def _settle_precision(backend: str, kwargs: dict[str, object]) -> None:
    """Leaves the options of `transformers.pipeline` in `kwargs`."""
    if backend not in ("torch", "onnx"):
        raise ValueError(f"The backend is torch or onnx, not {backend!r}.")
    name = str(kwargs.pop("dtype", None) or "auto").removeprefix("torch.")
    names = ("float32", "int8") if backend == "onnx" else ("float32", "bfloat16", "float16")
    if name not in ("auto", *names):
        raise ValueError(f"The {backend} backend takes the dtypes {', '.join(names)}, not {name}.")
    if backend == "onnx":
        if str(kwargs.get("device")) not in ("None", "cpu", "-1"):
            raise ValueError("The onnx backend runs on the CPU. For a GPU, use torch.")
        message = "The onnx backend is for `load` and the commands, with a parser that has graphs"
        warnings.warn(f"{message}. This model runs on torch, in float32.", stacklevel=3)
        kwargs.update(device="cpu", dtype=torch.float32)
    elif name != "auto":
        kwargs["dtype"] = getattr(torch, name)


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


def load_pipeline(options: ModelOptions, corpus: str | None) -> DiscoursePipeline:
    """`corpus` chooses among the models of a grouped run. Only the options' own is a hint."""
    name, backend = options.device, options.backend or "torch"
    device = int(name) if isinstance(name, str) and name.isdecimal() else name
    may_use_cuda = backend == "torch" and torch.cuda.is_available()
    if device in (None, "cuda") and may_use_cuda and "LOCAL_RANK" in os.environ:
        device = int(os.environ["LOCAL_RANK"]) % torch.cuda.device_count()
    try:
        torch.zeros(1, device="cpu" if device == -1 else device)
    except (RuntimeError, AssertionError, ImportError) as error:
        raise ValueError(f"Cannot use the device {device}: {str(error).splitlines()[0]}") from None
    loaded = pipeline(
        model=options.model,
        device=device,
        corpus=options.corpus or corpus,
        backend=backend,
        dtype=options.dtype,
    )
    loaded._preprocess_params = {"corpus": options.corpus}
    return loaded


class _NoTokenClassifier:
    """Without it, transformers would answer with a list of all the classes that it knows."""

    @staticmethod
    def from_pretrained(name: object, *_: object, **__: object) -> None:
        call = f"hf_disrpt.pipeline(model={str(name)!r})"
        raise ImportError(f"This model labels words and not tokens. Call {call}, or AutoModel.")

    @classmethod
    def _from_config(cls, config: transformers.PreTrainedConfig, **_: object) -> None:
        cls.from_pretrained(config.name_or_path)


# This module is imported as soon as transformers is, to tell it about our classes.
for model_type, family in FAMILIES.items():
    AutoConfig.register(model_type, family.model.config_class)
    AutoModel.register(family.model.config_class, family.model)
    refusal: Any = _NoTokenClassifier
    transformers.AutoModelForTokenClassification.register(family.model.config_class, refusal)
    AutoProcessor.register(family.model.config_class, family.processor)
for task, kind in PIPELINES.items():
    PIPELINE_REGISTRY.register_pipeline(task, kind, pt_model=AutoModel, type="text")
