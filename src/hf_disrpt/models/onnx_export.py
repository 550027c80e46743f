"""Adding to a parser's folder what `load` needs to run it without torch."""

from pathlib import Path

from torch import nn

from ..storage.extras import require
from .base import DiscourseModel
from .processing import DiscourseProcessor, subwords_of


def add_graphs(model: DiscourseModel, processor: DiscourseProcessor, folder: Path) -> None:
    require("onnx", "onnx")
    from ..inference.runtime.graphs import write_graphs

    if model.config.model_type != "discourse-parser":
        raise ValueError(
            f"Only a parser is exported to ONNX, not {type(model).__name__}. Use --backend onnx."
        )
    sizes = {module.hidden_size for module in model.modules() if isinstance(module, nn.LSTM)}
    write_graphs(folder, model.config.to_dict(), subwords_of(processor.tokenizer), sizes)
