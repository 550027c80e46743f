"""What the pipelines of every task share."""

import copy
import difflib
import os
import warnings
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar

from transformers import Pipeline

from ..document import Document
from ..files import Record
from ..inference.batching import chunks
from ..inference.reading import with_markup, without_markup
from ..models.families import family_of
from ..models.onednn import fast_inference
from ..models.predictor import Predictor
from ..progress import progress
from ..registry import current_name, find_corpus
from ..tasks import RELATIONS
from ..trees import join_same_units, with_labels
from ..words import check_text

Answer = Callable[[Predictor], list[Document]]

_ADVICE: dict[type, str] = {
    list: "For words that are already split, use Document.from_words.",
    dict: 'For the rows of a table, pass a column, as in table["text"].',
}


class DiscoursePipeline(Pipeline):
    """Text or a `Document` in, a `Document` out. A list gives a list, and an iterator an iterator.

    `corpus=` names the guidelines to follow; a corpus that the model does not know is no hint.
    Texts are batched by length. `batch_size=` fixes how many are taken from the input at a time,
    and `num_workers=` how many threads tokenise them while the model runs: 1 by default.
    """

    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False

    model: Any
    processor: Any
    model_name: str | None = None  # as the user gave it; each result records it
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
        if hasattr(inputs, "columns"):  # iterating over a data frame gives its column names
            raise TypeError('Expected texts, not a table. Pass a column, as in table["text"].')
        if isinstance(inputs, bytes | Mapping) or not _is_iterable(inputs):
            raise TypeError(
                f"Expected a text or a Document, or a list, not {type(inputs).__name__}."
            )
        size = self._batch_size if batch_size is None else batch_size
        workers = self._num_workers if num_workers is None else num_workers
        stream = partial(self._stream, options=options, size=size, workers=workers)
        if isinstance(inputs, Iterable) and not isinstance(inputs, Sized):
            return stream(self._each(inputs))
        documents = list(self._each(inputs))
        return list(progress(stream(documents), "documents", len(documents)))

    def predict_layer(
        self, documents: Iterable[Document], task: str, corpus: str | None = None
    ) -> Iterator[Document]:
        """Each document with one of DISRPT's three tasks predicted, and the rest as it was."""
        if not self.model.config.knows(task):
            raise ValueError(f"This model was not trained for {task}.")
        return self._stream(documents, {"corpus": corpus}, answer=partial(_one_layer, task=task))

    def relation_labels(self, corpus: str | None = None) -> list[str]:
        """The labels that the model can give the relations of a corpus."""
        config = self.model.config
        own = config.labels_for(corpus).values() if hasattr(config, "labels_for") else None
        return list(own or config.relation_labels)

    def _stream(
        self,
        documents: Iterable[Document],
        options: Mapping[str, str | None],
        size: int | None = None,
        workers: int | None = None,
        answer: Answer | None = None,
    ) -> Iterator[Document]:
        """Each worker tokenises a chunk while the model reads an earlier one."""
        if (workers := 1 if workers is None else workers) < 0:
            raise ValueError(f"num_workers is 0 or more, not {workers}.")
        failures = []

        def until_failure() -> Iterator[Document]:
            try:
                yield from documents
            except Exception as error:  # raised once the documents before it are answered
                failures.append(error)

        with ExitStack() as stack:
            threads = [stack.enter_context(ThreadPoolExecutor(1)) for _ in range(workers)]
            # Threads cannot share a tokenizer.
            processors = [self.processor, *(copy.deepcopy(self.processor) for _ in threads[1:])]
            waiting: list[Callable[[], Record]] = []
            for number, chunk in enumerate(chunks(until_failure(), size)):
                turn = number % len(processors)
                task = partial(self.preprocess, chunk, processor=processors[turn], **options)
                waiting.append(threads[turn].submit(task).result if threads else task)
                # Someone who feeds one text at a time may be waiting for its answer.
                if size == 1 or len(waiting) > workers:
                    yield from self.postprocess(self.forward(waiting.pop(0)(), answer=answer))
            for last in waiting:
                yield from self.postprocess(self.forward(last(), answer=answer))
        if failures:
            raise failures[0]

    def _each(self, items: Iterable[object]) -> Iterator[Document]:
        for index, item in enumerate(items):
            try:
                document = self._single(item)
            except (TypeError, ValueError) as error:
                raise type(error)(f"The item at index {index}: {error}") from None
            yield document

    def _single(self, item: object) -> Document:
        if not isinstance(item, str | Document):
            raise TypeError(
                f"Expected a text or a Document, not {type(item).__name__}. "
                + _ADVICE.get(type(item), "Fill or drop missing values first.")
            )
        document = Document(item) if isinstance(item, str) else item
        check_text(document.text)
        return document

    def _sanitize_parameters(
        self, corpus: str | None = None, **others: object
    ) -> tuple[Record, Record, Record]:
        if others:
            raise TypeError(f"Unknown option {', '.join(others)}. The pipeline takes corpus.")
        return {} if corpus is None else {"corpus": corpus}, {}, {}

    def preprocess(
        self, input_: list[Document], corpus: Any = None, processor: Any = None, **_: object
    ) -> Record:
        given = [d if corpus is None else replace(d, corpus=corpus) for d in input_]
        documents = list(map(without_markup, given))
        hints = {name: self._known_name(name) for name in {d.corpus for d in documents}}
        hinted = [replace(document, corpus=hints[document.corpus]) for document in documents]
        processor = processor or self.processor
        batches = [
            (batch, self._predictor.encode(self.model, processor, [hinted[i] for i in batch]))
            for batch in self._predictor.batches(documents)
        ]
        return {"given": given, "documents": documents, "batches": batches}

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

    def get_inference_context(self) -> Callable:
        return fast_inference

    def _forward(self, input_tensors: Record, answer: Any = None, **_: object) -> Any:
        # The heads depend on each other's decisions, so decoding is part of the forward step.
        documents, found = input_tensors["documents"], dict[int, Document]()
        for batch, inputs in input_tensors["batches"]:
            own = [documents[index] for index in batch]
            predictor = self._predictor(self.model, self.processor, own, inputs)
            found.update(zip(batch, (answer or self._answer)(predictor), strict=True))
        return {"given": input_tensors["given"], "documents": documents, "found": found}

    def _answer(self, predictor: Predictor) -> list[Document]:
        raise NotImplementedError

    def postprocess(self, model_outputs: Record, **_: object) -> list[Document]:
        """The results in the input's order. A text without words was never read."""
        results = (
            model_outputs["found"].get(index)
            or replace(d, edus=[], connectives=[], relations=[], tree=None)
            for index, d in enumerate(model_outputs["documents"])
        )
        whole = map(with_markup, results, model_outputs["given"])
        return [replace(document, model=self.model_name) for document in whole]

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
        return _one_layer(predictor, self.layer)


def _one_layer(predictor: Predictor, task: str) -> list[Document]:
    if task != RELATIONS:
        return predictor.tag(task)
    labelled = predictor.label([join_same_units(d.relations) for d in predictor.documents])
    return [
        replace(document, relations=with_labels(document.relations, rows), tree=None)
        for document, rows in zip(predictor.documents, labelled, strict=True)
    ]


def _is_iterable(inputs: object) -> bool:
    return isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
