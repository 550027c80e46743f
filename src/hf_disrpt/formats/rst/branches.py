"""Joining the nodes that a file names into a tree, with an error where they leave a gap."""

from collections.abc import Iterable, Sequence
from heapq import merge
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from ...core.nodes import Node, of_nuclei, with_satellite
from .edus import TreeError, labels_of


class Branch(NamedTuple):
    """A node with the units that it covers, end excluded, and the name of its relation."""

    start: int
    end: int
    node: Node
    name: str = ""


def join(nuclei: Sequence[Branch], satellites: Iterable[Branch], path: Path, at: object) -> Branch:
    """Nuclei share the last one's name. Satellites nest nearest first, right before left."""
    nuclei, satellites = (sorted(side, key=lambda b: b.start) for side in (nuclei, satellites))
    start, end = nuclei[0].start, nuclei[-1].end
    left = [branch for branch in satellites if branch.start < start]
    right = satellites[len(left) :]
    for one, other in pairwise([*left, *nuclei, *right]):
        if one.end != other.start:
            cause = f"it joins units {one.end} and {other.start + 1}, which are not neighbours."
            raise TreeError(path, at, f"{cause} What lies between them must be attached within it.")
    node = nuclei[0].node
    if len(nuclei) > 1:
        node = of_nuclei([branch.node for branch in nuclei], *labels_of(nuclei[-1].name))
    for branch in merge(right, left[::-1], key=lambda b: max(b.start - end, start - b.end)):
        branch.node.label, branch.node.fine_label = labels_of(branch.name)
        node = with_satellite(node, branch.node)
    return Branch(left[0].start if left else start, right[-1].end if right else end, node)
