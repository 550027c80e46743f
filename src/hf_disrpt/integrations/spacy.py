"""The spaCy component "hf_disrpt", which spaCy finds through the package's entry point."""

from collections.abc import Iterable, Iterator

from spacy.language import Language
from spacy.tokens import Doc
from spacy.util import minibatch

from ..formats.spacy_docs import from_spacy, to_spacy
from ..inference.loading import load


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

    def __call__(self, doc: Doc) -> Doc:
        return next(self.pipe([doc]))

    def pipe(self, docs: Iterable[Doc], *, batch_size: int = 64) -> Iterator[Doc]:
        for batch in minibatch(docs, batch_size):
            for doc, document in zip(batch, self.parse(list(map(from_spacy, batch))), strict=True):
                yield to_spacy(document, doc=doc)
