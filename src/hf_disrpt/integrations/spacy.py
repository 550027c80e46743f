"""The spaCy component "hf_disrpt", which spaCy finds through the package's entry point."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch, raise_error

from ..core.document import Document
from ..formats.spacy_docs import from_spacy, to_spacy
from ..inference.loading import load
from ..text.sentences import UNSPACED
from ..text.words import split_words


@Language.factory("hf_disrpt", assigns=["doc.spans"])
class DiscourseComponent:
    """Parses a `Doc` with its own tokens and sentences, and adds what `to_spacy` does."""

    def __init__(
        self,
        nlp: Language,
        name: str,
        model: str | None = None,
        corpus: str | None = None,
        device: str | None = None,
    ) -> None:
        self.parse = load(model, corpus=corpus, device=device)
        self.name, self.error_handler = name, raise_error

    def __call__(self, doc: Doc) -> Doc:
        return to_spacy(self.parse(_document(doc)), doc=doc)

    def set_error_handler(self, error_handler: Callable) -> None:
        self.error_handler = error_handler

    def get_error_handler(self) -> Callable:
        return self.error_handler

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 64) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            try:
                parsed = zip(self.parse(list(map(_document, batch))), batch, strict=True)
                yield from [to_spacy(document, doc=doc) for document, doc in parsed]
            except Exception as error:
                self.error_handler(self.name, self, batch, error)


def _document(doc: Doc) -> Document:
    """spaCy's blank pipelines make a token of each Chinese character, or of a whole clause."""
    document = from_spacy(doc)
    if UNSPACED.search(document.text):
        words = split_words(document.text)
        if all(doc.char_span(*word) for word in words):
            if len(words) < len(document.words):
                return replace(document, words=words, syntax=None)
        elif 2 * len(document.words) < len(words):
            advice = "Use a tokenizer for its language, or parse the text itself."
            warnings.warn(f"The Doc's tokens are longer than words. {advice}", stacklevel=2)
    return document
