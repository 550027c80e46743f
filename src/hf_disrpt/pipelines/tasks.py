"""The pipeline of each task."""

from collections.abc import Mapping
from typing import Any

from ..document import Document
from ..tasks import CONNECTIVES, RELATIONS, SEGMENTATION
from .base import DiscoursePipeline, LayerPipeline


class DiscourseParsingPipeline(DiscoursePipeline):
    """Text in, a `Document` with units, connectives and relations out.

    A `Document` keeps its words and any units.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if getattr(self.model.config, "task", None) == RELATIONS:
            raise ValueError("This model only labels given relations, so it cannot parse.")
        self._warn_if_untrained()


class DiscourseSegmentationPipeline(LayerPipeline):
    """Text in, a `Document` with units out. A `Document` keeps all but its units."""

    layer = SEGMENTATION


class ConnectiveDetectionPipeline(LayerPipeline):
    """Text in, a `Document` with connectives out. A `Document` keeps all but its connectives."""

    layer = CONNECTIVES


class DiscourseRelationClassificationPipeline(LayerPipeline):
    """Two texts or a `Document` with relations in, a `Document` with those labelled out.

    A pair is a tuple, or `{"text": ..., "text_pair": ...}` as in text classification, and its
    second text is taken to depend on the first. For the reverse, see `Document.from_pair`.
    """

    layer = RELATIONS

    def __call__(self, inputs: Any, *args: object, **kwargs: Any) -> Any:
        if len(args) == 1 and isinstance(inputs, str):
            inputs, args = (inputs, *args), ()
        if isinstance(inputs, Mapping) or (isinstance(inputs, tuple) and _is_pair(inputs)):
            inputs = self._single(inputs)
        return super().__call__(inputs, *args, **kwargs)

    def _single(self, item: object) -> Document:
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


def _is_pair(item: tuple | list) -> bool:
    return len(item) == 2 and all(isinstance(text, str) for text in item)


PIPELINES: dict[str, type[DiscoursePipeline]] = {
    "discourse-parsing": DiscourseParsingPipeline,
    "discourse-segmentation": DiscourseSegmentationPipeline,
    "connective-detection": ConnectiveDetectionPipeline,
    "discourse-relation-classification": DiscourseRelationClassificationPipeline,
}


def task_for(config: object) -> str:
    """The pipeline that gives all that a model can do."""
    layer = getattr(config, "task", None)
    return next(name for name, kind in PIPELINES.items() if getattr(kind, "layer", None) == layer)
