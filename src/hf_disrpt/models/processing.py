"""What the processors share: words to subwords, in windows that fit. Nothing is truncated."""

import inspect
import random
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise
from typing import Any

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase, ProcessorMixin

from ..document import Document, with_words
from ..inference.windows import cut_windows
from .base import SHIM_NAME, NoCopiedCode


class DiscourseProcessor(NoCopiedCode, ProcessorMixin):
    tokenizer: Any

    @property
    def tokenizers(self) -> list[Any]:
        """One for each encoder."""
        return [self.tokenizer]

    @classmethod
    def setting_names(cls) -> list[str]:
        parameters = inspect.signature(cls).parameters.values()
        return [p.name for p in parameters if p.default is not p.empty and p.name != "others"]

    def settings(self) -> dict[str, Any]:
        """The arguments of `from_backbones` that give this processor."""
        return {name: getattr(self, name) for name in self.setting_names()}

    @staticmethod
    def check_tensors(return_tensors: str) -> None:
        if return_tensors != "pt":
            raise ValueError(f'return_tensors can only be "pt", not {return_tensors!r}.')

    def to_dict(self) -> dict[str, Any]:
        auto_map = {"AutoProcessor": f"{SHIM_NAME}.{type(self).__name__}"}
        return {**super().to_dict(), "auto_map": auto_map}


def documents_to_encode(documents: str | Document | Sequence[str | Document]) -> list[Document]:
    """A processor's input as a batch of documents that have words."""
    given = [documents] if isinstance(documents, str | Document) else documents
    batch = [with_words(document) for document in given]
    if not batch or not all(document.words for document in batch):
        raise ValueError("A text with no words cannot be encoded. The pipeline takes it.")
    return batch


def split_subwords(tokenizer: PreTrainedTokenizerBase, forms: Sequence[str]) -> list[list[int]]:
    """At least one subword id for each word."""
    distinct = list(dict.fromkeys(forms))
    encoded = tokenizer(
        [f" {form}" for form in distinct],  # byte-level vocabularies mark a word by its space
        add_special_tokens=False,
        split_special_tokens=True,  # a "<s>" in the text is text
        verbose=False,
    )["input_ids"]
    special = set(tokenizer.all_special_ids)
    unknown = tokenizer.unk_token_id if tokenizer.unk_token_id is not None else min(special)
    pieces = {}
    for form, ids in zip(distinct, encoded, strict=True):
        # Punctuation and Chinese words get a piece for the space alone, which running text lacks.
        if len(ids) > 1 and tokenizer.convert_ids_to_tokens(ids[0]) in ("▁", "Ġ"):
            ids = ids[1:]
        pieces[form] = [unknown if i in special else i for i in ids] or [unknown]
    return [pieces[form] for form in forms]


def encode_windows(
    tokenizer: PreTrainedTokenizerBase,
    texts: Sequence[Sequence[str]],
    *,
    window: int,
    overlap: int,
    shuffle_cuts: bool = False,
) -> dict[str, Tensor]:
    """Encoder inputs for lists of words, which are numbered through all the texts.

    Returns:
        `input_ids`, `attention_mask`, `subword_words` (-1 for special tokens and padding) and
        `core_mask` (true for the one copy of each subword that counts), all (windows, subwords).
    """
    before, after = _special_tokens(tokenizer)
    window = min(window, tokenizer.model_max_length)
    size = window - len(before) - len(after)
    if size <= overlap:
        raise ValueError(f"A window of {window} subwords has no room for an overlap of {overlap}.")
    pieces = split_subwords(tokenizer, [form for forms in texts for form in forms])
    counts = np.fromiter(map(len, pieces), np.int64)
    ids, words = np.fromiter(chain.from_iterable(pieces), np.int64), np.arange(len(pieces))
    words = words.repeat(counts)
    edges = np.concatenate([[0], counts.cumsum()])[[0, *accumulate(map(len, texts))]]
    cuts: list[tuple[int, range, range]] = []
    for first, last in pairwise(edges.tolist()):
        if shuffle_cuts and last - first > size:
            own = cut_windows(last - first, random.randint(size - size // 3, size), 0)
        else:
            own = cut_windows(last - first, size, overlap)
        cuts += [(first, span, core) for span, core in own]
    shape = len(cuts), len(before) + max(len(span) for _, span, _ in cuts) + len(after)
    table = {
        "input_ids": np.full(shape, tokenizer.pad_token_id or 0, np.int64),
        "attention_mask": np.zeros(shape, np.int64),
        "subword_words": np.full(shape, -1, np.int64),
        "core_mask": np.zeros(shape, bool),
    }
    for row, (first, span, core) in enumerate(cuts):
        source, shift = slice(first + span.start, first + span.stop), len(before) - span.start
        length = len(before) + len(span) + len(after)
        table["input_ids"][row, :length] = np.concatenate([before, ids[source], after])
        table["attention_mask"][row, :length] = 1
        table["subword_words"][row, span.start + shift : span.stop + shift] = words[source]
        table["core_mask"][row, core.start + shift : core.stop + shift] = True
    return {name: torch.from_numpy(column) for name, column in table.items()}


def _special_tokens(tokenizer: PreTrainedTokenizerBase) -> tuple[list[int], list[int]]:
    sample = tokenizer("a", return_special_tokens_mask=True)
    ids, special = sample["input_ids"], sample["special_tokens_mask"]
    return ids[: special.index(0)], ids[len(ids) - special[::-1].index(0) :]
