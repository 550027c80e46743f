"""What the pipelines of every task share."""

import os
from collections.abc import Callable
from typing import Any, ClassVar

import torch
from transformers import Pipeline

from ..document import Document
from ..inference.calling import Parser
from ..inference.decoding.predictor import Predictor
from ..models.families import family_of


class DiscoursePipeline(Parser, Pipeline):  # type: ignore[misc]
    """A transformers `Pipeline` that is called as any `Parser` is."""

    _load_processor: Any = True
    _load_tokenizer: Any = False
    _load_image_processor: Any = False
    _load_feature_extractor: Any = False

    def __init__(self, *args: Any, **kwargs: Any) -> None:
        super().__init__(*args, **kwargs)
        self._predictor = family_of(self.model).predictor
        self.model.eval().refuse_fp16()

    def get_inference_context(self) -> Callable:
        return torch.inference_mode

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
        return predictor.layer(self.layer)
