"""PDF files that have a text layer."""

import threading
import warnings
from contextlib import closing
from pathlib import Path

import regex

from ...core.document import Document
from ...storage.extras import require
from ...text.words import MAX_CHARACTERS
from ..lines import TOO_LONG
from ..sizes import check_size, read_as
from .pages import Row, in_reading_order, without_margins
from .pieces import document_of
from .typeset import pieces_of

MAX_PAGES = 10_000

_PDFIUM = threading.Lock()  # two calls at once, even for two files, kill the process
_UNKNOWN = regex.compile("[\x01-\x08\x0e-\x1f\ufffd]")


def read_pdf(path: Path, encoding: str) -> Document:
    require("documents", "pypdfium2")
    check_size(path)
    with _PDFIUM:
        drawn, pictured = _pages(path)
    pages = without_margins(drawn)
    advice = "Run it through OCR first, for example with OCRmyPDF."
    if not any(pages):
        raise ValueError(f"{path} has no text layer, so it seems to be scanned. {advice}")
    if scanned := [number for number in pictured if not pages[number]]:
        found = f"{len(scanned)} pages, such as page {scanned[0] + 1}, have a picture and no text"
        warnings.warn(f"{path}: {found}. They may be scanned. {advice}", stacklevel=2)
    document = document_of(pieces_of([x for page in pages for x in in_reading_order(page)]), path)
    if unknown := len(_UNKNOWN.findall(document.text)):
        warnings.warn(f"{path}: its fonts do not say what {unknown} characters are.", stacklevel=2)
    return document


def _pages(path: Path) -> tuple[list[list[Row]], list[int]]:
    """The rows of each page, and the pages that have a picture."""
    import pypdfium2

    from .text_layer import TextLayer, flattened

    pages, pictured, size = [], [], 0
    with read_as(path, "a PDF"):
        pdf = pypdfium2.PdfDocument(path)
    with closing(pdf):
        pdf.init_forms()
        if len(pdf) > MAX_PAGES:
            raise ValueError(f"{path} has {len(pdf):,} pages, and the limit is {MAX_PAGES:,}.")
        for number in range(len(pdf)):
            with read_as(path, "a PDF"), closing(flattened(pdf, number)) as page:
                size += (layer := TextLayer(page, number + 1)).text.count_chars()
                pages.append(list(layer.rows()) if size <= MAX_CHARACTERS else [])
                if any(page.get_objects([pypdfium2.raw.FPDF_PAGEOBJ_IMAGE])):
                    pictured.append(number)
            if size > MAX_CHARACTERS:
                raise ValueError(f"{path}: {TOO_LONG}")
    return pages, pictured
