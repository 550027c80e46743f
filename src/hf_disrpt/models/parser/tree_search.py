"""A tree over the units, from each unit's probabilities for the heads nearby."""

from itertools import pairwise

from torch import Tensor


def best_tree(probabilities: Tensor) -> dict[int, int]:
    """The head of every unit but the root.

    Links are taken greedily, the likeliest first, unless they would close a cycle. Exact search
    costs quadratic time at the least; this costs a sort.

    Args:
        probabilities: (units, 2 * reach + 1), laid out as `AttachmentHead` gives them.
    """
    count, width = probabilities.shape
    order = probabilities.flatten().argsort(descending=True, stable=True)
    heads: dict[int, int] = {}
    above = list(range(count))  # a shortcut from each unit towards the root of its part

    def root(unit: int) -> int:
        while above[unit] != unit:
            above[unit] = above[above[unit]]
            unit = above[unit]
        return unit

    for index in order.tolist():
        unit, column = divmod(index, width)
        head = unit + column - width // 2
        if unit not in heads and 0 <= head < count and root(head) != unit:
            heads[unit] = above[unit] = head
    # Parts that are out of each other's reach: each root attaches to the one before.
    roots = [unit for unit in range(count) if unit not in heads]
    for head, unit in pairwise(roots):
        heads[unit] = head
    return dict(sorted(heads.items()))
