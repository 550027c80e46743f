"""What the predictors of the torch models share. Decoding is in `inference/decoding/`."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from functools import cached_property

from torch import Tensor
from transformers.utils import ModelOutput

from ..core.document import Document
from ..inference.decoding.predictor import Predictor
from ..storage.progress import progress
from .base import DiscourseModel
from .processing import DiscourseProcessor


class ModelPredictor(Predictor):
    def __init__(
        self,
        model: DiscourseModel,
        processor: DiscourseProcessor,
        documents: Sequence[Document],
        inputs: Mapping[str, Tensor],
    ) -> None:
        super().__init__(model.config, documents)
        self.model = model
        self.processor = processor
        self.inputs = {name: tensor.to(model.device) for name, tensor in inputs.items()}

    @staticmethod
    def encode(
        model: DiscourseModel, processor: DiscourseProcessor, documents: Sequence[Document]
    ) -> Mapping[str, Tensor]:
        """The `inputs` for one batch."""
        return processor(documents)

    @staticmethod
    def as_plain_text(document: Document) -> Document:
        """A labelled document without the help that a user's text would not give the model."""
        return replace(document, corpus=None, sentences=None, syntax=None)

    @cached_property
    def _output(self) -> ModelOutput:
        with showing_windows(self.model, len(self.inputs["input_ids"])):
            return self.model(**self.inputs, return_dict=True)


@contextmanager
def showing_windows(model: DiscourseModel, count: int) -> Iterator[None]:
    """A progress bar, for as long as the encoders read."""
    with progress(None, "windows", total=count) as bar, ExitStack() as hooks:

        def advance(module: object, inputs: object, output: ModelOutput) -> None:
            bar.update(len(output[0]))

        for encoder in model.get_encoders():
            hooks.enter_context(encoder.register_forward_hook(advance))
        yield
