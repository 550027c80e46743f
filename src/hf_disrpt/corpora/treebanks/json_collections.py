"""What the readers of other people's JSON share: errors that name the file and the cause."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from ...formats.lines import BOM, FormatError, read_lines


@contextmanager
def json_file(path: Path, expected: str) -> Iterator[Any]:
    """The file's value. An error in taking it apart means that the file is not as `expected`."""
    try:
        value = json.loads("".join(read_lines(path)).removeprefix(BOM))
    except json.JSONDecodeError as error:
        raise FormatError(path, error.lineno, f"the file is not valid JSON: {error.msg}.") from None
    try:
        yield value
    except KeyError as error:
        raise ValueError(f"{path} is not {expected}: {error} is missing.") from None
    except (AttributeError, IndexError, TypeError, ValueError) as error:
        raise ValueError(f"{path} is not {expected}: {error}.") from None
