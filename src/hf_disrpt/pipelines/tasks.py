"""The pipeline of each task."""

import warnings
from typing import Any, ClassVar

from ..document import Document
from ..formats.tags import ATTACHMENT, CONNECTIVES, SEGMENTATION, TASKS
from ..models.reading import Reading
from .base import DiscoursePipeline


class DiscourseParsingPipeline(DiscoursePipeline):
    """Text in, a `Document` with units, connectives and relations out.

    A `Document` keeps its words and any units.
    """

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if untrained := [
            task for task in (*TASKS, ATTACHMENT) if not self.model.config.knows(task)
        ]:
            message = f"This model was not trained for {' or '.join(untrained)}"
            warnings.warn(f"{message}, so a parse leaves out what depends on that.", stacklevel=2)

    def _answer(self, reading: Reading) -> Document:
        return reading.parse(reading.document.edus)


class _LayerPipeline(DiscoursePipeline):
    layer: ClassVar[str]

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        if not self.model.config.knows(self.layer):
            raise ValueError(f"This model was not trained for {self.layer}.")

    def _answer(self, reading: Reading) -> Document:
        return reading.tag(self.layer)


class DiscourseSegmentationPipeline(_LayerPipeline):
    """Text in, a `Document` with units out. A `Document` keeps all but its units."""

    layer = SEGMENTATION


class ConnectiveDetectionPipeline(_LayerPipeline):
    """Text in, a `Document` with connectives out. A `Document` keeps all but its connectives."""

    layer = CONNECTIVES


PIPELINES: dict[str, Any] = {
    "discourse-parsing": DiscourseParsingPipeline,
    "discourse-segmentation": DiscourseSegmentationPipeline,
    "connective-detection": ConnectiveDetectionPipeline,
}


def task_for(config: Any) -> str:
    """The pipeline that gives all that a model can do."""
    layer = getattr(config, "task", None)
    return next(name for name, kind in PIPELINES.items() if getattr(kind, "layer", None) == layer)
