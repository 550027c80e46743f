"""The optional dependencies, and how to install them."""

from importlib.util import find_spec

_MODULES = {
    "torch": ("torch", "torchcrf"),
    "train": ("accelerate", "omegaconf", "openai", "peft", "trl"),
    "documents": ("openpyxl", "pypdfium2"),
    "onnx": ("onnx", "onnxscript"),
    "spacy": ("spacy",),
}


def has(extra: str) -> bool:
    return all(map(find_spec, _MODULES[extra]))


def require(extra: str, *modules: str) -> None:
    """Refuse to go on without an extra, or without the named modules of it."""
    if missing := [name for name in modules or _MODULES[extra] if find_spec(name) is None]:
        raise ImportError(
            f"This needs {missing[0]}, which comes with the extra `{extra}`. "
            f'Run: pip install "hf-disrpt[{extra}]"'
        )
