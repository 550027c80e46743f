"""From windows of subwords to one vector a word."""

from collections.abc import Callable, Iterator, Sequence

import torch
from torch import Tensor, nn
from torch.nn import functional
from transformers import PreTrainedModel

from ...inference.batching import length_groups

_MAX_BATCH_SIZE = 16384
_MAX_BATCH_SIZE_ON_CPU = 1024  # larger batches fall out of its caches
_FREE_PADDING = 128  # a call of the encoder costs as much as reading about so many subwords
_MIX_PACE = 10  # Adam moves each weight at about the same pace, which is too slow for so few


class LayerMix(nn.Linear):
    """A weighted mean of every second layer's states. The middle ones know most about syntax."""

    def __init__(self, layers: int) -> None:
        super().__init__(layers // 2 + 1, 1, bias=False)

    def keep(self, layers: int) -> None:
        """For an encoder that is cut after so many layers."""
        logits = _MIX_PACE * self.weight.detach()
        cut, self.in_features = self.in_features - layers // 2, layers // 2 + 1
        logits = torch.cat([logits[:, :cut].logsumexp(1, keepdim=True), logits[:, cut:]], 1)
        self.weight = nn.Parameter(logits / _MIX_PACE)

    def forward(self, layers: Sequence[Tensor]) -> Tensor:  # type: ignore[override]
        shares = (_MIX_PACE * self.weight[0]).softmax(0)
        mixed = shares[0] * layers[-1]
        for share, states in zip(shares[1:], layers[-3::-2], strict=False):
            mixed = torch.addcmul(mixed, share, states)
        return mixed


def window_groups(mask: Tensor, *, min_ratio: float) -> Iterator[tuple[Tensor, int]]:
    """Rows of similar length, with the longest of each group, as `length_groups` gives them."""
    lengths = mask.sum(1).tolist()
    size = _MAX_BATCH_SIZE_ON_CPU if mask.is_cpu else _MAX_BATCH_SIZE
    free = _FREE_PADDING if min_ratio < 1 else 0  # a ratio of 1 asks for no padding at all
    groups = length_groups(lengths, min_ratio=min_ratio, max_padded_size=size, free_padding=free)
    for group in groups:
        yield torch.tensor(group, device=mask.device), lengths[group[0]]


def encode_subwords(
    encoder: PreTrainedModel,
    input_ids: Tensor,
    attention_mask: Tensor,
    subword_words: Tensor,
    core_mask: Tensor,
    *,
    min_ratio: float,
    added: Callable[[Tensor, int], Tensor] | None = None,
    mix: LayerMix | None = None,
) -> tuple[Tensor, Tensor]:
    """The state of each subword that counts, and its word: (subwords, width) and (subwords,).

    `added` gives vectors to add to the embeddings of a group of windows.
    """
    states, owners, table = [], [], encoder.get_input_embeddings()
    # Each lookup makes a gradient as large as the table, so a table that learns is read once.
    learns = torch.is_grad_enabled() and any(own.requires_grad for own in table.parameters())
    whole = table(input_ids) if learns else None
    for rows, length in window_groups(attention_mask, min_ratio=min_ratio):
        embeddings = table(input_ids[rows, :length]) if whole is None else whole[rows, :length]
        if added:
            embeddings = embeddings + added(rows, length)
        output = encoder(
            inputs_embeds=embeddings,
            attention_mask=attention_mask[rows, :length],
            output_hidden_states=mix is not None,
        )
        hidden = output.last_hidden_state if mix is None else mix(output.hidden_states)
        core = core_mask[rows, :length]
        states.append(hidden[core])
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
