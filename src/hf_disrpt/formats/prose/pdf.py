"""The lines of a PDF's text layer, with their places and fonts."""

from __future__ import annotations

import ctypes
import math
import unicodedata
import warnings
from collections.abc import Iterator
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from typing import TYPE_CHECKING

import regex

from ...core.document import Document
from ...storage.extras import require
from ...text.words import MAX_CHARACTERS, is_visible
from ..lines import TOO_LONG
from ..sizes import check_size, read_as
from .pieces import document_of
from .typeset import Line, pieces_of, without_margins

if TYPE_CHECKING:
    from pypdfium2 import PdfTextPage

MAX_PAGES = 10_000

# PDFium puts this control code in the place of a hyphen and the line break after it.
_LINE = regex.compile(r"[^\r\n\x02]+\x02?")
_WORD = regex.compile(r"\S+")
_LIGATURE = regex.compile("[\ufb00-\ufb06]")
_UNKNOWN = regex.compile("[\x01-\x08\x0e-\x1f\ufffd]")
_BOLD = regex.compile(rb"(?i)bold|black|-medi\b|cmbx")
_FIXED_WIDTH = regex.compile(rb"(?i)mono(?!type)|courier|consolas|menlo|cmtt")


def read_pdf(path: Path, encoding: str) -> Document:
    require("documents", "pypdfium2")
    import pypdfium2

    check_size(path)
    pages, scanned, size = [], [], 0
    with read_as(path, "a PDF"):
        pdf = pypdfium2.PdfDocument(path)
    with closing(pdf):
        if len(pdf) > MAX_PAGES:
            raise ValueError(f"{path} has {len(pdf):,} pages, and the limit is {MAX_PAGES:,}.")
        for number in range(len(pdf)):
            with read_as(path, "a PDF"), closing(pdf[number]) as page:
                size += (text := page.get_textpage()).count_chars()
                pages.append(list(_lines(text)) if size <= MAX_CHARACTERS else [])
                if next(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE]), None):
                    scanned.append(number)
            if size > MAX_CHARACTERS:
                raise ValueError(f"{path}: {TOO_LONG}")
    pages = without_margins(pages)
    advice = "Run it through OCR first, for example with OCRmyPDF."
    if not any(pages):
        raise ValueError(f"{path} has no text layer, so it seems to be scanned. {advice}")
    if scanned := [number for number in scanned if not pages[number]]:
        found = f"{len(scanned)} pages, such as page {scanned[0] + 1}, have a picture and no text"
        warnings.warn(f"{path}: {found}. They may be scanned. {advice}", stacklevel=2)
    document = document_of(pieces_of([line for page in pages for line in page]), path)
    if unknown := len(_UNKNOWN.findall(document.text)):
        warnings.warn(f"{path}: its fonts do not say what {unknown} characters are.", stacklevel=2)
    return document


def _lines(page: PdfTextPage) -> Iterator[Line]:
    from pypdfium2 import raw

    # One at a time, since the text of a whole page can leave characters out, and shift the rest.
    codes = (raw.FPDFText_GetUnicode(page.raw, index) for index in range(page.count_chars()))
    text = "".join(chr(code) if 0 < code <= 0x10FFFF else "\ufffd" for code in codes)
    for line in (line for line in _LINE.finditer(text) if is_visible(line[0])):
        words = [word.span() for word in _WORD.finditer(text, *line.span())]
        boxes = [[page.get_charbox(i, loose=True) for i in (a, b - 1)] for a, b in words]
        edges = sorted((min(a[0], b[0]), max(a[2], b[2])) for a, b in boxes)
        # A bullet or a footnote's mark has a font of its own, so a few places are asked.
        places = [words[0][0], words[len(words) // 2][0], words[-1][1] - 1]
        sizes, heights, fonts = zip(*(_style(page, index) for index in places), strict=True)
        yield Line(
            _cleaned(line[0]),
            left=edges[0][0],
            right=edges[-1][1],
            height=sorted(heights)[1],
            size=sorted(sizes)[1],
            widest_gap=max((b[0] - a[1] for a, b in pairwise(edges)), default=0),
            is_bold=all(map(_BOLD.search, fonts)),
            is_fixed_width=all(map(_FIXED_WIDTH.search, fonts)),
        )


def _style(page: PdfTextPage, index: int) -> tuple[float, float, bytes]:
    """A character's size as it is drawn, the height of its baseline, and its font's name."""
    from pypdfium2 import raw

    matrix, x, y = raw.FS_MATRIX(), ctypes.c_double(), ctypes.c_double()
    name = ctypes.create_string_buffer(256)
    raw.FPDFText_GetMatrix(page.raw, index, matrix)
    raw.FPDFText_GetCharOrigin(page.raw, index, x, y)
    raw.FPDFText_GetFontInfo(page.raw, index, name, len(name), None)
    size = abs(raw.FPDFText_GetFontSize(page.raw, index)) * math.hypot(matrix.c, matrix.d)
    return round(size, 1) or 1, y.value, name.value


def _cleaned(text: str) -> str:
    text = text.encode("utf-16-le", "surrogatepass").decode("utf-16-le", "replace")  # joins pairs
    text = _LIGATURE.sub(lambda found: unicodedata.normalize("NFKC", found[0]), text)
    return text.replace("\x02", "-").strip()
