"""Tables on standard output; warnings and errors on standard error."""

import sys
import threading
from collections.abc import Sequence

from tabulate import tabulate
from tqdm.auto import tqdm

from ..formats.lines import printable


def tell(level: str, message: object) -> None:
    if isinstance(message, OSError) and message.strerror:
        message = ": ".join(filter(None, [str(message.filename or ""), f"{message.strerror}."]))
    line = f"hf-disrpt: {level}: {printable(str(message))}"
    if threading.current_thread() is threading.main_thread():
        tqdm.write(line, file=sys.stderr)
    else:  # tqdm.write walks the open bars, which fails while an upload's threads open theirs
        print(line, file=sys.stderr)


def status_after(errors: int) -> int:
    if errors:
        tell("error", f"Left out {errors} bad records or files.")
    return int(errors > 0)


def print_table(header: Sequence[str], rows: Sequence[Sequence[object]]) -> None:
    """Fractions are shown as percentages."""
    cells = [[_cell(value) for value in row] for row in rows]
    print(tabulate(cells, header, floatfmt=".2f", intfmt=","))


def _cell(value: object) -> object:
    if isinstance(value, str):
        return printable(value)
    return 100 * value if isinstance(value, float) else value
