"""What the classifiers' processors share, and the one for encoders."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from typing import Any, NamedTuple, Self

from transformers import AutoTokenizer, BatchFeature, PreTrainedTokenizerBase

from ...document import Document
from ...labels import RELATION_LABELS
from ..base import backbone_list
from ..processing import DiscourseProcessor
from .pairs import Pair, pairs_to_encode
from .prompts import as_text


class Encoded(NamedTuple):
    """One row. `cut` is what was shortened to fit: nothing, "context", "units" or "rationale"."""

    input_ids: list[int]
    cut: str = ""
    token_type_ids: list[int] | None = None


class PairProcessor(DiscourseProcessor):
    max_length: int

    @classmethod
    def from_backbones(cls, backbones: str | Sequence[str], **settings: Any) -> Self:
        (backbone,) = backbone_list(backbones)
        return cls(AutoTokenizer.from_pretrained(backbone), **settings)

    def __call__(  # type: ignore[override]
        self,
        documents: Document | Sequence[Document],
        *,
        labels: Sequence[str] = RELATION_LABELS,
        return_tensors: str = "pt",
    ) -> BatchFeature:
        """Model inputs with a row for each relation. `labels` are the model's `relation_labels`."""
        self.check_tensors(return_tensors)
        rows = [self.encode(pair, labels) for pair in pairs_to_encode(documents)]
        self.report_cuts(rows)
        return self.batch(rows, labels)

    def encode(self, pair: Pair, labels: Sequence[str]) -> Encoded:
        raise NotImplementedError

    def batch(self, rows: Sequence[Encoded], labels: Sequence[str]) -> BatchFeature:
        raise NotImplementedError

    def report_cuts(self, rows: Iterable[Encoded]) -> None:
        cuts = Counter(row.cut for row in rows)
        if found := [f"the {cut} of {count}" for cut, count in sorted(cuts.items()) if cut]:
            warnings.warn(
                f"To fit max_length={self.max_length}, shortened {' and '.join(found)} "
                f"of {cuts.total()} relations.",
                stacklevel=3,
            )


class EncoderForRelationClassificationProcessor(PairProcessor):
    """Turns each relation of a document into a text pair.

    Args:
        tokenizer: The backbone's tokenizer.
        max_length: The most subwords in a row. The longer unit loses its end first, with a warning.
        source_first: Put the dependent first, as DiscReT does. Otherwise the units are in text
            order, and the model does not know the direction.
    """

    def __init__(
        self,
        tokenizer: PreTrainedTokenizerBase,
        max_length: int = 256,
        source_first: bool = True,
        **kwargs: Any,
    ) -> None:
        least = tokenizer.num_special_tokens_to_add(pair=True) + 2
        if not least <= max_length <= tokenizer.model_max_length:
            most = tokenizer.model_max_length
            raise ValueError(f"max_length must lie between {least} and {most}, not {max_length}.")
        self.max_length = max_length
        self.source_first = source_first
        super().__init__(tokenizer, **kwargs)

    def encode(self, pair: Pair, labels: Sequence[str]) -> Encoded:
        units = [as_text(unit) or "_" for unit in (pair.unit1, pair.unit2)]
        if self.source_first and pair.direction == "1<2":
            units.reverse()
        row = self.tokenizer(*units, verbose=False)
        if cut := len(row["input_ids"]) > self.max_length:
            row = self.tokenizer(*units, truncation=True, max_length=self.max_length)
        return Encoded(row["input_ids"], "units" if cut else "", row.get("token_type_ids"))

    def batch(self, rows: Sequence[Encoded], labels: Sequence[str]) -> BatchFeature:
        columns: dict[str, Any] = {"input_ids": [row.input_ids for row in rows]}
        if rows[0].token_type_ids is not None:
            columns["token_type_ids"] = [row.token_type_ids for row in rows]
        padded = self.tokenizer.pad(
            columns, padding_side="right", return_attention_mask=True, return_tensors="pt"
        )
        return BatchFeature(dict(padded))
