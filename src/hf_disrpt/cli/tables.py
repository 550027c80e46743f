from collections.abc import Sequence

from tabulate import tabulate

from ..formats.view import printable


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Fractions are shown as percentages."""
    cells = [[_cell(value) for value in row] for row in rows]
    print(tabulate(cells, header, floatfmt=".2f", intfmt=","))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return printable(value)
    return 100 * value if isinstance(value, float) else value
