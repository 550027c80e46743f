"""A loader and a text splitter for LangChain. They need the package langchain-text-splitters."""

from collections.abc import Callable, Iterable, Iterator
from copy import deepcopy
from typing import Any

from langchain_core.document_loaders import BaseLoader
from langchain_core.documents import Document
from langchain_text_splitters import TextSplitter
from pydantic import Field

from ..storage.files import PathLike, Record
from ..uses.chunks import MAX_WORDS
from .splitting import Parser, chunker_of, chunks_of, document_of, files_in, metadata_of


class _Loaded(Document):
    loaded: Any = Field(default=None, exclude=True, repr=False)

    @classmethod
    def lc_id(cls) -> list[str]:
        return Document.lc_id()


class DiscourseLoader(BaseLoader):
    """Reads a file or a folder as `hf_disrpt.read` does, so that its headings and pages last."""

    def __init__(self, path: PathLike, encoding: str = "utf-8") -> None:
        self.path, self.encoding = path, encoding

    def lazy_load(self) -> Iterator[Document]:
        for own in files_in(self.path, self.encoding):
            yield _Loaded(page_content=own.text, metadata={"source": own.id}, loaded=own)


class DiscourseTextSplitter(TextSplitter):
    """Splits as `Document.chunks` does, and adds "headings" and any "pages" to their metadata.

    Args:
        chunk_size: The limit, in words, or in whatever `length_function` counts.
        chunk_overlap: How much a chunk may repeat from the one before it.
        length_function: Measures a text. `from_huggingface_tokenizer` passes one.
        parser: What `hf_disrpt.load` returns. The default model is loaded on first use.
        markdown: Read all texts as Markdown, and not only those whose "source" is such a file.
        add_start_index: Add each chunk's offset to its metadata, as "start_index".
        strip_whitespace: Has no effect, since no chunk starts or ends with any.
    """

    def __init__(
        self,
        chunk_size: int = MAX_WORDS,
        chunk_overlap: int = 0,
        length_function: Callable[[str], int] | None = None,
        *,
        parser: Parser | None = None,
        markdown: bool = False,
        add_start_index: bool = False,
        strip_whitespace: bool = True,
    ) -> None:
        super().__init__(chunk_size, chunk_overlap, add_start_index=add_start_index)
        self._chunker = chunker_of(chunk_size, chunk_overlap, length_function)
        self._parser, self._markdown = parser, markdown

    def split_text(self, text: str) -> list[str]:
        return [document.page_content for document in self.create_documents([text])]

    def create_documents(
        self, texts: list[str], metadatas: list[Record] | None = None
    ) -> list[Document]:
        pairs = zip(texts, metadatas or [{}] * len(texts), strict=True)
        return self.split_documents(Document(text, metadata=given) for text, given in pairs)

    def split_documents(self, documents: Iterable[Document]) -> list[Document]:
        documents, parts = list(documents), []
        ours = (
            document_of(d.page_content, d.metadata, getattr(d, "loaded", None), self._markdown)
            for d in documents
        )
        found = chunks_of(ours, self._chunker, self._parser)
        for given, chunks in zip(documents, found, strict=True):
            for chunk in chunks:
                start = {"start_index": chunk.start_char} if self._add_start_index else {}
                metadata = metadata_of(chunk) | deepcopy(given.metadata) | start
                parts.append(Document(chunk.text, metadata=metadata))
        return parts
