"""Word's `.docx` files, by way of HTML."""

import html
import re
import warnings
from pathlib import Path
from zipfile import ZipFile

from ...core.document import Document
from ...storage.extras import require
from ...text.words import MAX_CHARACTERS
from ..lines import TOO_LONG
from ..sizes import MAX_MARKUP_BYTES, check_archive, read_as
from .html import pieces_of
from .pieces import document_of

_CODE_STYLES = (
    "Code",
    "Code Block",
    "Source Code",
    "HTML Preformatted",
    "Preformatted Text",
    "macro",
)
_STYLES = "\n".join(
    [
        "p[style-name='Title'] => h1:fresh",
        "p[style-name^='List Bullet'] => ul > li:fresh",
        "p[style-name^='List Number'] => ul > li:fresh",
        "p[style-name^='toc '] => nav > p:fresh",
        *(f"p[style-name='{name}'] => pre:separator('\\n')" for name in _CODE_STYLES),
    ]
)
# The number of a note, and the link back from it. The notes themselves follow the text.
_NOTE_LINK = re.compile(r'<a href="#(?:foot|end)note-[^<>]*>(?:\[\d+\]|↑)</a>')
_BODY = re.compile(r"word/document\d*\.xml")
_TEXT = re.compile(rb"<w:t(?: [^<>]*)?>([^<]*)")


def read_word(path: Path, encoding: str) -> Document:
    require("documents", "mammoth")
    import mammoth

    check_archive(path, "a Word document", MAX_MARKUP_BYTES)
    if _length(path) > MAX_CHARACTERS:
        raise ValueError(f"{path}: {TOO_LONG}")
    with path.open("rb") as file, read_as(path, "a Word document"):
        result = mammoth.convert_to_html(
            file, style_map=_STYLES, include_embedded_style_map=False, convert_image=lambda _: []
        )
    if any("oMath" in message.message for message in result.messages):
        warnings.warn(f"{path}: its equations are left out of the text.", stacklevel=2)
    return document_of(pieces_of(_NOTE_LINK.sub("", result.value), path), path)


def _length(path: Path) -> int:
    """About how long the text is. Converting one that is too long would take a minute."""
    with read_as(path, "a Word document"), ZipFile(path) as archive:
        markup = b"".join(map(archive.read, filter(_BODY.fullmatch, archive.namelist())))
    return len(html.unescape(b"".join(_TEXT.findall(markup)).decode(errors="replace")))
