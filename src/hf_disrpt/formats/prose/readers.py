"""Which reader takes which file of prose."""

import warnings
from importlib import import_module
from pathlib import Path

from ...core.document import Document, with_messages
from ...text.words import is_visible
from ..lines import read_text

# Each module is imported when it is needed, so that a command starts without their libraries.
_READERS = {
    "md": "markdown",
    "html": "html",
    "docx": "word",
    "pdf": "pdf",
    "srt": "subtitles",
    "vtt": "subtitles",
}
PROSE_FORMATS = ("text", *_READERS)


def read_prose(path: Path, kind: str, encoding: str = "utf-8") -> Document:
    """The file as one document, which is named by its path."""
    if kind == "text":
        return with_messages(Document(read_text(path, encoding), id=str(path)))
    module = import_module(f".{_READERS[kind]}", __package__)
    document = getattr(module, f"read_{_READERS[kind]}")(path, encoding)
    document.id = str(path)
    if not document.blocks and (kind == "html" or is_visible(document.text)):
        warnings.warn(f"{path} has no prose outside code, tables and menus.", stacklevel=2)
    return document
