"""From windows of subwords to one vector a word."""

from collections.abc import Iterator

import torch
from torch import Tensor
from torch.nn import functional

_MOST_WINDOWS = 16


def window_groups(attention_mask: Tensor) -> Iterator[tuple[Tensor, int]]:
    """Rows of similar length, with the longest of each group, to spare padding and memory."""
    # On a CPU an attention mask costs more than another call does, so nothing is padded there.
    shortest = 1.0 if attention_mask.is_cpu else 0.5
    lengths, order = attention_mask.sum(1).sort(descending=True, stable=True)
    sizes, start = lengths.tolist(), 0
    for end in range(1, len(sizes) + 1):
        full = end in (len(sizes), start + _MOST_WINDOWS)
        if full or sizes[end] < shortest * sizes[start]:
            yield order[start:end], sizes[start]
            start = end


def pool_words(states: Tensor, subword_words: Tensor, word_index: Tensor) -> Tensor:
    """The mean of each word's subwords.

    Args:
        states: (subwords, width).
        subword_words: (subwords,) the word that each belongs to.
        word_index: (documents, words) the word at each place, or -1 for padding.

    Returns:
        (documents, words, width), with zeros for padding.
    """
    counts = torch.bincount(subword_words)
    means = states.new_zeros(len(counts), states.shape[1]).index_add(0, subword_words, states)
    return functional.pad(means / counts[:, None], (0, 0, 1, 0))[word_index + 1]
