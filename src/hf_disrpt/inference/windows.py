"""Overlapping windows over a text that is too long to read at once."""

import math
from collections.abc import Iterator
from itertools import pairwise


def cut_windows(length: int, size: int, overlap: int) -> Iterator[tuple[range, range]]:
    """Windows of one length, each with its core: the part it labels. Cores tile the text."""
    count = max(1, math.ceil((length - overlap) / (size - overlap)))
    width = math.ceil((length + (count - 1) * overlap) / count)
    starts = [(length - width) * n // max(1, count - 1) for n in range(count)]
    edges = [0, *((start + width + after) // 2 for start, after in pairwise(starts)), length]
    for start, core in zip(starts, pairwise(edges), strict=True):
        yield range(start, start + width), range(*core)
