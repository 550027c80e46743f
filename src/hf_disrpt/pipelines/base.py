import difflib
import warnings
from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import replace
from typing import Any, ClassVar

from transformers import Pipeline

from ..corpora.registry import current_name, find_corpus
from ..document import Document
from ..models.families import family_of
from ..models.progress import progress
from ..models.reading import Reading
from ..words import with_words


class DiscoursePipeline(Pipeline):
    """Text or a `Document` in, a `Document` out. A list gives a list, and an iterator an iterator.

    `corpus=` names the guidelines to follow; a corpus that the model does not know is no hint.
    Texts are read one at a time, so `batch_size` changes nothing.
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
        self._reading = family_of(self.model).reading
        self.model.refuse_fp16()

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if args:
            raise TypeError("Several texts go in one list.")
        if isinstance(inputs, str | Document):
            self.call_count = 0  # the advice to use a dataset on a GPU does not apply
            return super().__call__(inputs, **kwargs)
        if isinstance(inputs, bytes | Mapping) or not _is_iterable(inputs):
            raise TypeError(
                f"Expected a text or a Document, or a list, not {type(inputs).__name__}."
            )
        if isinstance(inputs, Iterator):
            return (self(self._single(item), **kwargs) for item in inputs)
        items = [self._single(item) for item in inputs]
        return [self(item, **kwargs) for item in progress(items, "documents")]

    def _single(self, item: Any) -> str | Document:
        if not isinstance(item, str | Document):
            raise TypeError(
                f"Each item must be a text or a Document, not {type(item).__name__}. "
                "For words that are already split, use Document.from_words."
            )
        return item

    def _sanitize_parameters(self, corpus: str | None = None, **others: Any) -> Any:
        if others:
            raise TypeError(f"Unknown option {', '.join(others)}. The pipeline takes corpus.")
        return {} if corpus is None else {"corpus": corpus}, {}, {}

    def preprocess(self, input_: str | Document, corpus: Any = None, **_: Any) -> Any:
        document = with_words(input_)
        if corpus is not None:
            document = replace(document, corpus=corpus)
        if current_name(document.corpus or "") in self._other_corpora:
            raise ValueError(f"{document.corpus} has another model in this run. Load that one.")
        if not document.words:
            return {"document": document, "inputs": None}
        hinted = replace(document, corpus=self._known_name(document.corpus))
        return {
            "document": document,
            "inputs": self._reading.encode(self.model, self.processor, hinted),
        }

    def _known_name(self, corpus: str | None) -> str | None:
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

    def _forward(self, input_tensors: Any, **_: Any) -> Any:
        # The heads depend on each other's decisions, so decoding is part of the forward step.
        document, inputs = input_tensors["document"], input_tensors["inputs"]
        if inputs is None:
            return replace(document, edus=[], connectives=[], relations=[])
        return self._answer(self._reading(self.model, self.processor, document, inputs))

    def _answer(self, reading: Reading) -> Document:
        raise NotImplementedError

    def postprocess(self, model_outputs: Any, **_: Any) -> Document:
        return model_outputs

    def reading(self, document: Document) -> Any:
        """For callers that want one layer only. The document must have words."""
        return self._reading(self.model, self.processor, **self.preprocess(document))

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

    def _answer(self, reading: Reading) -> Document:
        return reading.tag(self.layer)


def _is_iterable(inputs: Any) -> bool:
    return isinstance(inputs, Iterable) or hasattr(inputs, "__getitem__")
