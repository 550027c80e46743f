from collections.abc import Callable
from importlib import import_module

from ..files import PathLike


def load(
    model: PathLike | None = None,
    *,
    corpus: str | None = None,
    device: str | int | None = None,
    backend: str | None = None,
    dtype: str | None = None,
) -> Callable:
    """A discourse parser, ready to call. It takes and gives what `pipeline()` does.

    Example:
        >>> parse = load()
        >>> parse("We stayed home because it rained.").connectives[0].text
        'because'
    """
    pipeline = import_module("..pipelines.loading", __package__).pipeline
    return pipeline(
        model=model, corpus=corpus, device=device, backend=backend or "torch", dtype=dtype
    )
