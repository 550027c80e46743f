"""The pipeline of each task."""

import warnings
from typing import Any

from ..document import Document
from ..models.predictor import Predictor
from ..tasks import ATTACHMENT, CONNECTIVES, RELATIONS, SEGMENTATION, TASKS
from .base import DiscoursePipeline, LayerPipeline
from .relations import DiscourseRelationClassificationPipeline


class DiscourseParsingPipeline(DiscoursePipeline):
    """Text in, a `Document` with units, connectives and relations out.

    A `Document` keeps its words and any units.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if getattr(self.model.config, "task", None) == RELATIONS:
            raise ValueError("This model only labels given relations, so it cannot parse.")
        if untrained := [
            task for task in (*TASKS, ATTACHMENT) if not self.model.config.knows(task)
        ]:
            message = f"This model was not trained for {' or '.join(untrained)}"
            warnings.warn(f"{message}, so a parse leaves out what depends on that.", stacklevel=2)

    def _answer(self, predictor: Predictor) -> list[Document]:
        return predictor.parse()


class DiscourseSegmentationPipeline(LayerPipeline):
    """Text in, a `Document` with units out. A `Document` keeps all but its units."""

    layer = SEGMENTATION


class ConnectiveDetectionPipeline(LayerPipeline):
    """Text in, a `Document` with connectives out. A `Document` keeps all but its connectives."""

    layer = CONNECTIVES


PIPELINES: dict[str, Any] = {
    "discourse-parsing": DiscourseParsingPipeline,
    "discourse-segmentation": DiscourseSegmentationPipeline,
    "connective-detection": ConnectiveDetectionPipeline,
    "discourse-relation-classification": DiscourseRelationClassificationPipeline,
}


def task_for(config: Any) -> str:
    """The pipeline that gives all that a model can do."""
    layer = getattr(config, "task", None)
    return next(name for name, kind in PIPELINES.items() if getattr(kind, "layer", None) == layer)
