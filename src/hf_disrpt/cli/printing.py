"""Tables on standard output; warnings and errors on standard error."""

import sys
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from tabulate import tabulate
from tqdm.auto import tqdm

from ..formats.lines import printable
from ..uses.views.templating import as_markdown

Report = Callable[[Exception], object]

# Brackets and a star would be read as arguments of the line break before them.
_LATEX = str.maketrans(
    {character: f"\\{character}" for character in "&%$#_{}"}
    | {character: f"{{{character}}}" for character in "[]*"}
    | {
        "\\": r"\textbackslash{}",
        "~": r"\textasciitilde{}",
        "^": r"\textasciicircum{}",
        "<": r"\textless{}",
        ">": r"\textgreater{}",
        "|": r"\textbar{}",
    }
)
TABLE_STYLES = {"text": "simple", "markdown": "pipe", "latex": "latex_raw"}  # tabulate's names


def tell(level: str, message: object) -> None:
    if isinstance(message, OSError) and message.strerror:
        message = ": ".join(filter(None, [str(message.filename or ""), f"{message.strerror}."]))
    line = f"hf-disrpt: {level}: {printable(str(message))}"
    if threading.current_thread() is threading.main_thread():
        tqdm.write(line, file=sys.stderr)
    else:  # tqdm.write walks the open bars, which fails while an upload's threads open theirs
        print(line, file=sys.stderr)


@dataclass
class Errors:
    """The bad records and files of a run that goes on without them."""

    show: Report = lambda error: tell("error", error)
    count: int = 0

    def report(self, error: Exception) -> None:
        self.count += 1
        self.show(error)

    @contextmanager
    def of(self, source: object, *others: type[Exception]) -> Iterator[None]:
        """Report a `ValueError` or these others, with the source where the message lacks it."""
        caught: tuple[type[Exception], ...] = (ValueError, *others)
        try:
            yield
        except caught as error:
            self.report(error if str(source) in str(error) else ValueError(f"{source}: {error}"))

    def status(self) -> int:
        if self.count:
            tell("error", f"Left out {self.count} bad records or files.")
        return int(self.count > 0)


def print_table(
    header: Sequence[str], rows: Sequence[Sequence[object]], style: str = "text"
) -> None:
    """Fractions are shown as percentages."""
    cells = [[_cell(value, style) for value in row] for row in rows]
    # Or the document 0012 would be shown as 12.
    texts = sorted({n for row in rows for n, value in enumerate(row) if isinstance(value, str)})
    titles = [escaped(title, style) for title in header]
    print(
        tabulate(
            cells, titles, TABLE_STYLES[style], floatfmt=".2f", intfmt=",", disable_numparse=texts
        )
    )


def escaped(text: str, style: str) -> str:
    if style == "markdown":
        return as_markdown(text)
    return printable(text).translate(_LATEX) if style == "latex" else printable(text)


def _cell(value: object, style: str) -> object:
    if isinstance(value, str):
        return escaped(value, style)
    return 100 * value if isinstance(value, float) else value
