"""`read`, `write` and `render`, which choose a format and hand over to it."""

import warnings
from collections.abc import Iterable
from importlib import import_module
from pathlib import Path

from ..core.document import Document, with_messages
from ..corpora.registry import masking_notice
from ..storage.files import PathLike, write_text
from ..text.words import is_visible
from .kinds import PROSE_FORMATS, READERS, WRITERS, extension_of, format_of, input_format
from .lines import read_text
from .pdtb import read_pipe
from .tables.table_reading import TABLE_FORMATS, Fields, is_table, table_documents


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
        kinds = _listed([*READERS, *PROSE_FORMATS, *TABLE_FORMATS])
        raise ValueError(f"{path}: read takes {kinds}, and PDTB files with their raw text.")
    documents = READERS[kind](Path(path), encoding=encoding)
    if notice := masking_notice(documents, path):
        warnings.warn(notice, stacklevel=2)
    return documents


def read_prose(path: Path, kind: str, encoding: str = "utf-8") -> Document:
    """The file as one document, which is named by its path."""
    if kind == "text":
        return with_messages(Document(read_text(path, encoding), id=str(path)))
    module = import_module(f".prose.{PROSE_FORMATS[kind]}", __package__)
    document = getattr(module, f"read_{PROSE_FORMATS[kind]}")(path, encoding)
    document.id = str(path)
    if not document.blocks and (kind == "html" or is_visible(document.text)):
        warnings.warn(f"{path} has no prose outside code, tables and menus.", stacklevel=2)
    return document


def _listed(kinds: Iterable[str]) -> str:
    return ", ".join(f".{extension_of(kind)}" for kind in kinds)


def _or_raise(row: Document | ValueError) -> Document:
    if isinstance(row, ValueError):
        raise row
    return row


def write(documents: Document | Iterable[Document], path: PathLike) -> None:
    """Write documents in the format that the extension names. A failure leaves the old file whole.

    What was read from a DISRPT file and not changed comes back byte for byte.
    """
    if format_of(path) not in WRITERS:
        raise ValueError(f"{path}: write takes {_listed(WRITERS)}. For a table, use to_table.")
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
