"""What the text splitters for other frameworks share."""

from collections.abc import Callable, Iterable, Iterator
from functools import cache

from ..core.document import Document
from ..formats.prose.markdown import markdown_document
from ..inference.loading import load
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


def chunks_of(
    texts: Iterable[str], chunker: Chunker, parser: Parser | None, markdown: bool
) -> Iterator[list[Chunk]]:
    documents = (markdown_document(text) if markdown else Document(text) for text in texts)
    return map(chunker, (parser or default_parser())(documents))


def heading_path(chunk: Chunk) -> str:
    """One string, since many vector stores take no lists as metadata."""
    return " > ".join(chunk.headings)
