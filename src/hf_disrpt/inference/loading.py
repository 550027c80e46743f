"""Choosing a model's runtime."""

from ..storage.extras import require
from ..storage.files import PathLike
from .folders import resolve
from .options import ModelOptions
from .parser import Parser


def load(
    model: PathLike | None = None,
    *,
    corpus: str | None = None,
    device: str | int | None = None,
    backend: str | None = None,
    dtype: str | None = None,
) -> Parser:
    """A discourse parser, ready to call. It takes and gives what `pipeline()` does.

    The bundled parsers, and those that `hf-disrpt train` saves, run on the CPU without torch. For
    any other model, device or setting, the result is the `pipeline`.

    Args:
        model: A bundled name (the default is "mini"), a folder or a Hub id.
        corpus: The corpus whose guidelines to follow, unless a call names another.
        device: Any that torch knows, such as "cuda".
        backend: "onnx" or "torch". The default is "onnx" for a model that needs no torch.
        dtype: "int8" or "float32" for onnx, and "float32", "bfloat16" or "float16" for torch.

    Example:
        >>> parse = load()
        >>> parse("We stayed home because it rained.").connectives[0].text
        'because'
    """
    return load_parser(ModelOptions(model or "mini", corpus, device, backend, dtype), corpus)


def load_parser(options: ModelOptions, corpus: str | None) -> Parser:
    """`corpus` chooses among the models of a grouped run. Only the options' own is a hint."""
    if options.needs_torch:
        resolve(options.model, corpus)  # a mistyped name is no reason to install torch
        require("torch")
        from ..pipelines import load_pipeline

        return load_pipeline(options, corpus)
    from .runtime.onnx_parser import OnnxParser

    return OnnxParser(options.model, options.corpus, options.dtype)
