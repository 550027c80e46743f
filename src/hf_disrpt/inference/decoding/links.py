"""From the attachment head's scores to links, where there is no tree head to give them."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np

from ...core.document import SAME_UNIT, Relation, Span
from ...core.trees import Forest
from .scores import calibrated


def best_links(
    edus: Sequence[Span],
    head_scores: np.ndarray,
    part_scores: np.ndarray,
    curve: Sequence[float] | None = None,
) -> list[Relation]:
    """A link from each unit but the root to its head. Only `same-unit` links have labels."""
    heads = best_tree(head_scores)
    continues = _continuations(heads, part_scores)
    first_part: dict[int, int] = {}
    for edu in continues:
        first_part[edu] = first_part.get(heads[edu], heads[edu])
    return [
        Relation(
            (edus[edu],),
            (edus[first_part.get(head, head)],),
            label=SAME_UNIT if edu in continues else "_",
            score=float(calibrated(np.array(continues[edu]), curve)) if edu in continues else None,
        )
        for edu, head in heads.items()
    ]


def _continuations(heads: dict[int, int], probabilities: np.ndarray) -> dict[int, float]:
    """The units that resume their head after an interruption, in order, with probabilities."""
    reach = probabilities.shape[1] // 2
    later = [edu for edu, head in heads.items() if 1 < edu - head <= reach]
    scores = probabilities[later, [reach + heads[edu] - edu for edu in later]].tolist()
    return {edu: score for edu, score in zip(later, scores, strict=True) if score > 0.5}


def best_tree(probabilities: np.ndarray) -> dict[int, int]:
    """The head of every unit but the root.

    Links are taken greedily, the likeliest first, unless they would close a cycle. Exact search
    costs quadratic time at the least; this costs a sort.

    Args:
        probabilities: (units, 2 * reach + 1), laid out as `AttachmentHead` gives them.
    """
    count, width = probabilities.shape
    order = np.argsort(-probabilities.ravel(), stable=True)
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
