"""The parser that `load` gives where it needs no torch."""

from collections.abc import Generator
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property, lru_cache
from pathlib import Path

from ...storage.files import PathLike
from ..bundles import bundled_folder
from ..decoding.predictor import Predictor
from ..options import thread_count
from ..parser import Batch, Parser
from ..routes import locate_model
from .folder import stamp_of
from .predictor import OnnxModel, OnnxPredictor


class OnnxParser(Parser):
    """A `Parser` on ONNX Runtime. Its pickle holds the model's name, and none of its weights."""

    task = "discourse-parsing"
    processor = _batch_size = _num_workers = None
    forward = Parser._forward
    _predictor = OnnxPredictor

    def __init__(self, model: PathLike, corpus: str | None, dtype: str | None) -> None:
        self.model_name, self._dtype = str(model), dtype
        self._preprocess_params = {"corpus": corpus}
        # A bundled model lies elsewhere on another machine.
        folder = Path(locate_model(model, corpus))
        self._source = model if bundled_folder(model) else folder.resolve()
        # So that no cache, such as that of `datasets.map`, takes an earlier model for this one.
        self._stamp = stamp_of(folder)
        self._warn_if_untrained()

    @cached_property
    def model(self) -> OnnxModel:  # type: ignore[override]
        return _loaded(Path(locate_model(self._source)), self._dtype, self._stamp)

    def __getstate__(self) -> dict[str, object]:
        return {name: value for name, value in vars(self).items() if name != "model"}

    def _predictors(self, batches: list[Batch]) -> Generator[Predictor]:
        threads = ThreadPoolExecutor(thread_count())
        try:
            started = [OnnxPredictor(self.model, *batch, threads) for batch in batches]
            while started:
                yield started.pop(0)
        finally:
            threads.shutdown(cancel_futures=True)


@lru_cache(maxsize=1)  # a worker may unpickle its parser again for every task
def _loaded(folder: Path, dtype: str | None, stamp: object) -> OnnxModel:
    return OnnxModel(folder, dtype)
