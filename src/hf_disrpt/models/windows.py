"""Words to subwords, and subwords to windows that fit an encoder. Nothing is truncated."""

import math
import random
from collections.abc import Iterator, Sequence
from itertools import accumulate, chain, pairwise

import numpy as np
import torch
from torch import Tensor
from transformers import PreTrainedTokenizerBase

from ..document import Document, with_words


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


def cut_windows(length: int, size: int, overlap: int) -> Iterator[tuple[range, range]]:
    """Windows of one length, each with its core: the part it speaks for. Cores tile the text."""
    count = max(1, math.ceil((length - overlap) / (size - overlap)))
    width = math.ceil((length + (count - 1) * overlap) / count)
    starts = [(length - width) * n // max(1, count - 1) for n in range(count)]
    edges = [0, *((start + width + after) // 2 for start, after in pairwise(starts)), length]
    for start, core in zip(starts, pairwise(edges), strict=True):
        yield range(start, start + width), range(*core)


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
