"""What the classifiers' processors share, and the one for encoders."""

import warnings
from collections import Counter
from collections.abc import Iterable, Sequence
from math import inf
from typing import NamedTuple, Unpack

from transformers import BatchFeature, PreTrainedTokenizerBase

from ...core.document import Document, Relation
from ...core.labels import RELATION_LABELS
from ...core.trees import join_same_units
from ..processing import DiscourseProcessor, Texts, TokenizerOptions, as_batch, refuse_truncation
from .pairs import Pair, pairs_of
from .prompts import as_text


class Encoded(NamedTuple):
    """One row. `cut` is what was shortened to fit: nothing, "context", "units" or "rationale"."""

    input_ids: list[int]
    cut: str = ""
    token_type_ids: list[int] | None = None


class PairProcessor(DiscourseProcessor):
    max_length: int

    def __call__(  # type: ignore[override]
        self,
        documents: Texts | None = None,
        text_pair: Texts | None = None,
        *,
        labels: Sequence[str] = RELATION_LABELS,
        **options: Unpack[TokenizerOptions],
    ) -> BatchFeature:
        """Model inputs with a row for each relation.

        Args:
            documents: Documents that have relations, or the first text of each pair.
            text_pair: The second text of each pair, which depends on the first.
            labels: The model's `relation_labels`.
            **options: A tokenizer's usual keywords, such as `padding` and `is_split_into_words`.
        """
        batch = as_batch(documents, options)
        if text_pair is not None:
            batch = [
                _joined(a, b) for a, b in zip(batch, as_batch(text_pair, options), strict=True)
            ]
        pairs = [pair for d in batch for pair in pairs_of(d, join_same_units(d.relations))]
        if not pairs:
            error = TypeError if isinstance(documents, str) else ValueError
            raise error("There are no relations to label. Pass two texts, or Document.from_pair.")
        rows = [self.encode(pair, labels) for pair in pairs]
        refuse_truncation((inf if row.cut else len(row.input_ids) for row in rows), options)
        self.report_cuts(rows)
        return self._padded(self.batch(rows, labels), options, self.max_length)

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
        **kwargs: object,
    ) -> None:
        least, most = tokenizer.num_special_tokens_to_add(pair=True) + 2, tokenizer.model_max_length
        if not least <= max_length <= most:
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
        columns = {"input_ids": [row.input_ids for row in rows]}
        if rows[0].token_type_ids is not None:
            columns["token_type_ids"] = [row.token_type_ids or [] for row in rows]
        padded = self.tokenizer.pad(
            columns, padding_side="right", return_attention_mask=True, return_tensors="pt"
        )
        return BatchFeature(dict(padded))


def _joined(first: Document, second: Document) -> Document:
    """As `Document.from_pair`, but with the words that the two already have."""
    if not (first.words and second.words):
        raise ValueError("Both texts of a pair need words.")
    pair, edge = Document.from_words(first.forms + second.forms), len(first.words)
    pair.relations = [
        Relation((pair.word_span(edge, len(pair.words)),), (pair.word_span(0, edge),))
    ]
    return pair
