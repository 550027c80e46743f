"""Reading causes from brat's files, as the BECauSE corpus has them."""

import re
from pathlib import Path

from ..core.document import Cause, Document, Span, with_words
from .lines import FormatError, content, read_lines, read_text

_CAUSAL = ("consequence", "motivation")  # a purpose is no cause
_SPAN = re.compile(r"(T\d+)\s+\S+ (\d+ \d+(?:;\d+ \d+)*)(?:\s.*)?")
_EVENT = re.compile(r"E\d+\s+(\w+):(T\d+)(.*)")


def read_brat(path: Path, encoding: str = "utf-8") -> list[Document]:
    """The text is the `.txt` file beside it. An event that lacks a side is no cause."""
    if not (raw := path.with_suffix(".txt")).is_file():
        raise FileNotFoundError(f"{path} has offsets into {raw.name}, which is not beside it.")
    text = read_text(raw, encoding)
    document = with_words(Document(text, id=path.stem))
    lines = list(enumerate((content(line).strip() for line in read_lines(path, encoding)), start=1))
    spans: dict[str | None, tuple[Span, ...]] = {None: ()}
    for number, line in lines:
        if found := _SPAN.fullmatch(line):
            parts = sorted([*map(int, part.split())] for part in found[2].split(";"))
            if not all(start < end <= len(text) for start, end in parts):
                raise FormatError(path, number, f"the offsets are not within {raw.name}.")
            spans[found[1]] = tuple(document.span(start, end) for start, end in parts)
    document.causes = []
    for number, line in lines:
        if (event := _EVENT.fullmatch(line)) and event[1].lower() in _CAUSAL:
            roles = {role.lower(): key for role, key in re.findall(r"(\w+):(T\d+)", event[3])}
            keys = roles.get("cause"), roles.get("effect"), event[2]
            if lost := [key for key in keys if key not in spans]:
                raise FormatError(path, number, f"no line gives the offsets of {lost[0]}.")
            cause, effect, signal = (spans[key] for key in keys)
            document.causes += [Cause(cause, effect, signal[0])] * bool(cause and effect)
    return [document]
