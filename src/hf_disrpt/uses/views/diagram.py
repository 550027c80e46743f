"""An RST diagram as boxes on a grid, with a column for each unit and a row for each level."""

from collections.abc import Sequence
from dataclasses import dataclass

from ...core.nodes import Node, nucleus_of, satellite_of
from .terminal import ViewRow, row_at


@dataclass
class Box:
    """A node's place. `first` and `last` are columns, and `head` is that of its main unit."""

    node: Node
    parent: int | None
    level: int
    # The satellite that it is or has beside it, or else None, as for one of several nuclei.
    satellite: Node | None
    first: int
    last: int
    head: int


def boxes_of(tree: Node, rows: Sequence[ViewRow]) -> list[Box]:
    """Parents come before their children. A unit's column is the number of its row in the text."""
    boxes: list[Box] = []
    waiting: list[tuple[Node, int | None, int, Node | None]] = [(tree, None, 1, None)]
    while waiting:
        node, parent, level, satellite = waiting.pop()
        own = satellite_of(node)
        waiting += [(child, len(boxes), level + 1, own) for child in reversed(node.children)]
        column = row_at(rows, node.start_char) + 1
        boxes.append(Box(node, parent, level, satellite, column, column, column))
    box_of = {id(box.node): box for box in boxes}
    for box in reversed(boxes):
        if box.node.children:
            box.last = box_of[id(box.node.children[-1])].last
            box.head = box_of[id(nucleus_of(box.node))].head
    return boxes
