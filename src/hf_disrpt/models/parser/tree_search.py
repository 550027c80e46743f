"""A tree over the units, from each unit's probabilities for the heads nearby."""

from torch import Tensor


def best_tree(probabilities: Tensor) -> dict[int, tuple[int, float]]:
    """The head of every unit but the root, with its probability.

    Links are taken greedily, the likeliest first, unless they would close a cycle. Exact search
    costs quadratic time at the least; this costs a sort.

    Args:
        probabilities: (units, 2 * reach + 1), laid out as `AttachmentHead` gives them.
    """
    count, width = probabilities.shape
    values, order = probabilities.flatten().sort(descending=True, stable=True)
    heads: dict[int, tuple[int, float]] = {}
    above = list(range(count))  # a shortcut from each unit towards the root of its part

    def root(unit: int) -> int:
        while above[unit] != unit:
            above[unit] = above[above[unit]]
            unit = above[unit]
        return unit

    for probability, index in zip(values.tolist(), order.tolist(), strict=True):
        unit, column = divmod(index, width)
        head = unit + column - width // 2
        if unit not in heads and 0 <= head < count and root(head) != unit:
            heads[unit], above[unit] = (head, probability), head
    # Parts that are out of each other's reach: each root attaches to the one before.
    roots = [unit for unit in range(count) if unit not in heads]
    for head, unit in zip(roots, roots[1:], strict=False):
        heads[unit] = (head, probabilities[unit, width // 2].item())
    return dict(sorted(heads.items()))
