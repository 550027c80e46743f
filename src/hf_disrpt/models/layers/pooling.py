"""From windows of subwords to one vector a word."""

from collections.abc import Callable, Iterator
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional

_MOST_PLACES = 4096


def window_groups(mask: Tensor, *, shortest: float) -> Iterator[tuple[Tensor, int]]:
    """Rows of similar length, with the longest of each group, to spare padding and memory.

    No row of a group has less than `shortest` times its length.
    """
    lengths, order = mask.sum(1).sort(descending=True, stable=True)
    sizes, start = lengths.tolist(), 0
    for end in range(1, len(sizes) + 1):
        full = end == len(sizes) or (end - start + 1) * sizes[start] > _MOST_PLACES
        if full or sizes[end] < shortest * sizes[start]:
            yield order[start:end], sizes[start]
            start = end


def encode_subwords(
    encoder: Any,
    input_ids: Tensor,
    attention_mask: Tensor,
    subword_words: Tensor,
    core_mask: Tensor,
    *,
    shortest: float,
    added: Callable[[Tensor, int], Tensor] | None = None,
) -> tuple[Tensor, Tensor]:
    """The state of each subword that counts, and its word: (subwords, width) and (subwords,).

    `added` gives vectors to add to the embeddings of a group of windows.
    """
    states, owners = [], []
    for rows, length in window_groups(attention_mask, shortest=shortest):
        embeddings = encoder.get_input_embeddings()(input_ids[rows, :length])
        if added:
            embeddings = embeddings + added(rows, length)
        hidden = encoder(inputs_embeds=embeddings, attention_mask=attention_mask[rows, :length])
        core = core_mask[rows, :length]
        states.append(hidden.last_hidden_state[core])
        owners.append(subword_words[rows, :length][core])
    return torch.cat(states), torch.cat(owners)


def pool_words(states: Tensor, subword_words: Tensor) -> Tensor:
    """The mean of each word's subwords: (words, width)."""
    counts = torch.bincount(subword_words)
    sums = states.new_zeros(len(counts), states.shape[1]).index_add(0, subword_words, states)
    return sums / counts[:, None]


def place_words(words: Tensor, word_index: Tensor) -> Tensor:
    """The vector of the word at each place of `word_index`, and zeros where that is -1."""
    return functional.embedding(word_index.clamp(min=0), words) * (word_index >= 0)[..., None]
