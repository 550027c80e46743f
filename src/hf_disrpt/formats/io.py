"""`read`, `write` and `render`, which choose a format and hand over to it."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from ..document import Document
from ..files import PathLike, write_text
from ..registry import masking_notice
from .html import format_html
from .json_lines import format_json, read_json
from .rels import format_rels, read_rels
from .rst import format_edus, format_rs3, format_rsd
from .token_writing import format_tokens
from .tokens import read_tokens
from .views import format_text

READERS: dict[str, Callable[..., list[Document]]] = {
    "tok": read_tokens,
    "conllu": read_tokens,
    "rels": read_rels,
    "json": read_json,
}
WRITERS: dict[str, Callable[[Iterable[Document]], Iterator[str]]] = {
    "text": format_text,
    "json": format_json,
    "html": format_html,
    "tok": partial(format_tokens, suffix=".tok"),
    "conllu": partial(format_tokens, suffix=".conllu"),
    "rels": format_rels,
    "rs3": format_rs3,
    "rsd": format_rsd,
    "edus": format_edus,
}
_OTHER_EXTENSIONS = {"jsonl": "json", "ndjson": "json", "txt": "text", "htm": "html"}


def format_of(path: PathLike) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    return _OTHER_EXTENSIONS.get(extension, extension)


def read(path: PathLike, *, encoding: str = "utf-8") -> list[Document]:
    """Read a `.tok`, `.conllu`, `.rels`, `.json` or `.jsonl` file.

    Labels stay as the file spells them. A `.rels` file gives documents that hold the words its
    rows quote. A broken file raises a `ValueError` with its name, the line and the cause.

    Example:
        >>> write(Document.from_pair("We left", "because it rained."), "pair.rels")
        >>> read("pair.rels")[0].relations[0].source[0].text
        'because it rained .'
    """
    if format_of(path) not in READERS:
        raise ValueError(f"{path}: read takes .tok, .conllu, .rels, .json and .jsonl files.")
    documents = READERS[format_of(path)](Path(path), encoding=encoding)
    if notice := masking_notice(documents, path):
        warnings.warn(notice, stacklevel=2)
    return documents


def write(documents: Document | Iterable[Document], path: PathLike) -> None:
    """Write documents in the format that the extension names. A failure leaves the old file whole.

    What was read from a DISRPT file and not changed comes back byte for byte.
    """
    if format_of(path) not in WRITERS:
        kinds = ".tok, .conllu, .rels, .json(l), .html, .txt, .rs3, .rsd and .edus"
        raise ValueError(f"{path}: write takes {kinds}.")
    write_text(WRITERS[format_of(path)](as_list(documents)), path)


def render(documents: Document | Iterable[Document], *, format: str = "html") -> str:
    """Documents as a string, in any format of `write`. "html" is a whole page."""
    if format not in WRITERS:
        raise ValueError(f"Unknown format {format!r}. Choose from {', '.join(WRITERS)}.")
    return "".join(WRITERS[format](as_list(documents)))


def as_list(documents: Document | Iterable[Document]) -> list[Document]:
    listed = [documents] if isinstance(documents, Document) else list(documents)
    for item in listed:
        if not isinstance(item, Document):
            raise TypeError(f"Expected a Document or a list of them, not {type(item).__name__}.")
    return listed
