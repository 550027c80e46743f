"""Text files as lines, with errors that say where."""

import io
import re
import warnings
from codecs import BOM_UTF16_BE, BOM_UTF16_LE
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from pathlib import Path
from typing import BinaryIO, TextIO

import regex

from ..storage.files import PathLike
from ..text.words import MAX_CHARACTERS

BOM = "\ufeff"
MAX_LINE_CHARACTERS = 64_000_000  # room for the longest document, as one line of our JSON
TOO_LONG = (
    f"the text is longer than the limit of {MAX_CHARACTERS:,} characters. "
    "Split it into several documents."
)

# Bytes that could not be decoded, and NUL, which is half of each letter in UTF-16.
_NOT_TEXT = re.compile("[\0\udc80-\udcff]")
_GARBLED_BOM = BOM.encode().decode("latin-1")


class FormatError(ValueError):
    """A file that cannot be read. The message gives its name, the line and the cause."""

    template = "{}, line {}: {}"

    def __init__(self, path: PathLike, place: object, cause: str) -> None:
        super().__init__(path, place, cause)

    def __str__(self) -> str:
        return self.template.format(*self.args)


def warn_of(oddities: Sequence[str], path: Path, places: str = "lines") -> None:
    """One warning for all that was odd in a file that could still be read."""
    if oddities:
        more = f" ({len(oddities)} such {places} in all)" if len(oddities) > 1 else ""
        warnings.warn(f"{path}, {oddities[0]}{more}.", stacklevel=4)


@contextmanager
def open_text(source: Path | BinaryIO, encoding: str) -> Iterator[TextIO]:
    """Line ends stay as they are. Bad bytes are marked, so that `checked` can say where."""
    with source.open("rb") if isinstance(source, Path) else nullcontext(source) as binary:
        start = binary.peek(2)[:2] if isinstance(binary, io.BufferedReader) else b""
        if encoding == "utf-8" and start in (BOM_UTF16_LE, BOM_UTF16_BE):
            encoding = "utf-16"  # what Excel and Notepad call Unicode
        file = io.TextIOWrapper(binary, encoding, errors="surrogateescape", newline="")
        try:
            yield file
        finally:
            file.detach()  # standard input stays open


def numbered_lines(file: TextIO, name: PathLike) -> Iterator[tuple[int, str]]:
    """Each line with its end. Of one that is too long, only enough for `checked` to refuse it."""
    number = 0
    try:
        while line := file.readline(MAX_LINE_CHARACTERS + 1):
            yield (number := number + 1), line
            while len(line) > MAX_LINE_CHARACTERS and not line_end(line):
                line = file.readline(MAX_LINE_CHARACTERS + 1)
    except UnicodeError as error:
        raise _not_text(name, number + 1, file.encoding, getattr(error, "reason", error)) from None


def checked(line: str, name: PathLike, number: int, encoding: str) -> str:
    if bad := _NOT_TEXT.search(line):
        found = "a NUL character" if bad[0] == "\0" else f"the byte {ord(bad[0]) - 0xDC00:#x}"
        raise _not_text(name, number, encoding, f"it has {found}")
    if line.startswith(_GARBLED_BOM) and number == 1:
        cause = f"read as {encoding.upper()}, the text starts with {_GARBLED_BOM}"
        raise FormatError(name, number, f"{cause}, which is the garbled mark of a UTF-8 file.")
    if len(line) > MAX_LINE_CHARACTERS:
        cause = f"the line is longer than the limit of {MAX_LINE_CHARACTERS:,} characters."
        raise FormatError(name, number, cause)
    return line


def _not_text(name: PathLike, number: int, encoding: str, cause: object) -> FormatError:
    advice = "If it is text in another encoding, name that with --encoding or save it as UTF-8."
    return FormatError(name, number, f"the file is not {encoding.upper()} text: {cause}. {advice}")


def read_lines(path: Path, encoding: str = "utf-8") -> Iterator[str]:
    """Each line with its line end. Unlike `str.splitlines`, it breaks only at LF and CR."""
    with open_text(path, encoding) as file:
        for number, line in numbered_lines(file, path):
            yield checked(line, path, number, encoding)


def read_text(source: Path | BinaryIO, encoding: str) -> str:
    """A file or standard input as the text of one document. A BOM is no part of that."""
    name, lines, size = source if isinstance(source, Path) else "standard input", [], 0
    with open_text(source, encoding) as file:
        for number, line in numbered_lines(file, name):
            if (size := size + len(line.removeprefix(BOM))) > MAX_CHARACTERS:
                raise FormatError(name, number, TOO_LONG)
            lines.append(checked(line, name, number, encoding))
    return "".join(lines).removeprefix(BOM)


def content(line: str) -> str:
    """A line without its line end or a BOM."""
    return line.removeprefix(BOM).rstrip("\r\n")


def line_end(line: str) -> str:
    return line[len(line.rstrip("\r\n")) :]


# Control codes would steer a terminal, and these direction marks can disguise what follows them.
_CONTROL = regex.compile(r"[[\p{Cc}\p{Cs}\u202a-\u202e\u2066-\u2069\ufffe\uffff]--\s]", regex.V1)


def spelt_out(text: str) -> str:
    """The text with each control code but white space as an escape, such as `\\x1b`."""
    return _CONTROL.sub(lambda match: ascii(match[0])[1:-1], text)


def printable(text: str) -> str:
    """One line, with control codes spelt out."""
    return spelt_out(regex.sub(r"\s+", " ", text))
