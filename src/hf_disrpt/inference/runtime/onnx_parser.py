"""The parser that `load` gives where it needs no torch."""

from collections.abc import Generator, Sequence
from concurrent.futures import Executor, ThreadPoolExecutor
from functools import cached_property, lru_cache, partial
from pathlib import Path

import numpy as np

from ...core.document import Document
from ...storage.files import PathLike, read_record
from ...storage.progress import progress
from ..bundles import bundled_folder
from ..decoding.network import Network
from ..decoding.parser import ParserPredictor
from ..decoding.predictor import Predictor
from ..folders import GRAPHS, RUNTIME, StoredModel, resolve
from ..options import thread_count
from ..parser import Batch, Parser
from ..subwords import Inputs, SpecialIds, Subwords, parser_inputs
from .encoder import Encoder
from .sessions import OnnxBackend
from .tokenizer import FileTokenizer


class OnnxModel:
    """All that is loaded from a folder. It never changes, so threads and parsers share it."""

    def __init__(self, path: Path, dtype: str | None) -> None:
        stored, graphs = StoredModel(path), path / GRAPHS
        self.config, tokenizer = stored.config, stored.backbone / "tokenizer.json"
        with ThreadPoolExecutor(1) as thread:  # whose work thus adds nothing to the start
            check = thread.submit(stored.check)
            try:
                runtime, weights = read_record(graphs / RUNTIME), stored.weights()
                heads = thread.submit(OnnxBackend, graphs, runtime["weights"], weights)
                self.encoder = Encoder(graphs, weights, runtime["first_position"], dtype)
                special = SpecialIds(**runtime["special_ids"])
                subwords = Subwords(FileTokenizer(tokenizer), special, runtime["max_length"])
                self.run = heads.result()
            finally:
                check.result()  # a damaged file is the cause of any other error
        sizes = {name: stored.processor[name] for name in ("window", "overlap")}
        self.windows = partial(subwords.windows, **sizes)


class OnnxPredictor(ParserPredictor):
    """The threads start on its windows at once, and work while another batch is decoded."""

    max_batch_words = 2048  # small, since nothing is left to do beside a call's last batch

    def __init__(
        self, model: OnnxModel, documents: Sequence[Document], inputs: Inputs, threads: Executor
    ) -> None:
        results = model.encoder.start(inputs, threads)

        def words() -> np.ndarray:
            shown = progress(results, "windows", total=len(inputs["input_ids"]))
            return model.encoder.word_states(inputs, shown)

        batch = inputs["word_index"] >= 0, inputs["corpus_ids"]
        super().__init__(model.config, documents, Network(model.config, model.run, words, *batch))

    @staticmethod
    def encode(model: OnnxModel, processor: None, documents: Sequence[Document]) -> Inputs:
        return parser_inputs(documents, model.config.corpora, model.windows)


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
        stored = resolve(model, corpus)
        self._source = model if bundled_folder(model) else stored.path.resolve()
        # So that no cache, such as that of `datasets.map`, takes an earlier model for this one.
        self._stamp = stored.stamp
        self._warn_if_untrained()

    @cached_property
    def model(self) -> OnnxModel:  # type: ignore[override]
        return _loaded(resolve(self._source).path, self._dtype, self._stamp)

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
