from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from ..document import Document
from ..models.predictor import Predictor
from ..tasks import RELATIONS
from ..trees import join_same_units, with_labels
from .base import LayerPipeline


class DiscourseRelationClassificationPipeline(LayerPipeline):
    """Two texts or a `Document` with relations in, a `Document` with those labelled out.

    A pair is a tuple, or `{"text": ..., "text_pair": ...}` as in text classification, and its
    second text is taken to depend on the first. For the reverse, see `Document.from_pair`.
    """

    layer = RELATIONS

    def __call__(self, inputs: Any, *args: Any, **kwargs: Any) -> Any:
        if len(args) == 1 and isinstance(inputs, str):
            inputs, args = (inputs, *args), ()
        if isinstance(inputs, Mapping) or (isinstance(inputs, tuple) and _is_pair(inputs)):
            inputs = self._single(inputs)
        return super().__call__(inputs, *args, **kwargs)

    def _single(self, item: Any) -> Document:
        if isinstance(item, Mapping) and item.keys() == {"text", "text_pair"}:
            item = item["text"], item["text_pair"]
        if isinstance(item, tuple | list) and _is_pair(item):
            return Document.from_pair(*item)
        if not isinstance(item, Document):
            raise TypeError(
                'Relations are labelled between two texts, as in classify(("We left", "because it '
                'rained.")), or in a Document. A list is a batch of those.'
            )
        return super()._single(item)

    def _answer(self, predictor: Predictor) -> list[Document]:
        return label_relations(predictor)


def label_relations(predictor: Predictor) -> list[Document]:
    labelled = predictor.label([join_same_units(d.relations) for d in predictor.documents])
    return [
        replace(document, relations=with_labels(document.relations, rows))
        for document, rows in zip(predictor.documents, labelled, strict=True)
    ]


def _is_pair(item: Any) -> bool:
    return len(item) == 2 and all(isinstance(text, str) for text in item)
