"""How a parser is called, in either runtime: what it takes, and how that is batched."""

import copy
import difflib
import warnings
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping, Sized
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing
from dataclasses import replace
from functools import partial
from typing import Any

from ..core.document import Document
from ..core.tasks import ATTACHMENT, CAUSES, TASKS, TRANSITIONS
from ..core.trees import settled
from ..corpora.registry import current_name, find_corpus
from ..storage.files import Record
from ..storage.progress import progress
from ..text.words import check_text
from .batching import chunks
from .decoding.predictor import Predictor, unparsed
from .prose import Prose

Batch = tuple[list[Document], Any]  # documents, and the model's inputs for them
Answer = Callable[[Predictor], list[Document]]

_ADVICE: dict[type, str] = {
    list: "For words that are already split, use Document.from_words.",
    dict: 'For the rows of a table, pass a column, as in table["text"].',
}


class Parser:
    """Text or a `Document` in, a `Document` out. A list gives a list, and an iterator an iterator.

    `corpus=` names the guidelines to follow; a corpus that the model does not know is no hint.
    Texts are batched by length. `batch_size=` fixes how many are taken from the input at a time,
    and `num_workers=` how many threads tokenise them while the model runs: 1 by default.
    """

    model: Any
    processor: Any
    model_name: str | None = None  # as the user gave it; each result records it
    # For one model of a grouped run: the corpora that belong to the run's other models.
    _other_corpora: Collection[str] = ()

    task: str
    _predictor: Any
    _preprocess_params: Record
    _batch_size: int | None
    _num_workers: int | None
    forward: Callable[..., Record]  # `_forward`, within whatever its runtime needs

    def __call__(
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
            return next(self._stream([self._single(inputs)], options, workers=0))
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
        return self._stream(documents, {"corpus": corpus}, answer=lambda own: own.layer(task))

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
        prose = [Prose(d if corpus is None else replace(d, corpus=corpus)) for d in input_]
        documents = [own.document for own in prose]
        hints = {name: self._known_name(name) for name in {d.corpus for d in documents}}
        hinted = [replace(document, corpus=hints[document.corpus]) for document in documents]
        processor = processor or self.processor
        batches = [
            (batch, self._predictor.encode(self.model, processor, [hinted[i] for i in batch]))
            for batch in self._predictor.batches(documents)
        ]
        return {"prose": prose, "documents": documents, "batches": batches}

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

    def _predictors(self, batches: list[Batch]) -> Generator[Predictor]:
        for documents, inputs in batches:
            yield self._predictor(self.model, self.processor, documents, inputs)

    def _forward(self, input_tensors: Record, answer: Answer | None = None, **_: object) -> Any:
        # The heads depend on each other's decisions, so decoding is part of the forward step.
        documents, found = input_tensors["documents"], dict[int, Document]()
        batches = input_tensors["batches"]
        own = [([documents[index] for index in batch], inputs) for batch, inputs in batches]
        with closing(self._predictors(own)) as predictors:
            for (batch, _inputs), predictor in zip(batches, predictors, strict=True):
                found.update(zip(batch, (answer or self._answer)(predictor), strict=True))
        return {"prose": input_tensors["prose"], "documents": documents, "found": found}

    def _answer(self, predictor: Predictor) -> list[Document]:
        return predictor.parse()

    def _warn_if_untrained(self) -> None:
        if untrained := [t for t in (*TASKS, ATTACHMENT) if not self.model.config.knows(t)]:
            message = f"This model was not trained for {' or '.join(untrained)}"
            warnings.warn(f"{message}, so a parse leaves out what depends on that.", stacklevel=3)

    def postprocess(self, model_outputs: Record, **_: object) -> list[Document]:
        """The results in the input's order. A text without words was never read."""
        knows = self.model.config.knows
        empty: Record = {task: [] for task in (TRANSITIONS, CAUSES) if knows(task)}
        results = (
            model_outputs["found"].get(index) or replace(unparsed(d), **copy.deepcopy(empty))
            for index, d in enumerate(model_outputs["documents"])
        )
        whole = map(Prose.with_markup, model_outputs["prose"], results)
        return [settled(replace(document, model=self.model_name)) for document in whole]


def _is_iterable(inputs: object) -> bool:
    return isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
