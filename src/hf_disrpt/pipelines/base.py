import difflib
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sized
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from typing import Any, ClassVar

from transformers import Pipeline

from ..document import Document, with_words
from ..inference.batching import chunks
from ..models.families import family_of
from ..models.onednn import fast_inference
from ..models.predictor import Predictor
from ..progress import progress
from ..registry import current_name, find_corpus
from ..words import check_text

Answer = Callable[[Predictor], list[Document]]


class DiscoursePipeline(Pipeline):
    """Text or a `Document` in, a `Document` out. A list gives a list, and an iterator an iterator.

    `corpus=` names the guidelines to follow; a corpus that the model does not know is no hint.
    Texts are batched by length. `batch_size=` fixes how many are taken from the input at a time.
    """

    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False

    model: Any
    processor: Any
    # For one model of a grouped run: the corpora that belong to the run's other models.
    _other_corpora: Collection[str] = ()

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._predictor = family_of(self.model).predictor
        self.model.eval().refuse_fp16()

    def __call__(  # type: ignore[override]
        self,
        inputs: Any,
        *args: Any,
        batch_size: int | None = None,
        num_workers: int | None = None,
        **kwargs: Any,
    ) -> Any:
        if args:
            raise TypeError("Several texts go in one list.")
        options = self._preprocess_params | self._sanitize_parameters(**kwargs)[0]
        if isinstance(inputs, str | Document):
            return self.run_single([self._single(inputs)], options, {}, {})[0]
        if isinstance(inputs, bytes | Mapping) or not _is_iterable(inputs):
            raise TypeError(
                f"Expected a text or a Document, or a list, not {type(inputs).__name__}."
            )
        size = self._batch_size if batch_size is None else batch_size
        if isinstance(inputs, Iterable) and not isinstance(inputs, Sized):
            return self._stream(map(self._single, inputs), options, size)
        documents = [self._single(item) for item in inputs]
        return list(progress(self._stream(documents, options, size), "documents", len(documents)))

    def _stream(
        self,
        documents: Iterable[Document],
        options: dict[str, Any],
        size: int | None = None,
        answer: Answer | None = None,
    ) -> Iterator[Document]:
        """One chunk is tokenised while the model reads the one before."""
        failures = []

        def until_failure() -> Iterator[Document]:
            try:
                yield from documents
            except Exception as error:  # raised once the documents before it are answered
                failures.append(error)

        with ThreadPoolExecutor(1) as worker:
            waiting = []
            for chunk in chunks(until_failure(), size):
                waiting.append(worker.submit(self.preprocess, chunk, **options))
                # Someone who feeds one text at a time may be waiting for its answer.
                if size == 1 or len(waiting) == 2:
                    yield from self.postprocess(
                        self.forward(waiting.pop(0).result(), answer=answer)
                    )
            for last in waiting:
                yield from self.postprocess(self.forward(last.result(), answer=answer))
        if failures:
            raise failures[0]

    def _single(self, item: Any) -> Document:
        if not isinstance(item, str | Document):
            raise TypeError(
                f"Each item must be a text or a Document, not {type(item).__name__}. "
                "For words that are already split, use Document.from_words."
            )
        document = Document(item) if isinstance(item, str) else item
        check_text(document.text)
        return document

    def _sanitize_parameters(self, corpus: str | None = None, **others: Any) -> Any:
        if others:
            raise TypeError(f"Unknown option {', '.join(others)}. The pipeline takes corpus.")
        return {} if corpus is None else {"corpus": corpus}, {}, {}

    def preprocess(self, input_: list[Document], corpus: Any = None, **_: Any) -> Any:
        documents = [with_words(d if corpus is None else replace(d, corpus=corpus)) for d in input_]
        hints = {name: self._known_name(name) for name in {d.corpus for d in documents}}
        hinted = [replace(document, corpus=hints[document.corpus]) for document in documents]
        batches = [
            (batch, self._predictor.encode(self.model, self.processor, [hinted[i] for i in batch]))
            for batch in self._predictor.batches(documents)
        ]
        return {"documents": documents, "batches": batches}

    def _known_name(self, corpus: str | None) -> str | None:
        if current_name(corpus or "") in self._other_corpora:
            raise ValueError(f"{corpus} has another model in this run. Load that one.")
        known = getattr(self.model.config, "corpora", [])  # a tagger takes no hints
        if corpus is None or corpus in known:
            return corpus
        name = current_name(corpus)
        close = difflib.get_close_matches(name, known, n=1, cutoff=0.9)
        if close and name not in known and not find_corpus(name):
            warnings.warn(
                f"{corpus} is no hint to this model. Did you mean {close[0]}?", stacklevel=2
            )
        return name

    def get_inference_context(self) -> Any:
        return fast_inference

    def _forward(self, input_tensors: Any, answer: Any = None, **_: Any) -> Any:
        # The heads depend on each other's decisions, so decoding is part of the forward step.
        documents, found = input_tensors["documents"], dict[int, Document]()
        for batch, inputs in input_tensors["batches"]:
            own = [documents[index] for index in batch]
            predictor = self._predictor(self.model, self.processor, own, inputs)
            found.update(zip(batch, (answer or self._answer)(predictor), strict=True))
        return {"documents": documents, "found": found}

    def _answer(self, predictor: Predictor) -> list[Document]:
        raise NotImplementedError

    def postprocess(self, model_outputs: Any, **_: Any) -> list[Document]:
        """The results in the input's order. A text without words was never read."""
        return [
            model_outputs["found"].get(index) or replace(d, edus=[], connectives=[], relations=[])
            for index, d in enumerate(model_outputs["documents"])
        ]

    def save_pretrained(self, save_directory: Any, **kwargs: Any) -> None:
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
        return predictor.tag(self.layer)


def _is_iterable(inputs: Any) -> bool:
    return isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
