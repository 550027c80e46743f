"""What the loaders and text splitters for other frameworks share."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache
from pathlib import Path

from ..core.document import Document
from ..formats.folders import walk
from ..formats.io import read
from ..formats.kinds import PROSE_FORMATS, format_of
from ..formats.prose.markdown import markdown_document
from ..inference.loading import load
from ..storage.files import PathLike, Record
from ..uses.chunks import Chunk, Chunker
from ..uses.lengths import Tokenizer

Parser = Callable[[Iterator[Document]], Iterable[Document]]


@cache
def default_parser() -> Parser:
    return load()


def chunker_of(size: int, overlap: int, tokenizer: Tokenizer | None) -> Chunker:
    """The frameworks have one limit, which is in words unless there is a tokenizer."""
    if tokenizer is None:
        return Chunker(max_words=size, overlap=overlap)
    return Chunker(max_tokens=size, tokenizer=tokenizer, overlap=overlap)


def files_in(path: PathLike, encoding: str) -> Iterator[Document]:
    """The document of a file, or those of a folder's files of prose."""
    found = (file for file in walk(Path(path)) if format_of(file) in PROSE_FORMATS)
    for file in found if Path(path).is_dir() else [Path(path)]:
        yield from read(file, encoding=encoding)


def document_of(text: str, metadata: Record, loaded: Document | None, markdown: bool) -> Document:
    """What a loader read keeps its blocks and pages, as long as its text is unchanged."""
    if loaded and loaded.text == text:
        return loaded
    names = (str(metadata.get(key, "")) for key in ("source", "file_name", "file_path"))
    return markdown_document(text) if markdown or "md" in map(format_of, names) else Document(text)


def chunks_of(
    documents: Iterable[Document], chunker: Chunker, parser: Parser | None
) -> Iterator[list[Chunk]]:
    return map(chunker, (parser or default_parser())(iter(documents)))


def metadata_of(chunk: Chunk) -> Record:
    """As strings, since many vector stores take no lists."""
    pages = {"pages": ", ".join(map(str, chunk.pages))} if chunk.pages else {}
    return {"headings": " > ".join(chunk.headings), **pages}
