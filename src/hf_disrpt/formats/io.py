"""`read`, `write` and `render`, which choose a format and hand over to it."""

import warnings
from collections.abc import Callable, Iterable, Iterator
from functools import partial
from pathlib import Path

from ..core.document import Document
from ..corpora.registry import masking_notice
from ..storage.files import PathLike, write_text
from ..uses.views.page import format_html
from ..uses.views.terminal import format_text
from .brat import read_brat
from .disrpt.rels import format_rels, read_rels
from .disrpt.token_writing import format_tokens
from .disrpt.tokens import read_tokens
from .json_lines import format_json, read_json
from .pdtb import raw_text_of, read_pipe
from .prose.readers import PROSE_FORMATS, read_prose
from .rst.dis import format_dis, read_dis
from .rst.edus import format_edus, read_edus
from .rst.rs3 import read_rs3
from .rst.rs3_writing import format_rs3
from .rst.rsd import format_rsd, read_rsd
from .tables.table_reading import TABLE_FORMATS, Fields, is_table, table_documents

READERS: dict[str, Callable[..., list[Document]]] = {
    "tok": read_tokens,
    "conllu": read_tokens,
    "rels": read_rels,
    "json": read_json,
    "rs3": read_rs3,
    "rs4": read_rs3,
    "rsd": read_rsd,
    "dis": read_dis,
    "edus": read_edus,
    "pipe": read_pipe,
    "ann": read_brat,
}
WRITERS: dict[str, Callable[[Iterable[Document]], Iterator[str]]] = {
    "text": format_text,
    "json": format_json,
    "html": format_html,
    "tok": partial(format_tokens, suffix=".tok"),
    "conllu": partial(format_tokens, suffix=".conllu"),
    "rels": format_rels,
    "rs3": partial(format_rs3, kind="rs3"),
    "rs4": partial(format_rs3, kind="rs4"),
    "rsd": format_rsd,
    "dis": format_dis,
    "edus": format_edus,
}
TREE_FORMATS = ("rs3", "rs4", "rsd", "dis")  # a file of these holds one document
_OTHER_EXTENSIONS = {
    "jsonl": "json",
    "ndjson": "json",
    "txt": "text",
    "htm": "html",
    "xhtml": "html",
    "markdown": "md",
    "mdx": "md",
    "xlsm": "xlsx",
}


def format_of(path: PathLike) -> str:
    extension = Path(path).suffix.lower().removeprefix(".")
    return _OTHER_EXTENSIONS.get(extension, extension)


def input_format(path: PathLike) -> str:
    """The same for a file to read. PDTB's have any extension, and are known by their raw text."""
    kind = format_of(path)
    return "pipe" if kind not in READERS and raw_text_of(Path(path)) else kind


def read(
    path: PathLike,
    *,
    encoding: str = "utf-8",
    raw: PathLike | None = None,
    text_field: str | None = None,
    id_field: str | None = None,
    sheet: str | None = None,
    header_row: int | None = None,
) -> list[Document]:
    """Read the documents of a file, in the format that its extension names.

    Annotated files are `.tok`, `.conllu`, `.rels`, `.json`, `.jsonl`, `.rs3`, `.rs4`, `.rsd`,
    `.dis`, `.edus`, brat's `.ann` with causes, and PDTB's `.pipe`. `raw` names the text of a PDTB
    file, where that is not in a `raw` folder beside it. Labels stay as the file spells them. A
    `.rels` file gives documents that hold the words its rows quote.

    A `.txt`, `.md`, `.html`, `.docx`, `.pdf`, `.srt` or `.vtt` file is one document to parse. A
    `.csv`, `.tsv`, `.xlsx` or `.parquet` file has one a row, and the last four options are for
    those. A broken file raises a `ValueError` with its name, the place and the cause.

    Example:
        >>> write(Document.from_pair("We left", "because it rained."), "pair.rels")
        >>> read("pair.rels")[0].relations[0].source[0].text
        'because it rained .'
    """
    if raw is not None:
        return read_pipe(Path(path), encoding, Path(raw))
    fields = Fields(text_field=text_field, id_field=id_field, sheet=sheet, header_row=header_row)
    if is_table(Path(path), kind := input_format(path), fields, encoding):
        return list(map(_or_raise, table_documents(Path(path), kind, fields, encoding)))
    if kind in PROSE_FORMATS:
        return [read_prose(Path(path), kind, encoding)]
    if kind not in READERS:
        kinds = ", ".join(
            f".{name}" for name in (*READERS, "txt", *PROSE_FORMATS[1:], *TABLE_FORMATS)
        )
        raise ValueError(f"{path}: read takes {kinds}, and PDTB files with their raw text.")
    documents = READERS[kind](Path(path), encoding=encoding)
    if notice := masking_notice(documents, path):
        warnings.warn(notice, stacklevel=2)
    return documents


def _or_raise(row: Document | ValueError) -> Document:
    if isinstance(row, ValueError):
        raise row
    return row


def write(documents: Document | Iterable[Document], path: PathLike) -> None:
    """Write documents in the format that the extension names. A failure leaves the old file whole.

    What was read from a DISRPT file and not changed comes back byte for byte.
    """
    if format_of(path) not in WRITERS:
        kinds = ".tok, .conllu, .rels, .json(l), .html, .txt, .rs3, .rs4, .rsd, .dis and .edus"
        raise ValueError(f"{path}: write takes {kinds}. For a table, use to_table.")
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
