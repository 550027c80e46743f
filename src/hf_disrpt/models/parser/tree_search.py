"""A tree over the units, from each unit's probabilities for the heads nearby."""

from itertools import pairwise

from torch import Tensor

from ...trees import Forest


def best_tree(probabilities: Tensor) -> dict[int, int]:
    """The head of every unit but the root.

    Links are taken greedily, the likeliest first, unless they would close a cycle. Exact search
    costs quadratic time at the least; this costs a sort.

    Args:
        probabilities: (units, 2 * reach + 1), laid out as `AttachmentHead` gives them.
    """
    count, width = probabilities.shape
    order = probabilities.flatten().argsort(descending=True, stable=True)
    units = order // width
    candidates = units + order % width - width // 2
    exists = (candidates >= 0) & (candidates < count)
    forest = Forest(count)
    for unit, head in zip(units[exists].tolist(), candidates[exists].tolist(), strict=True):
        if forest.link(unit, head) and len(forest.heads) == count - 1:
            break
    heads = forest.heads
    # Parts that are out of each other's reach: each root attaches to the one before.
    roots = [unit for unit in range(count) if unit not in heads]
    for head, unit in pairwise(roots):
        heads[unit] = head
    return dict(sorted(heads.items()))
