"""Which things go through a model together, and the windows of what is too long for that."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise

from ..core.document import Document

# Enough to fill an encoder's batches, and seconds of work on a CPU.
_MAX_CHARACTERS = 32_000
_MAX_DOCUMENTS = 256


def length_groups(
    lengths: Sequence[int], *, min_ratio: float, max_padded_size: float, free_padding: int = 0
) -> Iterator[list[int]]:
    """The indices of items of similar length, longest first. Empty items are in no group.

    Args:
        lengths: The length of each item.
        min_ratio: No item is shorter than this share of its group's longest, to spare padding.
        max_padded_size: The most that a group of several holds once padded, to bound memory.
        free_padding: A group takes shorter items too, while it has no more padding than this.
    """
    group, padding = list[int](), 0
    filled = (index for index, length in enumerate(lengths) if length)
    for index in sorted(filled, key=lengths.__getitem__, reverse=True):
        longest = lengths[group[0]] if group else 0
        padding += max(0, longest - lengths[index])
        is_short = lengths[index] < min_ratio * longest and padding > free_padding
        if is_short or (len(group) + 1) * longest > max_padded_size:
            yield group
            group, padding = [], 0
        group.append(index)
    if group:
        yield group


def chunks(documents: Iterable[Document], size: int | None = None) -> Iterator[list[Document]]:
    """A stream in lists of `size` documents, or by default of about the same amount of text."""
    if size is not None and size < 1:
        raise ValueError(f"The batch size must be at least 1, not {size}.")
    chunk, characters = [], 0
    for document in documents:
        chunk.append(document)
        characters += len(document.text)
        if len(chunk) == (size or _MAX_DOCUMENTS) or (not size and characters >= _MAX_CHARACTERS):
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk


def cut_windows(length: int, size: int, overlap: int) -> Iterator[tuple[range, range]]:
    """Windows of one length, each with its core: the part it labels. Cores tile the text."""
    count = max(1, math.ceil((length - overlap) / (size - overlap)))
    width = math.ceil((length + (count - 1) * overlap) / count)
    starts = [(length - width) * n // max(1, count - 1) for n in range(count)]
    edges = [0, *((start + width + after) // 2 for start, after in pairwise(starts)), length]
    for start, core in zip(starts, pairwise(edges), strict=True):
        yield range(start, start + width), range(*core)
